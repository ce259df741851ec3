"""A pytest plugin for the run on arm64. The trainer stays on x86, as it would on the engineer's laptop."""

import subprocess
from types import SimpleNamespace

from tests import support
from trainer import encoding

support.PATIENCE_S *= 4  # the processor is emulated


def train_on_x86(*arguments):
    """Run edge-train in a process of its own, and return what `support.train` would."""
    command = [support.installed("edge-train"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    return SimpleNamespace(
        exit_code=done.returncode, stdout=done.stdout, stderr=done.stderr, output=done.stdout + done.stderr
    )


def binary_only(model, encode=encoding._encode):
    """Leave the .onnx file out of what a test exports itself, since no onnxruntime is here to check it."""
    return {".lssvm": encode(model)[".lssvm"]}


support.train = train_on_x86
encoding._encode = binary_only
