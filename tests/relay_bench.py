"""The installed daemon between a simulated methane head and a simulated relay board, on a disk that can fail."""

import csv
import io
import os
import select
import shutil
import struct
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from typing import NamedTuple

from tests.support import PATIENCE_S, Cable, RunningDaemon, installed, run

POWER, SIREN, SPARE = 0, 1, 2  # the board's coils
CLEAN = 0.4  # %vol: below the restore level, and well clear of a dead head's zero
HOLD_S = 0.1
LINE_EVERY_S = 0.025
WATCH_S = 0.3  # longer than the hold and a write to the board, so that a wrong closure would have shown

CONFIG = f"""
limits = "cn"
place = "face"
hold_s = {HOLD_S}

[devices]
node = {{ driver = "lines", port = "head" }}
board = {{ driver = "modbus", port = "bus", unit_id = 9 }}

[channels]
ch4 = {{ device = "node", unit = "%vol", range = [0, 5] }}

[outputs]
power = {{ device = "board", relay = {POWER}, role = "trip" }}
siren = {{ device = "board", relay = {SIREN}, role = "sounder" }}
"""

# The commands load this as sitecustomize.py. A fault lasts while a file of its name lies beside it.
SIMULATED_DISK = """
import builtins, errno, os, sqlite3, time

HERE = os.path.dirname(__file__)


def is_on(fault):
    return os.path.exists(os.path.join(HERE, fault))


def meet_faults(file):
    while is_on(f"{file} hangs"):
        time.sleep(0.02)
    if is_on(f"{file} runs out of memory once"):
        os.unlink(os.path.join(HERE, f"{file} runs out of memory once"))
        raise MemoryError
    if is_on(f"{file} fails"):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))


def before_writing(path, grows):
    folder, name = os.path.split(os.path.abspath(path))
    if os.path.basename(folder) == "state":
        if "alarms" in name:
            meet_faults("alarms")
        if grows and is_on("full"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def opening(path, mode="r", *rest, real=builtins.open, **options):
    if "w" in mode and not isinstance(path, int):
        before_writing(path, grows=True)
    return real(path, mode, *rest, **options)


def pwrite(descriptor, data, offset, real=os.pwrite):
    grows = offset + len(data) > os.fstat(descriptor).st_size
    before_writing(os.readlink(f"/proc/self/fd/{descriptor}"), grows)
    return real(descriptor, data, offset)


def utime(path, *rest, real=os.utime, **options):
    before_writing(path, grows=False)  # as Path.touch begins
    return real(path, *rest, **options)


class Connection(sqlite3.Connection):
    def __enter__(self):
        meet_faults("journal")
        if is_on("full"):
            raise sqlite3.OperationalError("database or disk is full")
        return super().__enter__()


def connect(*arguments, real=sqlite3.connect, **options):
    return real(*arguments, **options, factory=Connection)


builtins.open, os.pwrite, os.utime, sqlite3.connect = opening, pwrite, utime, connect
"""


def wait_for(condition, what, patience_s=PATIENCE_S):
    """Return the condition's first true result. `what` names it in the failure, and may be a function."""
    deadline = time.monotonic() + patience_s
    while True:
        if found := condition():
            return found
        assert time.monotonic() < deadline, f"never saw {what() if callable(what) else what}"
        time.sleep(0.01)


def edited(text, *edits):
    """Return the text with the edits made. Each is an old text, which must be there, and its replacement."""
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


def adding(section, line):
    """Return the edit that adds a line to a section of the config."""
    return f"[{section}]\n", f"[{section}]\n{line}\n"


def methane_channel(name):
    return adding(
        "channels", f'{name} = {{ device = "node", quantity = "ch4", unit = "%vol", range = [0, 5] }}'
    )


def said(result):
    """Return a command's output, without the terminal's line breaks."""
    return " ".join((result.stdout + result.stderr).split())


def reasons(verdict):
    return " | ".join(verdict["reasons"])


class FarEnd:
    """A thread at the far end of a cable."""

    def __init__(self, path):
        self.cable = Cable(path)
        self._done = threading.Event()
        os.set_blocking(self.cable.far, False)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def unplug(self):
        self._done.set()
        self._thread.join()
        self.cable.unplug()


