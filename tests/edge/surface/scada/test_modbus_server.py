"""The Modbus TCP server: its map alone, then the real daemon read by mbpoll."""

import itertools
import math
import random
import re
import signal
import socket
import struct
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from edge.errors import UserError
from edge.monitor.verdict import ChannelVerdict, Verdict
from edge.surface.link import HUNG_AFTER_S, Site
from edge.surface.scada.link import ModbusLink, ModbusServerSettings
from edge.surface.scada.registers import QUALITY_CODES, input_registers, layout_code
from edge.surface.scada.server import WAITING_PLACES
from firmware_bridge.readings import Quality
from tests.support import CHANNELS, PATIENCE_S, feed, program, run, write_config

HOST = "127.0.0.1"
SITE = Site(None, Path(), Path(), False, (("ch4", "%vol"),), ("low", "high"))
MANUAL = Path(__file__).parents[4] / "docs" / "scada.md"


def verdict(state="ok", value=0.25, quality=Quality.GOOD, seq=7):
    flags = {level: state == level for level in ("warning", "fault", "alarm")}
    channels = {"ch4": ChannelVerdict(value, "%vol", quality, 0.5, 0, False, **flags)}
    rest = {"sounding": False, "reasons": [], "levels": [], "outputs": {}, "simulated": False}
    return Verdict(seq=seq, state=state, label="high", model_status="ok", channels=channels, **flags, **rest)


def channel(registers, index=0):
    """Value, quality, flags and age."""
    return struct.unpack(">fHHf", struct.pack(">6H", *registers[10 + 6 * index :][:6]))


def eventually(test):
    deadline = time.monotonic() + PATIENCE_S
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def request(body=b"\x04\x00\x00\x00\x10"):
    return struct.pack(">HHHB", 0xBEEF, 0, len(body) + 1, 1) + body


def reply(client):
    transaction, _, length, _ = struct.unpack(">HHHB", exactly(client, 7))
    assert transaction == 0xBEEF
    return exactly(client, length - 1)


def exactly(client, size):
    with client.makefile("rb", buffering=0) as stream:
        return b"".join(stream.read(1) for _ in range(size))


def read(client):
    client.sendall(request())
    return struct.unpack(">16H", reply(client)[2:])


def dropped(client):
    with suppress(ConnectionError):
        return client.recv(1) == b""
    return True


def mbpoll(port, *options, write=()):
    command = [program("mbpoll"), "-1", "-0", "-o", "10", "-p", port, *options, HOST, *write]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE_S)


def polled(port, count=46):
    return [
        int(word, 16) for word in re.findall(r"0x\w{4}", mbpoll(port, "-t3:hex", "-r0", "-c", count).stdout)
    ]


def config(folder, port, **options):
    return write_config(folder, rest=f'{CHANNELS}[modbus_server]\nlisten = "{HOST}:{port}"', **options)


@pytest.fixture
def port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def connect(port):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(socket.create_connection((HOST, port), PATIENCE_S))


@pytest.fixture
def start_link(port):
    """A link with no daemon, so that the test plays the deciding loop."""
    with ExitStack() as stack:

        def start(host=HOST, site=SITE, **keys):
            link = ModbusLink(ModbusServerSettings(listen=f"{host}:{port}", **keys), site)
            link.start()
            stack.callback(link.stop)
            eventually(lambda: link.report().state.startswith("listening"))
            return link

        yield start


def test_simulated_air_stays_on_this_host_unless_it_is_allowed_out(start_link, port, connect):
    simulated, elsewhere = replace(SITE, simulated=True), ("127.0.0.2", port)
    link = start_link("0.0.0.0", simulated)
    assert read(connect())[6] == 1 and "allow_simulated" in link.report().state
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(elsewhere)
    link.stop()
    start_link("0.0.0.0", simulated, allow_simulated=True)
    with socket.create_connection(elsewhere, PATIENCE_S) as client:
        assert read(client)[6] == 1


def test_by_default_a_slow_reader_keeps_its_place_and_a_silent_client_does_not(
    start_link, connect, monkeypatch
):
    start_link()
    reader = connect()
    before = read(reader)[:9]
    later = SimpleNamespace(monotonic=lambda: time.monotonic() + next(hours) * 3600)
    hours = itertools.count(1)
    monkeypatch.setattr("edge.surface.scada.server.time", later)
    assert dropped(connect())
    assert read(reader)[:9] == before


def test_every_quality_has_its_fixed_and_documented_code():
    documented = re.findall(r"^\| (\d+) \| `(\w+)` \|$", MANUAL.read_text("utf-8"), re.MULTILINE)
    assert {name: int(code) for code, name in documented} == {q.value: QUALITY_CODES[q] for q in Quality}
    assert sorted(QUALITY_CODES.values()) == list(range(1, len(Quality) + 1))


