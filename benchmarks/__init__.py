import os

os.environ["ORT_DISABLE_TELEMETRY"] = (
    "1"  # the peers import onnxruntime themselves, here or in a child process
)
