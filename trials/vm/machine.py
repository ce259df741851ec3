"""A Debian virtual machine with no network. Its three serial ports and two virtio ports end in sockets here."""

import json
import lzma
import shlex
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from trials.product import output
from trials.relay_board import RelayBoard
from trials.waiting import Verdicts, wait_for

HERE = Path(__file__).parent
PATIENCE_S = 400  # the processor is emulated
PORTS = {
    "console": "isa-serial",  # ttyS0, which starts with a getty, as a Pi's UART does
    "node": "isa-serial",  # ttyS1
    "board": "pci-serial",  # ttyS2; a third ISA port would share the console's interrupt
    "control": "virtserialport,name=control",
    "verdicts": "virtserialport,name=verdicts",
}


def unpacked(kernel):
    """Return the kernel unpacked, since under emulation it takes several seconds of each boot to do that itself."""
    packed = kernel.read_bytes()
    return lzma.LZMADecompressor().decompress(packed[packed.index(b"\xfd7zXZ\0") :])


class Machine:
    def __init__(self, root, folder, home_files):
        """Make the disk from a Debian root, and put the files in /root."""
        self._root = root
        self._folder = folder
        self._qemu = None
        self.board = RelayBoard()
        self._board_cable = ExitStack()
        (folder / "vmlinux").write_bytes(unpacked(root / "vmlinuz"))
        output("mkfs.ext4", "-q", "-d", root, folder / "disk.img", "2G")
        files = {
            **{file: f"root/{file.name}" for file in home_files},
            HERE / "guest_agent.py": "root/guest_agent.py",
            HERE / "guest-agent.service": "etc/systemd/system/guest-agent.service",
        }
        script = "".join(f'write "{source}" /{target}\n' for source, target in files.items())
        output("debugfs", "-w", "-f", "-", folder / "disk.img", input=script)

    def power_on(self):
        boot = "root=/dev/vda console=ttyS0 quiet mitigations=off systemd.wants=guest-agent.service"
        command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "1024", "-nic", "none", "-nodefaults"]
        command += ["-display", "none", "-drive", "file=disk.img,format=raw,if=virtio"]
        command += ["-kernel", "vmlinux", "-initrd", self._root / "initrd.img", "-append", boot]
        command += ["-cpu", "Nehalem"]  # numpy needs more than qemu's default
        command += ["-device", "virtio-serial"]
        for name, device in PORTS.items():
            command += ["-chardev", f"socket,id={name},path={name},server=on,wait=off"]
            command += ["-device", f"{device},chardev={name}"]
        self._qemu = subprocess.Popen(command, cwd=self._folder, stdin=subprocess.DEVNULL)
        self._ports = {name: self._connect(name) for name in PORTS}
        self._replies = self._ports["control"].makefile("rb")
        self._ports["verdicts"].settimeout(None)
        self.verdicts = Verdicts(self._ports["verdicts"].makefile("rb"))
        self._board_cable.enter_context(self.board.plugged_into(self._ports["board"].fileno()))

    def cut_power(self):
        """Kill the machine. Whatever the guest has not handed to its disk is lost."""
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self.verdicts.join()
            self._board_cable.close()
            for port in self._ports.values():
                port.close()
        self._qemu = None

    def attempt(self, command):
        """Run a shell command as root, and return its exit status and its output."""
        self._ports["control"].sendall(json.dumps(command).encode() + b"\n")
        return json.loads(self._replies.readline())

    def run(self, command):
        """Run a shell command that must succeed, and return its output."""
        status, text = self.attempt(command)
        assert status == 0, f"{command}\n{text}"
        return text.strip()

    def write(self, path, text):
        self.run(f"mkdir -p {Path(path).parent}; printf %s {shlex.quote(text)} > {path}")

    def unit_property(self, name, unit="firedamp"):
        return self.run(f"systemctl show --value --property {name} {unit}")

    def send(self, line):
        """Send a line as the simulated sensor node."""
        self._ports["node"].sendall(line)

    def type(self, line, expected):
        """Type a line on the serial console, and return the screen once it shows `expected`."""
        port = self._ports["console"]
        screen = ""
        deadline = time.monotonic() + PATIENCE_S
        port.settimeout(1)
        self._read(port)
        port.sendall(line.encode() + b"\r")
        while expected not in screen:
            assert time.monotonic() < deadline, f"never saw {expected!r} after {line!r}:\n{screen}"
            screen += self._read(port)
        return screen

    def _read(self, port):
        data = b""
        try:
            while more := port.recv(4096):
                data += more
        except TimeoutError:
            pass
        return data.decode(errors="replace")

    def _connect(self, name):
        port = socket.socket(socket.AF_UNIX)
        wait_for(lambda: port.connect_ex(str(self._folder / name)) == 0, f"qemu's {name} socket")
        port.settimeout(PATIENCE_S)
        return port
