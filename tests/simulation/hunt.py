"""Running histories until one breaks a rule, and shrinking that one.

python -m tests.simulation.hunt SEED [LAST_SEED]
"""

import sys
import tempfile
from pathlib import Path

from tests.simulation.histories import history, shrink
from tests.simulation.world import World

MEMORY = (
    "/dev/shm" if Path("/dev/shm").is_dir() else None
)  # syncs are simulated, so a real disk is only slower


def broken_rule(run):
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        try:
            World(run, Path(folder)).run()
        except AssertionError as error:
            return str(error).splitlines()[0]
    return None


def first_failure(seeds):
    """Return a report of the first history that breaks a rule, or None."""
    for seed in seeds:
        if rule := broken_rule(run := history(seed)):
            short = shrink(run, lambda shorter, rule=rule: (broken_rule(shorter) or "")[:25] == rule[:25])
            steps = "".join(
                f"\n  {action} {argument}, then {seconds:g} s" for action, argument, seconds in short.steps
            )
            again = f"python -m tests.simulation.hunt {seed}"
            return f"Seed {seed}: {broken_rule(short)}\n  {short.site}{steps}\nTo run it again: {again}"
    return None


if __name__ == "__main__":
    failure = first_failure(range(int(sys.argv[1]), int(sys.argv[-1]) + 1))
    print(failure or "No rule was broken.")
    sys.exit(bool(failure))
