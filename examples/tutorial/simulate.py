"""Write the simulated log of docs/tutorial.md: two days of methane and CO at a coal face.

The curves are made up to look plausible, so a model trained on them says nothing about a real mine.
"""

import argparse
import csv
import math
import random
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 2)
MINUTES = 2 * 24 * 60
MAINTENANCE_HOURS = range(8, 14)  # no coal is cut, so there is less methane

# Each rise of gas has the hour of its peak, its height, and its width in hours.
METHANE_RISES = [(4, 0.45, 0.8), (17, 0.85, 0.7), (27, 0.5, 1.0), (43, 1.35, 0.8)]
CO_RISES = [(11, 14, 0.8), (35, 28, 1.0)]


def extra_gas(rises, hour):
    """Return what the rises add to the usual reading at this hour."""
    return sum(height * math.exp(-(((hour - peak) / width) ** 2)) for peak, height, width in rises)


def log_rows(rng):
    """Yield the time, the methane and the CO for each minute."""
    for minute in range(MINUTES):
        time = START + timedelta(minutes=minute)
        usual_ch4 = 0.2 if time.hour in MAINTENANCE_HOURS else 0.35
        ch4 = usual_ch4 + extra_gas(METHANE_RISES, minute / 60) + rng.gauss(0, 0.02)
        co = 3 + extra_gas(CO_RISES, minute / 60) + rng.gauss(0, 0.5)
        yield [time, f"{ch4:.2f}", round(co)]


def main(log):
    with log.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["Time", "CH4 (%)", "CO (ppm)"], *log_rows(random.Random(0))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="the CSV file to write")
    main(parser.parse_args().log)
