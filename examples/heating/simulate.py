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
    """What the heating gives off, diluted by the air that passes it."""
    heat, dilution = math.exp((coal_c - 30) / 32), 20 / airflow
    co, co2, ch4 = 1 + 0.8 * heat * dilution, 0.06 + 0.0012 * heat * dilution, rng.uniform(0.2, 0.4)
    o2 = 20.93 * (1 - (ch4 + co2) / 100) - (0.25 + 0.002 * heat) * dilution
    ethylene, ethane = (max(0, coal_c - onset) * rate * dilution for onset, rate in ((105, 0.12), (50, 0.15)))
    gases = [value * rng.gauss(1, 0.03) for value in (co, co2, ch4)] + [o2 + rng.gauss(0, 0.01)]
    gases += [0.1 + ethylene * rng.gauss(1, 0.05), 2 + ethane * rng.gauss(1, 0.05)]
    return [round(value, 3) for value in (*gases, 20 + 0.025 * coal_c + rng.gauss(0, 0.3), airflow)]


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def main(folder):
    rng, table = random.Random(0), []
    for _ in range(300):
        coal_c = rng.uniform(20, 200)
        stage = next(name for name, up_to in STAGES.items() if coal_c < up_to)
        table.append([*return_air(coal_c, rng.uniform(14, 26), rng), stage])
    write(folder / "simulated-table.csv", [*HEADER, "Stage"], table)
    minutes = range(0, 3 * 24 * 60, 10)
    log = [[60 * minute, *return_air(25 + 170 * (minute / minutes[-1]) ** 3, 20, rng)] for minute in minutes]
    write(folder / "simulated-log.csv", ["time", *HEADER], log)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
