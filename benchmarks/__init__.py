"""Measurements of accuracy and speed, each beside a peer. Run one with `python -m benchmarks.NAME`."""

import os

# The peers import onnxruntime themselves, here or in a child process.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
