#!/usr/bin/env bash
# Installs or upgrades Firedamp, from a clone or from an unpacked bundle. docs/install.md describes it.
set -euo pipefail
umask 022
PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH

usage="Usage: install.sh [--console TTY]... [--extras onnx,...] [--config FILE] [--check]"
here=$(dirname "$(realpath "$0")")
wheels=$(dirname "$here")/wheels # a clone has none
home=/opt/firedamp
config=/etc/firedamp/gateway.toml
state=/var/lib/firedamp
declare -A system_files=(
    [firedamp.service]=/etc/systemd/system/firedamp.service
    [firedamp-console@.service]=/etc/systemd/system/firedamp-console@.service
    [70-firedamp.rules]=/etc/udev/rules.d/70-firedamp.rules
    [modules.conf]=/etc/modules-load.d/firedamp.conf
    [watchdog.conf]=/etc/systemd/system.conf.d/50-firedamp.conf
)
next_config=$config
consoles=()
check_only=false
switched=false

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

# An upgrade keeps the extras, or an .onnx model would lose its runtime. A bundle adds its own.
default_extras() {
    { grep --no-messages --no-filename --only-matching '[^, ]*' "$home/current/extras" "$wheels/extras" || true; } |
        sort --unique | paste --serial --delimiters ,
}

read_options() {
    while [ $# -gt 0 ]; do
        case $1 in
            --console) consoles+=("$(console_unit "${2:?$usage}")") ;;
            --extras) extras=${2?$usage} ;;
            --config) next_config=$(realpath --no-symlinks "${2:?$usage}") ;;
            --check) check_only=true && shift && continue ;;
            -h | --help) echo "$usage" && exit ;;
            *) fail "unknown option $1. $usage" ;;
        esac
        shift 2
    done
}

