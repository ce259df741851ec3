#!/usr/bin/env bash
# Usage: roots.sh amd64|arm64 FOLDER [MIRROR]
# Makes a Debian 12 root: amd64 for the virtual machine, arm64 for qemu-aarch64. It is kept for the next run.
set -euo pipefail
arch=$1 root=$2
# shellcheck disable=SC2016 # apt expands it
mirror=${3:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}

[ -d "$root" ] && exit
rm -rf "$root.partial"
if [ "$arch" = amd64 ]; then
    # No python3-venv, pip or i2c-tools: the installer must do without them.
    debootstrap --variant=minbase \
        --include=linux-image-amd64,systemd-sysv,udev,dbus,kmod,python3,e2fsprogs,procps,mosquitto,mosquitto-clients \
        bookworm "$root.partial" ${mirror:+"$mirror"}
    echo '/dev/vda / ext4 defaults,errors=remount-ro 0 1' > "$root.partial/etc/fstab"
    systemctl --root "$root.partial" disable mosquitto
    # A small initramfs, since the machine boots after every power cut.
    echo MODULES=list > "$root.partial/etc/initramfs-tools/conf.d/small"
    printf '%s\n' virtio_pci virtio_blk virtio_console ext4 >> "$root.partial/etc/initramfs-tools/modules"
    rm -r "$root.partial"/lib/modules/*/kernel/{sound,net,drivers/{gpu,media,net,scsi}}
    chroot "$root.partial" update-initramfs -u
else
    # Only unpacked, so that no arm64 program has to run.
    debootstrap --variant=minbase --arch=arm64 --download-only --include=python3,libstdc++6 \
        bookworm "$root.partial" ${mirror:+"$mirror"}
    for package in "$root.partial"/var/cache/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$root.partial"
    done
fi
rm -f "$root.partial"/var/cache/apt/archives/*.deb
mv "$root.partial" "$root"
