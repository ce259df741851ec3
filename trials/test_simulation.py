"""The long hunt through simulated histories, on the code of this checkout."""

import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.simulation.histories import history
from tests.simulation.hunt import broken_rule, first_failure
from tests.simulation.old_faults import FAULTS

HISTORIES = 20_000
AT_ONCE = 100


def test_no_rule_is_broken():
    shares = [range(first, first + AT_ONCE) for first in range(0, HISTORIES, AT_ONCE)]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        failures = [failure for failure in pool.map(first_failure, shares) if failure]
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_an_old_fault_is_found(fault):
    with fault():
        seed = next((seed for seed in range(HISTORIES) if broken_rule(history(seed))), None)
        assert seed is not None
        print(f"\n{first_failure([seed])}")
    assert broken_rule(history(seed)) is None
