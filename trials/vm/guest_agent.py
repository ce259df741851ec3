"""Runs inside the virtual machine, as root: one shell command a line in, its result a line out."""

import json
import subprocess
from pathlib import Path

with Path("/dev/virtio-ports/control").open("r+b", buffering=0) as port:
    for line in port:
        done = subprocess.run(
            ["bash", "-ec", json.loads(line)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        reply = json.dumps([done.returncode, done.stdout.decode(errors="replace")]).encode() + b"\n"
        while reply:
            reply = reply[port.write(reply) :]
