"""The peer: pyserial and onnxruntime, with no limits, checks, journal or console.

python bare_loop.py PORT MODEL STAMPS
"""

import signal
import sys
import time
from array import array

import numpy as np
import onnxruntime
import serial


def main(path, model, stamps_path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    port = serial.Serial(path, 115_200)
    stamps = array("d")
    pending = b""
    shown = None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        while True:
            # Not readline, whose system call for each byte would make the peer easy to beat.
            *lines, pending = (pending + port.read(1) + port.read(port.in_waiting)).split(b"\n")
            for line in lines:
                row = np.array([[float(cell.partition(b"=")[2]) for cell in line.split(b",")]])
                label = session.run(None, {"x": row})[0][0]
                stamps.append(time.monotonic())
                if label != shown:
                    shown = label
                    print("class", label, flush=True)
    finally:
        with open(stamps_path, "wb") as file:  # noqa: PTH123, as pathlib would add to its start and its size
            stamps.tofile(file)


if __name__ == "__main__":
    main(*sys.argv[1:])
