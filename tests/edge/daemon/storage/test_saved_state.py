import zlib

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.daemon.storage.saved_state import AlarmsFile, SavedState
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.memory import Memory, SavedAlert
from tests.monitors import ack, monitor_for, step

ALARM = SavedAlert(
    Alert(Cause(Source.SENSOR, "over_range", "甲烷"), "alarm", "over", latching=True, cuts=True)
)
OLD, NEW = SavedState(1, Memory()), SavedState(2, Memory([ALARM]))


@pytest.fixture(scope="module")
def before_and_after(tmp_path_factory):
    file = AlarmsFile(tmp_path_factory.mktemp("state") / "alarms.json")
    contents = []
    for state in (OLD, NEW):
        file.write(state, 0)
        contents.append(file.path.read_bytes())
    return file.path, *contents


@given(st.integers(0, 400), st.integers(0, 1))
def test_a_write_that_is_torn_anywhere_leaves_the_old_state_or_the_new(before_and_after, written, copy):
    path, old, new = before_and_after
    cut = copy * len(old) // 2 + written
    path.write_bytes(new[:cut] + old[cut:])
    assert AlarmsFile(path).read() in ([NEW] if copy else [OLD, NEW])


@given(st.integers(0, 300), st.integers(1, 255), st.booleans())
def test_damage_never_gives_another_state(before_and_after, at, flip, in_both):
    path, _, new = before_and_after
    data = bytearray(new)
    data[at] ^= flip
    if in_both:
        data[len(new) // 2 + at] ^= flip
    path.write_bytes(data)
    assert AlarmsFile(path).read() in ([NEW, None] if in_both else [NEW])


def test_a_state_that_outgrows_its_room_is_still_saved(tmp_path):
    file = AlarmsFile(tmp_path / "alarms.json")
    large = SavedState(2, Memory([ALARM] * 500))
    file.write(OLD, 0)
    file.write(large, 0)
    assert AlarmsFile(file.path).read() == large


@pytest.mark.parametrize(
    ("key", "level", "clears_by_itself"),
    [
        ("channel:ch4:high:alarm", "alarm", True),
        ("channel:o2:low:alarm", "alarm", True),
        ("channel:ch4:fell", "alarm", False),
        ("model:warning", "warning", True),
        ("saved_state", "fault", False),
        ("journal:incident", "fault", False),
    ],
)
def test_each_cause_of_version_1_is_kept_and_still_watched(tmp_path, gas_model, key, level, clears_by_itself):
    alerts = [{"key": key, "level": level, "reason": "why", "channels": [], "latching": not clears_by_itself}]
    stored = {"version": 1, "alerts": alerts, "crc32": zlib.crc32(msgspec.json.encode(alerts))}
    (tmp_path / "alarms.json").write_bytes(msgspec.json.encode(stored))
    monitor = monitor_for(tmp_path, AlarmsFile(tmp_path / "alarms.json").read().memory, model=gas_model)
    verdict = monitor.step(0)
    assert level in [
        level for level, why in zip(verdict.levels, verdict.reasons, strict=True) if "why" in why
    ]
    assert step(monitor, 1).state == ("ok" if clears_by_itself else level)
    assert len(ack(monitor, 1)) == (not clears_by_itself)