@pytest.mark.parametrize(
    ("state", "header", "flags"),
    [
        ("ok", [1, 7, 0, 0, 0], 0),
        ("warning", [2, 7, 1, 0, 0], 1),
        ("fault", [3, 7, 0, 1, 0], 2),
        ("alarm", [4, 7, 0, 0, 1], 4),
    ],
)
def test_the_map(state, header, flags):
    registers = input_registers(SITE, verdict(state, seq=0x10007), 1)
    assert registers[:10] == [*header, 2, 0, 1, layout_code(SITE), 0]
    assert channel(registers) == (0.25, 1, flags, 1.5)


def test_the_layout_code_follows_channels_units_and_labels():
    changes = [
        {},
        {"channels": (("co", "%vol"),)},
        {"channels": (("ch4", "ppm"),)},
        {"labels": ("high", "low")},
    ]
    assert len({layout_code(replace(SITE, **change)) for change in changes}) == 4


@pytest.mark.parametrize(
    ("value", "quality"),
    [*((0.0, q) for q in Quality if q != "good"), *((v, Quality.GOOD) for v in (None, math.nan, 1e300))],
)
def test_a_bad_value_is_nan_and_never_good(value, quality):
    shown, code, _, _ = channel(input_registers(SITE, verdict(value=value, quality=quality), 0))
    assert math.isnan(shown) and code > 1


@pytest.mark.parametrize(
    ("state", "header", "flags"),
    [("ok", [3, 7, 0, 1, 0, 0], 2), ("warning", [3, 7, 1, 1, 0, 0], 3), ("alarm", [4, 7, 0, 1, 1, 0], 6)],
)
def test_a_hang_adds_a_fault_and_clears_nothing(state, header, flags):
    registers = input_registers(SITE, verdict(state), HUNG_AFTER_S + 1)
    assert registers[:6] == header
    assert math.isnan(channel(registers)[0]) and channel(registers)[1:3] == (5, flags)


@pytest.mark.parametrize(
    "keys",
    [
        *(
            {"listen": text}
            for text in ("5020", ":5020", HOST, f"{HOST}:0", f"{HOST}:70000", "plc:502", "::1:502")
        ),
        {"max_clients": 0},
        {"idle_s": math.nan},
    ],
)
def test_a_mistake_names_its_key(keys):
    with pytest.raises(UserError, match=next(iter(keys))):
        ModbusLink(ModbusServerSettings(**{"listen": "[::1]:5020"} | keys), SITE)


def test_nothing_is_ok_before_the_first_verdict_or_after_the_last(start_link, port, connect):
    link = start_link()
    registers = polled(port, 16)
    assert registers[:6] == [3, 0, 0, 1, 0, 0]
    assert math.isnan(channel(registers)[0]) and channel(registers)[1:3] == (2, 2)
    client = connect()
    eventually(lambda: link.offer(verdict()) or read(client)[0] == 1)
    eventually(lambda: read(client)[0] == 3)
    registers = polled(port, 16)
    assert registers[:2] == [3, 7] and math.isnan(channel(registers)[0])


def test_a_request_sees_one_verdict(start_link, connect):
    link, client = start_link(), connect()

    class Overtaken(dict):
        def get(self, *arguments):
            link.offer(verdict("alarm", 2.0, seq=8))
            return super().get(*arguments)

    first = verdict("fault")
    first = msgspec.structs.replace(first, channels=Overtaken(first.channels))
    link.offer(first)
    seen = [(registers[:2], channel(registers)[0]) for registers in (read(client), read(client))]
    assert seen == [((3, 7), 0.25), ((4, 8), 2.0)]


def test_only_a_sound_read_is_served(start_link, connect):
    start_link()
    client = connect()
    refusals = {bytes([function, 0, 0, 0, 1]): 1 for function in range(256) if function != 4}
    refusals |= {b"\x04": 3, b"\x04\0\0\0\0": 3, b"\x04\0\0\0\x7e": 3, b"\x04\0\x0f\0\x02": 2}
    client.sendall(b"".join(map(request, refusals)))
    for body, code in refusals.items():
        assert reply(client) == bytes([body[0] | 0x80, code])
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in request():
        client.sendall(bytes([byte]))
        time.sleep(0.01)
    assert reply(client)[:4] == b"\x04\x20\x00\x03"


def test_idle_clients_are_dropped_and_a_polling_one_is_not(start_link, connect):
    link = start_link(idle_s=1)
    plc, silent, halfway, once = connect(), connect(), connect(), connect()
    halfway.sendall(request()[:7])
    read(once)
    read(plc)  # a reply comes before its client is counted, so the next read must not be its first
    eventually(lambda: read(plc) and link.report().state.endswith(" 1 reading"))
    assert all(map(dropped, (silent, halfway, once))) and read(plc)


