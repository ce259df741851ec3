"""Write a simulated spontaneous heating: a labelled table, and a log of one more heating to replay.

The five stages are those of the APSO-LSSVM paper, whose own samples are not public. The curves here
are made up to look plausible, so a model trained on them says nothing about real coal.

python examples/heating/simulate.py FOLDER
"""

import csv
import math
import random
import sys
from pathlib import Path

STAGES = {"preparation": 40, "early": 70, "middle": 110, "late": 160, "burning": math.inf}  # up to °C of coal
HEADER = "CO (ppm),CO2 (%),CH4 (%),O2 (%),C2H4 (ppm),C2H6 (ppm),Temperature (°C),Airflow (m3/s)".split(",")


def return_air(coal_c, airflow, rng):
    """Return a row of readings: what the heating gives off, diluted by the air that passes it."""
    heat = math.exp((coal_c - 30) / 32)
    dilution = 20 / airflow
    co = 1 + 0.8 * heat * dilution
    co2 = 0.06 + 0.0012 * heat * dilution
    ch4 = rng.uniform(0.2, 0.4)
    o2 = 20.93 * (1 - (ch4 + co2) / 100) - (0.25 + 0.002 * heat) * dilution
    ethylene = max(0, coal_c - 105) * 0.12 * dilution
    ethane = max(0, coal_c - 50) * 0.15 * dilution
    readings = [  # with noise, in the order of HEADER
        co * rng.gauss(1, 0.03),
        co2 * rng.gauss(1, 0.03),
        ch4 * rng.gauss(1, 0.03),
        o2 + rng.gauss(0, 0.01),
        0.1 + ethylene * rng.gauss(1, 0.05),
        2 + ethane * rng.gauss(1, 0.05),
        20 + 0.025 * coal_c + rng.gauss(0, 0.3),
        airflow,
    ]
    return [round(value, 3) for value in readings]


def table_rows(rng):
    """Yield the readings and the stage for 300 random coal temperatures and airflows."""
    for _ in range(300):
        coal_c = rng.uniform(20, 200)
        airflow = rng.uniform(14, 26)
        stage = next(name for name, up_to in STAGES.items() if coal_c < up_to)
        yield [*return_air(coal_c, airflow, rng), stage]


def log_rows(rng):
    """Yield the time and the readings every ten minutes, while the coal heats up over three days."""
    minutes = range(0, 3 * 24 * 60, 10)
    for minute in minutes:
        coal_c = 25 + 170 * (minute / minutes[-1]) ** 3
        yield [60 * minute, *return_air(coal_c, 20, rng)]


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def main(folder):
    rng = random.Random(0)
    write_csv(folder / "simulated-table.csv", [*HEADER, "Stage"], table_rows(rng))
    write_csv(folder / "simulated-log.csv", ["time", *HEADER], log_rows(rng))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
