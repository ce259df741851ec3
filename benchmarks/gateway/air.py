"""Simulated air. It is noisy, since a constant would compress to nothing and flatter every cache."""

import random

from tests.support import SAFE

NOISE = 0.005


def samples(count, around=SAFE):
    """Return `count` sets of readings near `around`, the same on every run."""
    gauss = random.Random(0).gauss
    return [{name: round(value * gauss(1, NOISE), 3) for name, value in around.items()} for _ in range(count)]


def line(sample):
    """Return a set of readings as the `lines` driver takes it."""
    return ",".join(f"{name}={value}" for name, value in sample.items()).encode() + b"\n"