def test_when_full_the_longest_silent_reader_makes_room(start_link, connect):
    start_link(max_clients=2)
    plc, dead, new = connect(), connect(), connect()
    for client in (plc, dead, plc, new):
        read(client)
    assert dropped(dead) and read(plc) and read(new)


def test_a_client_that_never_reads_is_dropped(start_link, port, connect, monkeypatch):
    monkeypatch.setattr("edge.surface.scada.server.REST_S", 0)
    start_link()
    deaf = connect()
    with pytest.raises(ConnectionError):
        while True:
            deaf.sendall(request() * 1000)
    assert polled(port, 1) == [3]


def test_a_master_follows_the_daemon_and_cannot_write(tmp_path, cable, start_daemon, port, gas_model):
    daemon = start_daemon(config(tmp_path, port, model=gas_model, device="stale_s = 60"))
    eventually(lambda: polled(port)[:1] == [3])
    label = feed(daemon, cable, "ok")["class"]
    registers = polled(port)
    assert [registers[0], *registers[2:8]] == [1, 0, 0, 0, int(label), 0, 6]
    assert polled(port)[9] == 4  # the gases, which were never calibrated
    assert re.search(r"\[10\]:\s+0.25\n", mbpoll(port, "-t3:float", "-B", "-r10").stdout)
    eventually(lambda: polled(port)[1] > registers[1])  # with no frame

    feed(daemon, cable, lambda v: v["alarm"] and v["fault"], ch4=2.5, co="nan")
    for table, values in (("-t4", [1]), ("-t4", [1, 1]), ("-t0", [1]), ("-t0", [1, 1])):
        assert "Illegal function" in mbpoll(port, table, "-r0", write=values).stderr
    for unit in (0, 255):
        assert re.search(r"\[0\]:\s+4\n", mbpoll(port, "-t3", "-r0", "-a", unit).stdout)
    for unit in (2, 247):
        assert "Target device failed" in mbpoll(port, "-t3", "-a", unit).stderr
    registers = polled(port)
    assert (registers[0], *registers[3:5]) == (4, 1, 1)
    assert channel(registers)[:2] == (2.5, 1) and channel(registers)[2] & 4
    assert math.isnan(channel(registers, 1)[0]) and channel(registers, 1)[1:3] == (3, 2)

    printed = run("edge-daemon", "check", daemon.config).stdout
    assert re.search(r"co +ppm +16-17 +18 +19 +20-21", printed) and '5 "5"' in printed
    assert re.search(rf"layout +{registers[8]},", printed)


def test_idle_and_junk_clients_lock_nobody_out_and_leave_no_log(tmp_path, cable, start_daemon, port, connect):
    daemon = start_daemon(config(tmp_path, port, device="stale_s = 60"))
    feed(daemon, cable, "ok")
    eventually(lambda: polled(port)[:1] == [1] and "OK" in daemon.log.read_text())
    plc, log, chance = connect(), daemon.log.read_text(), random.Random(0)
    read(plc)
    idle = [connect() for _ in range(100)]
    assert all(map(dropped, idle[:-WAITING_PLACES]))
    assert polled(port)[0] == 1
    for _ in range(40):
        junk = connect()
        junk.sendall(request(chance.randbytes(chance.randint(1, 253))))
        assert reply(junk)[0] & 0x80
        junk.sendall(chance.randbytes(300))
        assert dropped(junk)
    assert read(plc)[0] == polled(port)[0] == 1
    assert daemon.log.read_text() == log


def test_a_port_in_use_is_trouble_until_it_is_free(tmp_path, cable, start_daemon, port):
    with socket.create_server((HOST, port)):
        daemon = start_daemon(config(tmp_path, port, device="stale_s = 60"))
        feed(daemon, cable, "ok")
        eventually(lambda: "Address already in use" in " ".join(daemon.console("status").stdout.split()))
    eventually(lambda: polled(port)[:1] == [1])
    assert "not listening" not in daemon.console("status").stdout


def test_simulated_devices_are_marked_and_a_reload_moves_the_map(tmp_path, start_daemon, port):
    daemon = start_daemon(config(tmp_path, port), "--simulate")
    eventually(lambda: polled(port, 8)[6:] == [1, 6])
    daemon.config.write_text(re.sub(r"\nh2s = .*", "", daemon.config.read_text("utf-8")), "utf-8")
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: polled(port, 8)[6:] == [1, 5])


def test_without_the_extra_the_daemon_monitors_and_names_the_cure(
    tmp_path, cable, start_daemon, port, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pymodbus'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    daemon = start_daemon(config(tmp_path, port))
    feed(daemon, cable, "ok")
    assert run("edge-daemon", "check", daemon.config).stdout.count("pip install '.[scada]'") == 1
    eventually(lambda: "'.[scada]'" in daemon.console("status").stdout)
    assert "Traceback" not in daemon.log.read_text()