class SimulatedHead(FarEnd):
    """A methane head that prints `air` forty times a second, and nothing while that is empty."""

    def __init__(self, path):
        self.air = {"ch4": CLEAN}
        self._turn = threading.Lock()
        super().__init__(path)

    def interrupt(self, data, then_quiet_s=0.0):
        """Send these bytes between two of its lines."""
        with self._turn:
            while data:
                assert select.select([], [self.cable.far], [], PATIENCE_S)[1], "nobody reads the head"
                with suppress(BlockingIOError):
                    data = data[os.write(self.cable.far, data) :]
            time.sleep(then_quiet_s)

    def _run(self):
        while not self._done.wait(LINE_EVERY_S):
            with self._turn, suppress(BlockingIOError):  # nobody listens while the daemon is stopped
                if air := self.air:
                    self.cable.send(air)


class Change(NamedTuple):
    at: float
    coil: int
    energised: bool


class SimulatedBoard(FarEnd):
    """Modbus unit 9, which shares no code with the product. Simulated transmitters can join its line."""

    def __init__(self, path):
        self.history = []
        self.transmitters = {}  # by unit, the methane that each reads
        self.welded = set()  # coils that acknowledge a write, and do not move
        self.echoes = self.cut = False  # an adapter's echo comes back even when the cable is cut
        self.releases_to_lose = 0  # of the trip
        super().__init__(path)

    def changes(self, coil):
        return [change.energised for change in self.history if change.coil == coil]

    def is_on(self, coil):
        return self.changes(coil)[-1:] == [True]

    def lose_power(self):
        for coil in {change.coil for change in self.history}:
            self._set(coil, False)

    def _set(self, coil, energised):
        if energised != self.is_on(coil):
            self.history.append(Change(time.monotonic(), coil, energised))

    def _run(self):
        heard = b""
        while not self._done.is_set():
            if select.select([self.cable.far], [], [], 0.02)[0]:
                heard += os.read(self.cable.far, 256)
            while len(heard) >= 8:
                request = heard[:8]
                if request != _with_crc(request[:6]):
                    heard = heard[1:]
                    continue
                heard = heard[8:]
                self._answer(request)

    def _answer(self, request):
        echo = request if self.echoes else b""
        reply = None if self.cut else self._reply(*struct.unpack(">BBHH", request[:6]))
        os.write(self.cable.far, echo + _with_crc(reply) if reply else echo)

    def _reply(self, unit, function, address, argument):
        if unit in self.transmitters:
            return struct.pack(">BBBH", unit, function, 2, round(100 * self.transmitters[unit]))
        if unit != 9:
            return None
        if function == 1:
            return bytes([unit, 1, 1, sum(self.is_on(address + n) << n for n in range(argument))])
        if (address, argument) == (POWER, 0) and self.releases_to_lose:
            self.releases_to_lose -= 1
            return None
        if address not in self.welded:
            self._set(address, argument == 0xFF00)
        return struct.pack(">BBHH", unit, function, address, argument)


def _with_crc(body):
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0xA001 if crc & 1 else 0)
    return body + struct.pack("<H", crc)


