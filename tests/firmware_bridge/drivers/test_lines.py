import os
import queue
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.gateway import read_config
from edge.daemon.boards import Boards
from edge.daemon.devices import Devices
from edge.errors import UserError
from edge.units import spellings
from firmware_bridge.device import Attachment
from firmware_bridge.drivers.lines import Lines, LineSplitter
from firmware_bridge.relays import Relays
from firmware_bridge.serial_port import open_port
from tests.firmware_bridge.rig import connected, talking
from tests.support import PATIENCE_S, feed, write_config

UNITS = {"co": spellings("ppm", "co"), "ch4": spellings("%vol", "ch4")}


def test_banners_are_errors_only_when_nothing_else_comes(cable):
    def heard(stale_s):
        device = Lines(driver="lines", port=str(cable.path), stale_s=stale_s)
        with closing(talking(Attachment(device, Relays(), units=UNITS))) as messages:
            next(messages)
            os.write(cable.far, b"\0\r\nHeater warming up!\r\n\r\nVersion: 2\r\nCO: 3.00 ppm\r\n")
            return next(filter(None, messages))

    assert heard(stale_s=600).frame == {"co": 3}
    assert heard(stale_s=1e-9).raw == b"Heater warming up!"


def test_the_daemon_checks_a_printed_unit_against_the_channel(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "ok", co="2 ppm")
    feed(daemon, cable, "fault", co="2 %")


def test_a_url_is_no_port():
    with pytest.raises(ValueError, match="cannot be a URL"):
        Lines(driver="lines", port="tcp://10.0.0.7:502")


def quiet_splitter():
    splitter = LineSplitter()
    splitter.feed(b"")
    return splitter


@given(st.binary(max_size=200), st.integers(0, 200))
def test_lines_do_not_depend_on_where_the_reads_fall(data, cut):
    data = b"a" + data + b"\r\nch4=1\n"
    splitter = quiet_splitter()
    in_two = splitter.feed(data[: cut + 1]) + splitter.feed(data[cut + 1 :])
    assert in_two == quiet_splitter().feed(data)
    assert in_two[-1] == b"ch4=1"


def test_a_port_that_opens_in_mid_line_drops_that_line():
    assert LineSplitter().feed(b"o2=0.04\nco2=0.04\n") == [None, b"co2=0.04"]


def test_an_endless_line_is_dropped_whole():
    splitter = quiet_splitter()
    for _ in range(10):
        assert splitter.feed(b"ch4=0," * 1000) == []
    assert splitter.feed(b"co=0\nco=1\n") == [None, b"co=1"]


def test_a_line_that_stalls_is_dropped_with_its_tail():
    splitter = quiet_splitter()
    splitter.feed(b"ch4=1,c")
    assert [line for _ in range(10) for line in splitter.feed(b"")] == [None]
    assert splitter.feed(b"o2=0.04\nch4=2\n") == [None, b"ch4=2"]


def test_reading_a_real_port_until_it_is_unplugged(cable):
    frames = connected(Lines(driver="lines", port=str(cable.path)))
    assert next(frames) is None
    os.write(cable.far, b"ch4=0.5\r\n")
    assert next(filter(None, frames)).frame == {"ch4": 0.5}
    cable.unplug()
    with pytest.raises(OSError, match="port was lost"):
        list(frames)


def test_a_second_program_is_refused_by_name(cable):
    with open_port(str(cable.path), 9600, 0), pytest.raises(OSError, match="port is in use by another"):
        next(connected(Lines(driver="lines", port=str(cable.path))))


def config(folder, face='match = { id = "face" }', intake='match = { id = "intake" }'):
    path = folder / "gateway.toml"
    path.write_text(
        f"""
        limits = "cn"
        [devices.face]\ndriver = "lines"\nport = "port"\n{face}
        [devices.intake]\ndriver = "lines"\nport = "port"\n{intake}
        [channels]
        ch4_face = {{ device = "face", field = "ch4", quantity = "ch4", unit = "%vol", range = [0, 5] }}
        ch4_intake = {{ device = "intake", field = "ch4", quantity = "ch4", unit = "%vol", range = [0, 5] }}
        """
    )
    return read_config(path)


@pytest.mark.parametrize(
    "intake",
    ["", "match = {}", 'match = { ID = "Face" }', "match = { node = 2 }", 'match = { id = "face", n = 2 }'],
)
def test_matches_that_overlap_are_refused_by_name(tmp_path, intake):
    with pytest.raises(UserError, match=r"devices\.intake.*devices\.face"):
        config(tmp_path, intake=intake)


@pytest.mark.parametrize("face", ['match = { id = "" }', "match = { id = 1.5 }", 'match = { "é" = 1 }'])
def test_a_match_that_no_line_can_have_is_refused(tmp_path, face):
    with pytest.raises(UserError, match=r"devices\.face.*match"):
        config(tmp_path, face=face)


def test_another_match_is_another_sensor(tmp_path):
    def signature(name):
        return config(tmp_path, face=f"match = {{ id = {name} }}").channels["ch4_face"].signature

    assert signature("2") == signature('"02"') != signature("3")


def test_two_devices_share_a_port_and_raw_says_why_a_line_was_not_taken(tmp_path, cable):
    events = queue.SimpleQueue()
    devices = Devices(events.put, Boards([]), simulate=False)
    devices.follow(config(tmp_path))
    try:
        deadline = time.monotonic() + PATIENCE_S
        while events.empty() and time.monotonic() < deadline:  # until the port is open
            os.write(cable.far, b"\nid=face,ch4=0.5\n")
            time.sleep(0.05)
        os.write(cable.far, b'{"id":"face","ch4":1.8}\n[face] Zero CH4=0.02\n{"id":"intake","ch4":0.1}\n')
        found = []
        while {"ch4_intake": 0.1} not in found:
            found.append(getattr(events.get(timeout=PATIENCE_S), "readings", None))
        assert found[-2:] == [{"ch4_face": 1.8}, {"ch4_intake": 0.1}]
        shown = devices.raw_lines("face")
        assert "  -> not taken: ch4 is marked 'zero'" in shown
        assert "  -> not taken: it is from id=intake" in shown
    finally:
        devices.stop(0)
