"""The loop looks at the gateway's own health after a frame's outputs. No fault may be missed for that."""

import time
from types import SimpleNamespace

import pytest

from edge.config.loaded import load_config
from edge.daemon.lines import FrameArrived
from edge.daemon.loop import DecidingLoop
from edge.daemon.storage.storage import Storage
from tests.simulation.world import StandInPublisher
from tests.support import SAFE, write_config


@pytest.fixture
def worker():
    return SimpleNamespace(name="writer", trouble=lambda: "")


@pytest.fixture
def states_after(tmp_path, worker):
    """A loop with no threads. Give it a frame, and get the state of each verdict that follows."""
    loaded = load_config(write_config(tmp_path), simulate=False)
    verdicts = []
    storage = Storage(loaded.config, simulate=False)
    loop = DecidingLoop(loaded, storage, StandInPublisher(verdicts.append), simulate=False, workers=[worker])
    loop.decide()

    def states_after(readings):
        verdicts.clear()
        loop._handle(FrameArrived(SimpleNamespace(is_current=True), time.monotonic(), readings))
        return [verdict.state for verdict in verdicts]

    return states_after


def test_a_stopped_worker_is_a_fault_though_frames_leave_no_time_for_a_tick(worker, states_after):
    assert states_after(SAFE) == states_after(SAFE) == ["ok"]
    worker.trouble = lambda: "it has stopped"
    assert states_after(SAFE) == ["ok", "fault"]
    assert states_after(SAFE) == ["fault"]
    worker.trouble = lambda: ""
    assert states_after(SAFE) == ["ok"]


def test_no_frame_ends_a_fault_on_old_news(worker, states_after):
    worker.trouble = lambda: "it has stopped"
    assert states_after(SAFE) == ["fault"]
