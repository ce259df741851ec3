"""The whole path with the real commands: table, tuned model, gateway alarm, power cut, console.

The table is real. The devices are simulated, and follow the script at the end of gateway.toml.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

EXAMPLES = Path(__file__).parent
TIMEOUT_S = 90

# Each step has a message, the verdict to wait for, and the console commands to run then.
STEPS = [
    (
        "The air is fresh, and the power is on.",
        lambda v: v["state"] == "ok" and powered(v),
        ["sensors", "outputs"],
    ),
    ("Methane has reached 1.0 %, and the siren sounds.", lambda v: v["relays"]["siren"], ["status"]),
    (
        "Methane has passed its cut-off. The trip is released, and read back.",
        lambda v: v["channels"]["ch4"]["alarm"] and powered(v) is False,
        ["why", "outputs"],
    ),
    (
        "The serial cable is pulled. That is a fault, and the alarm holds.",
        lambda v: v["fault"],
        ["why", "sensors"],
    ),
    (
        "The cable is back. The air has been fresh for the hold time, so the power is restored.",
        lambda v: v["state"] == "ok" and powered(v),
        ["status", "outputs", "events 14", "latency"],
    ),
]


def powered(verdict):
    """Return whether the power relay was read back as on, or None if that is not known."""
    return verdict["relays"]["power"]


def start(command, folder, **options):
    """Show the command, start it from this Python's environment, and return its process."""
    print(f"\n$ {command}", flush=True)
    program, *arguments = shlex.split(command)
    return subprocess.Popen([Path(sys.executable).with_name(program), *arguments], cwd=folder, **options)


def run(command, folder):
    """Show the command and run it. Stop the demo if it fails."""
    if start(command, folder).wait():
        sys.exit("The demo stopped, because that command failed.")


def wait_for(happened, daemon):
    """Read the daemon's verdicts until `happened` is true of one. Return False if the daemon ends first."""
    return any(happened(json.loads(line)) for line in daemon.stdout)


def main(folder):
    for name in ("gas_environment.csv", "gateway.toml"):
        shutil.copy(EXAMPLES / name, folder)
    print("=== Tune a model on 20 labelled rows from a real mine.")
    run('edge-train export gas_environment.csv --label "Safety status" --levels 1,2,3,4,5 -o mine', folder)
    print(
        "\n=== Check the gateway's config, and start it on a simulated serial node, I2C chip and relay board."
    )
    run("edge-daemon check gateway.toml", folder)
    command = "edge-daemon run gateway.toml --simulate --jsonl"
    with (
        Path(folder, "daemon.log").open("w+") as log,
        start(command, folder, stdout=subprocess.PIPE, stderr=log) as daemon,
    ):
        timer = threading.Timer(TIMEOUT_S, daemon.terminate)
        timer.start()
        try:
            for message, happened, console_commands in STEPS:
                if not wait_for(happened, daemon):
                    log.seek(0)
                    sys.exit(f"{log.read()}The demo stopped while it waited for this: {message}")
                print(f"\n=== {message}")
                for console_command in console_commands:
                    run(f"edge-console --config gateway.toml {console_command}", folder)
        finally:
            timer.cancel()
            daemon.terminate()
    print("\n=== Done. docs/tutorial.md shows how to do the same with your own table and sensors.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
