"""What happens in one simulated run, made from a seed. A step is (action, argument, seconds until the next)."""

import random
from typing import NamedTuple

METHANE = [0.02, 0.3, 0.3, 0.6, 0.9, 1.2, 1.3, 1.3, 1.6, 1.6, 2.6, 4.5, 5.0, -0.5, "nan"]
EDITS = ["nothing", "lamp", "lamp", "head", "limits", "name", "channels", "baud", "broken"]

# Each action, how often it comes, and its arguments.
ACTIONS = {
    "methane": (24, METHANE),
    "rise": (6, [None]),
    "spike": (3, [1.6, 4.5, 5.0, 0.02]),
    "co": (4, [2, 2, 40, 2000]),
    "humidity": (1, [60, 99.6]),
    "damage": (4, [1, 1, 2, 6]),
    "flood": (0.3, [4.5, 5.0]),
    "node": (4, ["ok", "ok", "silent", "unplugged"]),
    "board": (7, ["ok", "ok", "ok", "cut", "echoes", "mute", "stuck", "unplugged"]),
    "lose": (4, [["request"], ["reply"], ["request", "reply"], ["reply"] * 4]),
    "brown-out": (3, [None]),
    "disk": (7, ["ok", "ok", "slow", "full", "full", "read-only", "hung"]),
    "memory-error": (1, [None]),
    "command": (14, ["ack", "ack", "silence", "reset", "reset", "test", "calibrate"]),
    "inhibit": (5, [0, 3, 3, 28_800]),
    "reload": (7, EDITS),
    "pause": (3, [0.5, 2.7, 4, 7]),
    "stop": (3, [None, None, "head", "forget calibration", "lose state", "old state"]),
    "kill": (5, [None, None, None, "head", "forget calibration", "damage state", "old state"]),
    "power-cut": (4, [None]),
}
WAITS_S = [0.004, 0.1, 0.6, 1.1, 1.1, 2.3, 2.3, 3.5, 8]
LONG_SHARE = 0.003  # of the histories, which outlast a hush or an inhibit's 30 minutes


class Site(NamedTuple):
    """What stays the same through one history."""

    hold_s: int
    manual: bool
    heartbeat: bool
    limits: str
    echo: bool
    service: bool  # under systemd: with `edge-daemon release`, and the spare state
    period_s: float


class History(NamedTuple):
    seed: int
    site: Site
    steps: list


def history(seed):
    """Return the history that this seed always gives."""
    chance = random.Random(seed)
    site = Site(
        hold_s=chance.choice([0, 2, 2, 3]),
        manual=chance.random() < 0.15,
        heartbeat=chance.random() < 0.4,
        limits=chance.choice(["cn", "cn", "warning"]),
        echo=chance.random() < 0.2,
        service=chance.random() < 0.7,
        period_s=chance.choice([0.503, 0.797]),
    )
    # Each history leaves out some actions, so that the others meet more often.
    kept = [name for name in ACTIONS if name == "methane" or chance.random() < 0.6]
    weights = [weight if name in kept else 0 for name, (weight, _) in ACTIONS.items()]
    names = chance.choices(list(ACTIONS), weights, k=chance.randint(6, 18))
    steps = [(name, chance.choice(ACTIONS[name][1]), chance.choice(WAITS_S)) for name in names]
    if chance.random() < 0.4:  # most rules matter only in gas
        steps.insert(0, ("methane", chance.choice([1.3, 1.6]), 1.1))
    if chance.random() < LONG_SHARE:
        long_step = chance.choice(
            [("inhibit", 28_800, 1810), ("command", "ack", 610), ("command", "silence", 310)]
        )
        steps.insert(chance.randrange(len(steps) // 2), long_step)
    return History(seed, site, steps)


def shrink(failing, still_fails):
    """Return a history that fails too, and from which no step can be left out."""
    while True:
        steps = failing.steps
        shorter = (failing._replace(steps=steps[:at] + steps[at + 1 :]) for at in reversed(range(len(steps))))
        smaller = next(filter(still_fails, shorter), None)
        if smaller is None:
            return failing
        failing = smaller
