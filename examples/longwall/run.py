"""A simulated longwall: three gateways, a broker and the board. Gas in the return cuts the power at the face.

Every program is the real one. The devices are simulated, and follow the script at the end of each config.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

HERE = Path(__file__).parent
GATEWAYS = ("intake", "return", "face")
TIMEOUT_S = 60

# Each step has a message, the face's verdict to wait for, and the console commands to run then.
STEPS = [
    ("The air is fresh, and the face has power.", lambda v: reads(v, "contactor") == 1, ["sensors"]),
    (
        "Methane is rising in the return. The face has cut its own power, and its contactor has opened.",
        lambda v: v["channels"]["ch4_return"]["alarm"] and reads(v, "contactor") == 0,
        ["why", "outputs"],
    ),
    (
        "The return has 2.6 % methane.",
        lambda v: reads(v, "ch4_return") == 2.6,
        ["ack cutting stopped, roof fall"],
    ),
    (
        "The gas has gone, and the power is back.",
        lambda v: v["state"] == "ok" and reads(v, "contactor") == 1,
        ["report 2m"],
    ),
]


def reads(verdict, channel):
    return verdict["channels"][channel]["value"]


def free_port(wanted=0):
    """Return that port of the loopback address, or any free one if it is taken."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as server:
            return server.getsockname()[1]
    except OSError:
        return free_port()


class Programs(ExitStack):
    """Starts programs in one folder, and stops them all at the end."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
        self.log = folder / "log"

    def has(self, program):
        return shutil.which(program, path=self._path)

    def run(self, command):
        subprocess.run(self._shown(command), cwd=self._folder, check=True)

    def start(self, command, **options):
        with self.log.open("a") as log:
            process = subprocess.Popen(self._shown(command), cwd=self._folder, stderr=log, **options)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def _shown(self, command):
        print(f"$ {command}", flush=True)
        program, *arguments = shlex.split(command)
        return [self.has(program), *arguments]


def main(folder, stay):
    with Programs(folder) as programs:
        if not programs.has("mosquitto"):
            sys.exit("This needs the MQTT broker mosquitto. On Debian, run: sudo apt install mosquitto")
        broker, modbus, board = free_port(), free_port(), f"127.0.0.1:{free_port(8080)}"
        for name in GATEWAYS:  # with ports that nothing else on this computer has
            text = (HERE / f"{name}.toml").read_text("utf-8")
            text = text.replace(":1883", f":{broker}").replace(":5020", f":{modbus}")
            (folder / f"{name}.toml").write_text(text, "utf-8")
        programs.start(f"mosquitto -p {broker}")
        programs.start(f"edge-board mqtt://127.0.0.1:{broker} --listen {board}")
        programs.start("edge-daemon run intake.toml --simulate")
        airway = programs.start("edge-daemon run return.toml --simulate --jsonl", stdout=subprocess.PIPE)
        # The face would begin with a fault if it started before the return had a reading.
        wait_for(lambda v: v["state"] == "ok", airway, programs, "The return has a reading.")
        face = programs.start("edge-daemon run face.toml --simulate --jsonl", stdout=subprocess.PIPE)
        print(f"\n=== Open http://{board}/ now. The gas comes in about 15 seconds.", flush=True)
        play(programs, face)
        print("\n=== Done. docs/mine.md shows how to do the same with real gateways.", flush=True)
        if stay:
            print(f"The board stays at http://{board}/ until you press Ctrl-C.", flush=True)
            for _ in face.stdout:
                pass


def play(programs, face):
    """Print each step, and run its commands, when the face's verdicts show that it has happened."""
    for message, happened, commands in STEPS:
        wait_for(happened, face, programs, message)
        print(f"\n=== {message}")
        for command in commands:
            programs.run(f"edge-console --config face.toml {command}")


def wait_for(happened, daemon, programs, message):
    """Read a daemon's verdicts until `happened` is true of one. Stop everything if that takes too long."""
    timer = threading.Timer(TIMEOUT_S, daemon.terminate)
    timer.start()
    try:
        if not any(happened(json.loads(line)) for line in daemon.stdout):
            sys.exit(f"{programs.log.read_text()}The mine stopped while it waited for this: {message}")
    finally:
        timer.cancel()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stay", action="store_true", help="keep running at the end, as in a terminal")
    stay = parser.parse_args().stay or sys.stdout.isatty()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        main(Path(scratch), stay)
