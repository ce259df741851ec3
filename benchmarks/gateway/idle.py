"""Memory and CPU at one frame a second. All run at once, since each is charged only its own time."""

import time
from contextlib import ExitStack

from benchmarks.gateway import subjects
from benchmarks.gateway.row import Row
from benchmarks.gateway.subjects import air_line, air_samples

SECONDS = 15
TARGET_MB = 45
SHARE_TIMES = 10


def rows(folder, model):
    """Yield the memory and the CPU share with each model format, and with the cable pulled."""
    binary = subjects.daemon(folder / "binary", model)
    onnx = subjects.daemon(folder / "onnx", model.with_suffix(".onnx"))
    pulled = subjects.daemon(folder / "pulled", model)
    peer = subjects.bare_loop(folder / "peer", model)
    everyone = (binary, onnx, pulled, peer)
    with ExitStack() as stack:
        for subject in everyone:
            stack.enter_context(subject)
        pulled.cable.unplug()
        before = {subject: subject.cpu_s() for subject in everyone}
        began = time.monotonic()
        for sample in air_samples(SECONDS):
            for subject in (binary, onnx, peer):
                subject.send(air_line(sample))
            time.sleep(1)
        share = {s: (s.cpu_s() - before[s]) / (time.monotonic() - began) for s in everyone}
        size = {subject: subject.megabytes() for subject in everyone}

    shown = {subject: f"{megabytes:.1f} MB" for subject, megabytes in size.items()}
    target = f"≤ {TARGET_MB} MB, and below the peer"
    met = TARGET_MB >= size[binary] < size[peer]
    yield Row("Resident memory, `.lssvm` and journal", shown[binary], shown[peer], target, met)
    yield Row("Resident memory, `.onnx` and journal", shown[onnx], shown[peer])
    for what, subject in (
        ("at one frame a second, `.lssvm`", binary),
        ("at one frame a second, `.onnx`", onnx),
        ("with the cable pulled; the peer keeps its cable, or it would exit", pulled),
    ):
        shares = f"{share[subject]:.2%}", f"{share[peer]:.2%}"
        yield Row.of_ratio(f"Share of a core {what}", *shares, share[subject] / share[peer], SHARE_TIMES)
