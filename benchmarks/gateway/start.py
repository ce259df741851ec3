"""From a command's launch to its first verdict, or to the end of its help. The files are in the cache."""

import time
from statistics import median

from benchmarks.gateway import subjects
from benchmarks.gateway.row import Row
from tests.support import run

TRIES = 5
VERDICT_S = 1
HELP_S = 0.3


def start_s(subject):
    with subject:
        return subject.start_s


def help_s(command):
    began = time.monotonic()
    run(command, "--help", check=True)
    return time.monotonic() - began


def rows(folder, model):
    """Yield the median time to the first verdict, and that of each command's help."""
    daemon = subjects.daemon(folder / "daemon", model)
    bare_loop = subjects.bare_loop(folder / "peer", model)
    tries = [(start_s(daemon), start_s(bare_loop)) for _ in range(TRIES)]
    ours, peer = map(median, zip(*tries, strict=True))
    yield Row(
        "Start to first verdict", f"{ours:.2f} s", f"{peer:.2f} s", f"< {VERDICT_S} s", ours < VERDICT_S
    )
    for command in ("edge-train", "edge-daemon", "edge-console"):
        seconds = median(help_s(command) for _ in range(TRIES))
        yield Row(f"`{command} --help`", f"{seconds:.2f} s", "", f"< {HELP_S} s", seconds < HELP_S)
