"""Whether the `frozen_s` that `edge-train init` takes from a part of a real log warns falsely on the rest.

python -m benchmarks.first_config DATA
"""

import json
import sys
import tempfile
import tomllib
from pathlib import Path

from edge.monitor.causes import FROZEN
from tests.support import saved, train

COLOMBIA_UNITS = ["--unit=ch4=%", "--unit=o2=%", "--unit=co=ppm", "--unit=h2s=ppm"]
# The options that read each log, and its rows in an hour.
LOGS = {
    "longwall_methane_30s.csv": (["--period=30s", "--unit=mm116=%vol", "--unit=mm31=%vol"], 120),
    "colombia_multigas_3min.csv": (COLOMBIA_UNITS, 20),
}
WINDOW_HOURS = 50  # just long enough for a shorter `frozen_s`
STEP_HOURS = 12


def trial(folder, header, rows, log, options):
    """Return the hours that init sets from some rows, and the rows of the whole log that then warn."""
    part = saved(folder, "\n".join([header, *rows]))
    config = folder / "gateway.toml"
    train("init", "--log", part, "--limits", "us", "-o", config, *options)
    channels = tomllib.loads(config.read_text("utf-8"))["channels"]
    hours = {name: keys["frozen_s"] / 3600 for name, keys in channels.items() if "frozen_s" in keys}
    result = train("replay", config, log, "--jsonl", *options)
    assert result.exit_code == 0, result.output
    causes = (json.loads(line)["causes"] for line in result.stdout.splitlines())
    return hours, sum(any(cause["kind"] == FROZEN for cause in each) for each in causes)


def main(data):
    """Print each trial, and return whether any warned."""
    missed = False
    for name, (options, hourly) in LOGS.items():
        log = Path(data, "mine", name)
        header, *rows = log.read_text("utf-8").splitlines()
        parts = {"the first half": rows[: len(rows) // 2], "all of it": rows}
        for start in range(0, len(rows) - WINDOW_HOURS * hourly, STEP_HOURS * hourly):
            parts[f"{WINDOW_HOURS} h from hour {start // hourly}"] = rows[start:][: WINDOW_HOURS * hourly]
        for about, part in parts.items():
            with tempfile.TemporaryDirectory() as folder:
                hours, warned = trial(Path(folder), header, part, log, options)
            print(f"{name}, {about}: {warned} rows warn; frozen_s in hours: {hours}")
            missed |= warned > 0
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