class Bench(ExitStack):
    """A config, a simulated head and board, and the daemon between them once it is started."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.config = folder / "gateway.toml"
        self.state = folder / "state"
        self.env = {"RUNTIME_DIRECTORY": ""}
        self.daemon = None
        self.config.write_text(CONFIG)
        self.head = SimulatedHead(folder / "head")
        self.board = SimulatedBoard(folder / "bus")
        self.callback(self.head.unplug)
        self.callback(self.board.unplug)

    def edit(self, *edits):
        self.config.write_text(edited(self.config.read_text(), *edits))

    def start(self):
        self.daemon = RunningDaemon(self.config, env=self.env)
        self.callback(self.daemon.kill)

    def power_up(self, *edits):
        """Start in clean air, and wait until the daemon has read the trip back as energised."""
        self.edit(*edits)
        self.start()
        self.until(lambda verdict: verdict["relays"]["power"] and verdict["state"] == "ok")

    def stop(self):
        self.daemon.process.terminate()
        return self.daemon.process.wait(PATIENCE_S)

    def until(self, wanted):
        """Return the first verdict from now on that is `wanted`."""
        now = time.time()
        return self.daemon.until(lambda verdict: verdict["time"] >= now and wanted(verdict))

    def gas(self, value, channel="ch4"):
        """Change the air, and return the first verdict on it."""
        self.head.air = self.head.air | {channel: value}

        def shows_it(verdict):
            shown = verdict["channels"][channel]
            if shown["quality"] == "over_range" and value >= 5:
                return True
            if shown["quality"] == "under_range" and value < 0:
                return True
            return shown["value"] == value

        return self.until(shows_it)

    def watch(self, seconds=WATCH_S):
        """Let the daemon go on deciding for so long, and return its verdict."""
        first = self.until(lambda verdict: True)
        return self.until(lambda verdict: verdict["time"] >= first["time"] + seconds)

    def wait_for_coil(self, coil, energised):
        wait_for(
            lambda: self.board.is_on(coil) == energised,
            lambda: f"coil {coil} become {energised}\n{self.daemon.log.read_text()}",
        )

    def assert_cut_once_and_off_until_reset(self):
        """Check, in clean air, that the power was cut once and that only `reset` brings it back."""
        self.command("ack")
        assert self.watch()["state"] != "ok"
        assert self.board.changes(POWER) == [True, False]
        self.command("reset")
        self.wait_for_coil(POWER, True)

    def run(self, name, *arguments, **options):
        return run(name, *arguments, env=os.environ | self.env, **options)

    def console(self, *command, **options):
        return self.run("edge-console", "--config", self.config, *command, **options)

    def command(self, *command, **options):
        """Run a console command that must work, and return what it says."""
        result = self.console(*command, **options)
        assert result.returncode == 0, said(result)
        return said(result)

    def open_console(self, *arguments, **options):
        command = [installed("edge-console"), "--config", self.config, *arguments]
        process = self.enter_context(subprocess.Popen(command, env=os.environ | self.env, **options))
        self.callback(process.kill)
        return process

    def events(self, *kinds):
        return self.daemon.events(*kinds)

    def export(self, what):
        return list(csv.DictReader(io.StringIO(self.console("export", what).stdout)))

    def customise(self, source):
        """Have every command from now on run this first."""
        folder = self.folder / "site"
        folder.mkdir(exist_ok=True)
        (folder / "sitecustomize.py").write_text(source)
        inherited = os.environ.get("PYTHONPATH")
        self.env["PYTHONPATH"] = f"{folder}{os.pathsep}{inherited}" if inherited else str(folder)

    def disk_fault(self, name):
        """Return a switch of the simulated disk: touch it to begin the fault, and unlink it to end it."""
        self.customise(SIMULATED_DISK)
        return self.folder / "site" / name

    def mount_small_disk(self):
        """Give the state folder a disk of its own. Where we may not mount one, it is simulated."""
        self.state.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", self.state]
        if shutil.which("mount") and subprocess.run(mount, capture_output=True).returncode == 0:
            self.callback(subprocess.run, ["umount", "--lazy", self.state], check=True)
        else:
            self.customise(SIMULATED_DISK)

    def fill_disk(self):
        """Take all the free space, and return the file to unlink to give it back."""
        if not self.state.is_mount():
            filler = self.disk_fault("full")
            filler.touch()
            return filler
        filler = self.state / "filler"
        with filler.open("ab", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(4096))
        return filler


class Typist:
    """Someone at a console, on its serial port or its standard streams."""

    def __init__(self, keys, screen):
        self._keys = keys
        self._screen = screen

    @classmethod
    def on_serial_port(cls, bench, owner=-1):
        cable = Cable(bench.folder / "console")
        bench.callback(cable.unplug)
        os.chown(cable.path, owner, -1)
        bench.open_console("--port", cable.path)
        typist = cls(cable.far, cable.far)
        typist.type("")
        return typist

    @classmethod
    def calibrating(cls, bench, *words):
        console = bench.open_console("calibrate", *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        typist = cls(console.stdin.fileno(), console.stdout.fileno())
        typist.read("press Enter: ")
        return typist

    def press(self, keys):
        os.write(self._keys, keys.encode())

    def read(self, until):
        text = b""
        while not text.endswith(until.encode()):
            assert select.select([self._screen], [], [], PATIENCE_S)[0], text
            byte = os.read(self._screen, 1)
            assert byte, text
            text += byte
        return " ".join(text.decode().split())

    def type(self, keys, until="firedamp> "):
        self.press(keys)
        return self.read(until)
