"""Running `edge.deploy.intake` on one message, in a process of its own at a low priority."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.update_report import UpdateReport

BY = "the broker"  # for the journal
RETAINED = "--retained"
TRY_AGAIN = 75  # the child's exit status for a trouble that may pass
TIME_LIMIT_S = 300
NICER_BY = 10
SYSTEMD_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")  # only the daemon may use them


class Unfinished(Exception):
    """A message got no final answer, and may get one later. The text says why."""


def run_intake(config_path: Path, message: bytes, *, retained: bool) -> UpdateReport | None:
    """Return the message's report, or None if it was taken before."""
    # With -P, no file in the working folder can pass for a module.
    command = [
        sys.executable,
        "-P",
        "-m",
        "edge.deploy.intake",
        str(config_path),
        *([RETAINED] if retained else []),
    ]
    env = {name: value for name, value in os.environ.items() if name not in SYSTEMD_VARIABLES}
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
    except OSError as error:
        raise Unfinished(f"its check could not start ({error.strerror}); check the memory") from None
    with child:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, os.getpriority(os.PRIO_PROCESS, 0) + NICER_BY)
        try:
            output, _ = child.communicate(message, TIME_LIMIT_S)
        except subprocess.TimeoutExpired:
            child.kill()
            raise Unfinished(f"its check took over {TIME_LIMIT_S} s; send a smaller model") from None
    try:
        report = msgspec.json.decode(output, type=UpdateReport | None)
    except msgspec.DecodeError:
        raise Unfinished(f"its check ended with status {child.returncode}; see the daemon's log") from None
    if report and child.returncode == TRY_AGAIN:
        raise Unfinished(report.refusal)
    return report
