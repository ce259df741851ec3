import numpy as np


def rings(count):
    """Return simulated rows, and three classes that lie in rings around the middle."""
    rows = np.random.default_rng(0).random((count, 3))
    return rows, np.digitize(np.hypot(*(rows[:, :2] - 0.5).T), [0.25, 0.45])
