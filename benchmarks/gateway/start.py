"""From a command's launch to its first verdict, or to the end of its help. The files are in the cache."""

import time
from statistics import median

from benchmarks.gateway import subjects
from benchmarks.gateway.row import Row
from tests.support import run

TRIES = 5
VERDICT_TIMES = 5
HELP_TIMES = 2


def start_s(subject):
    with subject:
        return subject.start_s


def help_s(command):
    began = time.monotonic()
    run(command, "--help", check=True)
    return time.monotonic() - began


def rows(folder, model):
    """Yield the median time to the first verdict, and that of each command's help, beside the peer's start."""
    daemon = subjects.daemon(folder / "daemon", model)
    bare_loop = subjects.bare_loop(folder / "peer", model)
    tries = [(start_s(daemon), start_s(bare_loop)) for _ in range(TRIES)]
    ours, peer = map(median, zip(*tries, strict=True))
    peer_text = f"{peer:.2f} s"
    yield Row.of_ratio("Start to first verdict", f"{ours:.2f} s", peer_text, ours / peer, VERDICT_TIMES)
    for command in ("edge-train", "edge-daemon", "edge-console"):
        seconds = median(help_s(command) for _ in range(TRIES))
        what = f"`{command} --help`, beside the peer's start"
        yield Row.of_ratio(what, f"{seconds:.2f} s", peer_text, seconds / peer, HELP_TIMES)
