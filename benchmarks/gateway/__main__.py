"""python -m benchmarks.gateway [PART ...]"""

import sys
import tempfile
from pathlib import Path

from benchmarks.gateway import card, idle, latency, start, throughput
from tests.support import GAS_OPTIONS, GAS_TABLE, export

PARTS = {
    "latency": latency,
    "throughput": throughput,
    "idle": idle,
    "start": start,
    "card": card,
}


def main(names):
    """Print the rows of the named parts, or of all. Return 1 if one missed its target."""
    if not set(names) <= PARTS.keys():
        return f"The parts are: {', '.join(PARTS)}"
    print("| What | Firedamp | Peer | Target | Result |\n|---|---|---|---|---|")
    missed = False
    # /tmp is often in memory, where a sync is free and no write is counted.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        model = export(GAS_TABLE, Path(scratch, "mine"), *GAS_OPTIONS)
        for name in names or PARTS:
            folder = Path(scratch, name)
            folder.mkdir()
            for row in PARTS[name].rows(folder, model):
                print(row.markdown(), flush=True)
                missed |= row.result == "MISSED"
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
