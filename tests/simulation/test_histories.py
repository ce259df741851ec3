"""A share of the hunt. `make trials` runs a hundred times as many histories, and puts every old fault back."""

import pytest

from tests.simulation import old_faults
from tests.simulation.histories import History, Site, history
from tests.simulation.hunt import broken_rule, first_failure

HISTORIES, AT_ONCE = 200, 25
SITE = Site(hold_s=2, manual=False, heartbeat=True, limits="cn", echo=False, service=True, period_s=0.503)


@pytest.mark.parametrize("first", range(0, HISTORIES, AT_ONCE))
def test_no_rule_is_broken(first):
    failure = first_failure(range(first, first + AT_ONCE))
    assert not failure, failure


@pytest.mark.parametrize(
    "steps",
    [
        [("command", "test", 1), ("reload", "name", 4)],
        [("board", "cut", 0.6), ("methane", 4.5, 2.3), ("kill", None, 8)],
        [("methane", 1.3, 1), ("pause", 4, 2), ("lose", ["request"], 8)],
        [
            ("reload", "lamp", 0.1),
            ("methane", 1.2, 1),
            ("board", "cut", 8),
            ("reload", "lamp", 1),
            ("power-cut", None, 2),
        ],
        [("inhibit", 28_800, 1810)],
        [("methane", 1.6, 1), ("command", "ack", 610)],
    ],
    ids=[
        "renamed in a test",
        "heartbeat after a cut cable",
        "stall",
        "relay that left",
        "long inhibit",
        "long hush",
    ],
)
def test_a_rare_history(steps):
    assert broken_rule(History(0, SITE, steps)) is None


def test_a_failure_is_shrunk_and_replays_from_its_seed():
    with old_faults.ack_restores_power():
        seed = next(seed for seed in range(HISTORIES) if broken_rule(history(seed)))
        report = first_failure([seed])
        assert report == first_failure([seed])
    assert "rule 8" in report and 1 <= report.count(", then ") <= 4
