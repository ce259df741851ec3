"""Fill in the label column of the rows that docs/tutorial.md picks. It stands in for the mine's engineer.

The rule is made up. It grades methane and CO together, which no single limit does.
"""

import argparse
import csv
from pathlib import Path


def grade(ch4, co):
    """Return the label for this methane in %vol and this CO in ppm."""
    load = ch4 / 1.0 + co / 24  # each gas as a share of its alarm limit
    if load < 0.7:
        return "normal"
    return "raised" if load < 1.4 else "danger"


def main(table):
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    for row in rows:
        row["label"] = grade(float(row["ch4 (%vol)"]), float(row["co (ppm)"]))
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, fieldnames=rows[0])
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the CSV file that edge-train pick wrote")
    main(parser.parse_args().rows)
