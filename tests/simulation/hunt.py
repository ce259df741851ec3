"""Running histories until one breaks a rule, and shrinking that one.

python -m tests.simulation.hunt SEED [LAST_SEED]
"""

import sys
import tempfile
from pathlib import Path

from tests.simulation.histories import history, shrink
from tests.simulation.world import World

# Syncs are simulated, so a real disk is only slower.
MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None
SAME_RULE_CHARACTERS = 25  # a message's beginning names the rule, and the rest varies


def broken_rule(run):
    """Run a history, and return the first rule that it breaks, or None."""
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        try:
            World(run, Path(folder)).run()
        except AssertionError as error:
            return str(error).splitlines()[0]
    return None


def first_failure(seeds):
    """Return a report of the first history that breaks a rule, or None."""
    for seed in seeds:
        if rule := broken_rule(history(seed)):
            return _report(seed, rule)
    return None


def _report(seed, rule):
    def breaks_the_same_rule(shorter):
        return (broken_rule(shorter) or "")[:SAME_RULE_CHARACTERS] == rule[:SAME_RULE_CHARACTERS]

    short = shrink(history(seed), breaks_the_same_rule)
    lines = [f"Seed {seed}: {broken_rule(short)}", f"  {short.site}"]
    lines += [f"  {action} {argument}, then {seconds:g} s" for action, argument, seconds in short.steps]
    lines.append(f"To run it again: python -m tests.simulation.hunt {seed}")
    return "\n".join(lines)


if __name__ == "__main__":
    failure = first_failure(range(int(sys.argv[1]), int(sys.argv[-1]) + 1))
    print(failure or "No rule was broken.")
    sys.exit(bool(failure))
