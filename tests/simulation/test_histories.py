"""A share of the hunt. `make trials` runs a hundred times as many histories, and puts every old fault back."""

import pytest

from tests.simulation import old_faults
from tests.simulation.histories import History, Site, history
from tests.simulation.hunt import broken_rule, first_failure

HISTORIES = 200
AT_ONCE = 25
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
        [("methane", 5.0, 2.3), ("methane", 4.5, 2.3), ("power-cut", None, 1.1)],
        [("methane", 5.0, 3.5), ("methane", -0.5, 3.5), ("command", "ack", 3.5), ("methane", 2.6, 3.5)],
    ],
    ids=[
        "renamed in a test",
        "heartbeat after a cut cable",
        "stall",
        "relay that left",
        "long inhibit",
        "long hush",
        "peak after over-range",
        "gas after a hush with no reading",
    ],
)
def test_a_rare_history(steps):
    assert broken_rule(History(0, SITE, steps)) is None


@pytest.mark.parametrize("period_s", [0.503, 0.797])
def test_one_lost_frame_at_any_moment_of_a_heartbeat_cuts_no_power(period_s):
    """At 1.3 % a fault of the heartbeat would cut it. The command brings a verdict out of turn."""
    for tenths in range(10):
        steps = [("methane", 1.3, 2 + tenths / 10), ("lose", ["request"], 1.1), ("command", "silence", 4)]
        assert broken_rule(History(0, SITE._replace(period_s=period_s), steps)) is None


def test_the_fault_of_a_late_edge_ends_once_edges_are_in_time():
    for seed in range(10):  # the pause holds up a read-back, and after it the threads wake in any order
        steps = [("methane", 0.3, 0.558), ("pause", 1.6, 4)]
        assert broken_rule(History(seed, SITE, steps)) is None


def test_a_failure_is_shrunk_and_replays_from_its_seed():
    with old_faults.ack_restores_power():
        seed = next(seed for seed in range(HISTORIES) if broken_rule(history(seed)))
        report = first_failure([seed])
        assert report == first_failure([seed])
    assert "rule 8" in report and 1 <= report.count(", then ") <= 4


@pytest.mark.parametrize("fault", old_faults.FAULTS)
def test_each_old_fault_can_still_be_put_back(fault):
    with fault() as put_back:  # it fails if the code that it replaces has gone
        assert put_back is not None