console_unit() {
    local port=/dev/${1#/dev/}
    [ -c "$port" ] || fail "$port is not a serial port; plug it in, or enable the UART and reboot"
    # The getty goes by the Pi's real name for serial0, and the console must conflict with that.
    [[ $port != /dev/serial[0-9] ]] || port=$(realpath "$port")
    systemd-escape --template firedamp-console@.service "${port#/dev/}"
}

check_machine() {
    [ "$(id -u)" = 0 ] || fail "run it as root: sudo $0"
    [ -d /run/systemd/system ] || fail "systemd is not running; without it, use pip and edge-daemon run"
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "it needs python3 3.11 or later, as in Debian 12 and Raspberry Pi OS Bookworm"
    exec 9> /run/firedamp-install.lock
    flock --nonblock 9 || fail "another install is running; wait for it"
}

make_user() {
    for group in firedamp dialout i2c gpio; do groupadd --force --system "$group"; done
    id firedamp &> /dev/null ||
        useradd --system --gid firedamp --home-dir "$state" --shell /usr/sbin/nologin firedamp
    usermod --append --groups dialout,i2c,gpio firedamp
    install -d -o firedamp -g firedamp -m 2770 "$state"
}

# The 32-bit Raspberry Pi OS runs a 64-bit kernel on a Pi 4 or 5, so uname cannot tell.
check_64_bits() {
    [ "$(getconf LONG_BIT)" = 64 ] ||
        fail "this system is 32-bit, whatever its kernel, and PyPI has no numpy for it; install the 64-bit system"
}

check_extras() {
    local extra known
    known=$(basename --suffix .txt "$here"/locks/extras/*.txt | paste --serial --delimiters ,)
    for extra in ${extras//,/ }; do
        [[ ,$known, = *,"$extra",* ]] || fail "a gateway has no extra '$extra'; give --extras with any of $known"
    done
}

python_version() {
    python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])'
}

check_bundle() {
    local gateway made_for extra
    gateway="$(uname -m) $(python_version)"
    made_for=$(< "$wheels/target")
    [ "$gateway" = "$made_for" ] ||
        fail "this bundle is for $made_for; on the laptop, run: make bundle ARCH=${gateway/ / PY=}"
    for extra in ${extras//,/ }; do
        [[ ,$(< "$wheels/extras"), = *,"$extra",* ]] ||
            fail "this bundle lacks the extra '$extra'; on the laptop, run: make bundle EXTRAS=$extras"
    done
}

# A clone makes a bundle for this machine, so that both ways install the same wheels.
bundle_the_clone() {
    if ! python3 -c 'import ensurepip' 2> /dev/null; then
        { apt-get update -qq && apt-get install -qq --yes python3-venv; } ||
            fail "python3-venv could not be installed; with no network, use a bundle: make bundle"
    fi
    local scratch=$release/scratch
    python3 -m venv "$scratch"
    PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 "$scratch/bin/python" -B "$here/bundle.py" --on-gateway \
        --arch "$(uname -m)" --python "$(python_version)" --extras "$extras" --output "$scratch" > /dev/null
    tar --extract --strip-components 1 --directory "$scratch" --file "$scratch"/firedamp-*.tar.gz
    wheels=$scratch/wheels
}

# pip checks the hashes too, but it cannot check its own wheel before it runs from it.
check_wheels() {
    local wheel digest
    for wheel in "$wheels"/*.whl; do
        digest=$(sha256sum < "$wheel")
        grep --quiet --recursive --fixed-strings "sha256:${digest%% *}" "$here/locks" "$wheels/firedamp.txt" ||
            fail "${wheel##*/} is damaged or was changed, since its hash is not in the lock; unpack a fresh bundle"
    done
}

install_wheels() {
    local extra pip=("$wheels"/pip-*.whl)
    local locks=(--requirement "$wheels/firedamp.txt" --requirement "$here/locks/base.txt")
    for extra in ${extras//,/ }; do locks+=(--requirement "$here/locks/extras/$extra.txt"); done
    # Debian ships ensurepip apart, in python3-venv, so pip runs straight from its own wheel.
    python3 -m venv --without-pip "$release"
    "$release/bin/python" "${pip[0]}/pip" --isolated install --quiet --no-cache-dir --disable-pip-version-check \
        --no-index --find-links "$wheels" --require-hashes "${locks[@]}"
}

build_release() {
    [ -d "$wheels" ] || bundle_the_clone
    check_wheels
    install_wheels
    rm -rf "$release/scratch"
    echo "$extras" > "$release/extras"
}

# Relative paths start at the config's folder, so a file from elsewhere would not pass the same check.
check_next_config_path() {
    [ "$next_config" = "$config" ] || { [ -f "$next_config" ] && [ "${next_config%/*}" = "${config%/*}" ]; } ||
        fail "--config needs a file in ${config%/*}; copy yours there"
}

refuse_config() {
    [ "$next_config" = "$config" ] || fail "the new version cannot use $next_config; fix that, and run this again"
    local copy=${config%/*}/next.toml
    fail "the new version cannot use $config. Do not edit that file, since the running version may refuse new keys.
Copy it to $copy, fix the copy, and run this again with: --config $copy"
}

# The running daemon may be the last one that can start, so this comes before anything is stopped.
check_config() {
    [ -e "$config" ] || install -D -m 644 "$here/gateway.toml" "$config"
    local limits
    limits=$(runuser -u firedamp -- "$release/bin/edge-daemon" check "$next_config") || refuse_config
    if $check_only; then echo "$limits"; fi
    python3 - "$next_config" "$state" << 'PYTHON'
import pathlib, sys, tomllib
config, state = map(pathlib.Path, sys.argv[1:])
keys = tomllib.loads(config.read_text("utf-8-sig"))
if (config.parent / keys.get("state_dir", "state")).resolve() != state.resolve():
    sys.exit(f'install.sh: the services can write only in {state}; set state_dir = "{state}" in {config}')
if "model" in keys and not (config.parent / keys["model"]["path"]).resolve().is_relative_to(state.resolve()):
    print(f"Note: the console cannot replace the model until it is moved to {state}.")
PYTHON
}

# Whole or not at all, even in a power cut.
put() {
    install -D -m 644 "$1" "$2.new"
    sync "$2.new"
    mv "$2.new" "$2"
}

# The config keeps its owner and mode, and is left alone if --config was not given.
put_config() {
    [ "$next_config" != "$config" ] || return 0
    cp -p "$config" "$config.new"
    cat "$1" > "$config.new"
    sync "$config.new"
    mv "$config.new" "$config"
}

point_at() {
    ln -sfn "$1" "$home/current.new"
    mv -T "$home/current.new" "$home/current"
}

switch_over() {
    mkdir "$release/replaced"
    for name in "${!system_files[@]}"; do
        [ ! -e "${system_files[$name]}" ] || cp "${system_files[$name]}" "$release/replaced/$name"
    done
    cp -p "$config" "$release/replaced/gateway.toml"
    sync --file-system "$release"
    switched=true
    point_at "$release"
    put_config "$next_config"
    for name in "${!system_files[@]}"; do put "$here/$name" "${system_files[$name]}"; done

    modprobe i2c-dev || echo "Note: this kernel has no i2c-dev, so I2C sensors will not work."
    udevadm control --reload
    udevadm trigger --settle --subsystem-match=i2c-dev --subsystem-match=gpio
    systemctl daemon-reload
    if ! { systemctl restart firedamp && sleep 3 && "$release/bin/edge-console" status; }; then
        journalctl --unit firedamp --lines 15 --no-pager >&2
        fail "the new daemon did not start and answer"
    fi
}

undo() {
    set +e
    if $switched; then
        [ -e "$release/replaced/firedamp.service" ] || systemctl stop firedamp
        if [ -n "$previous" ]; then point_at "$previous"; else rm -f "$home/current"; fi
        put_config "$release/replaced/gateway.toml"
        for name in "${!system_files[@]}"; do
            if [ -e "$release/replaced/$name" ]; then
                put "$release/replaced/$name" "${system_files[$name]}"
            else
                rm -f "${system_files[$name]}"
            fi
        done
        systemctl daemon-reload
        [ ! -e "$release/replaced/firedamp.service" ] || systemctl restart firedamp
        [ -z "$previous" ] ||
            echo "install.sh: run edge-console why. If a file cannot be read, CHANGELOG.md has the way back." >&2
    fi
    rm -rf "$release"
    sync
    echo "install.sh: not installed. Any earlier version is in place, with its config and data." >&2
}

finish() {
    ln -sf "$home"/current/bin/edge-{daemon,console} /usr/local/bin/
    systemctl enable --quiet firedamp "${consoles[@]}"
    for old in "$home"/releases/*; do
        [ "$old" = "$release" ] || [ "$old" = "$previous" ] || rm -rf "$old"
    done
    sync
    echo "Installed $("$release/bin/edge-daemon" --version). The config is $config."
    # Last, because this may end the very login that the installer was typed into.
    systemctl try-restart 'firedamp-console@*'
    [ ${#consoles[@]} = 0 ] || systemctl start "${consoles[@]}"
}

extras=$(default_extras)
read_options "$@"
check_machine
check_64_bits
check_extras
check_next_config_path
[ ! -d "$wheels" ] || check_bundle
make_user

# Each version is built beside the running one. Its name is no date, since a gateway may have no clock.
mkdir -p "$home/releases"
previous=$(readlink "$home/current" || true)
release=$(mktemp -d "$home/releases/XXXXXX")
trap undo EXIT
chmod 755 "$release"
echo "Building $release"
build_release
check_config
if $check_only; then
    echo "The new version can use $next_config. Run this again without --check to install it."
    exit
fi
switch_over
trap - EXIT
finish
