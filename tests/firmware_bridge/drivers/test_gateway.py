"""The `gateway` driver against the server's own registers, and against servers that make no sense."""

import math
import socket
import threading
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import msgspec
import pytest

from edge.daemon.binding import ChannelBinder
from edge.monitor.verdict import ChannelVerdict
from edge.surface.link import Site
from edge.surface.scada.records import Records
from edge.surface.scada.registers import UNDECIDED
from firmware_bridge.device import Attachment, DeviceFault, Measurement, SensorsNamed
from firmware_bridge.drivers import gateway
from firmware_bridge.drivers.gateway import Gateway
from firmware_bridge.protocols.gateway_map import DIRECTORY, RECORDS, to_bytes
from firmware_bridge.readings import Quality, Source, SuspectReading
from firmware_bridge.relays import Relays
from firmware_bridge.simulated.tcp_line import served
from tests.firmware_bridge.rig import talking

METHANE = Source("ch4", "ch4", "%vol", None)
SITE = Site("return-1", Path(), Path(), False, (), ())


def channel(value=0.7, quality=Quality.GOOD, age_s=0.5, **more):
    return ChannelVerdict(value, "", quality, age_s, 0, False, **more)


def attached(wanted, **keys):
    device = msgspec.convert({"driver": "gateway", "host": "127.0.0.1", "period_s": 0.01} | keys, Gateway)
    return Attachment(device, Relays(), binders={source.name: ChannelBinder(source) for source in wanted})


def heard(
    channels, wanted=(METHANE,), count=1, verdict_age_s=0.0, spoil=lambda address, words: words, **keys
):
    """Return the driver's first messages from a gateway with these channels, by source."""
    records = Records(replace(SITE, sources=tuple(channels)))
    verdict = msgspec.structs.replace(UNDECIDED, channels={key.name: each for key, each in channels.items()})

    def reply(_, function, address, size):
        words = records.registers(verdict, verdict_age_s)[address - RECORDS :]
        words = spoil(
            address, (records.directory[address - DIRECTORY :] if address >= DIRECTORY else words)[:size]
        )
        return bytes([function, 2 * len(words)]) + to_bytes(words) if words else bytes([function | 0x80, 2])

    attachment = attached(wanted, **keys)
    with served(reply, 5) as master:
        messages = filter(None, attachment.device.talk(master, [attachment]))
        return list(islice((each for each in messages if not isinstance(each, SensorsNamed)), count))


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (channel(), 0.7),
        (channel(2.6, Quality.INHIBITED), Quality.INHIBITED),
        (channel(2.6, Quality.INHIBITED, fault=True), Quality.SENSOR_FAULT),
        (channel(None, Quality.OVER_RANGE, doubted=4.99), Quality.OVER_RANGE),
        (channel(None, Quality.WARMING, doubted=2.6), SuspectReading(Quality.WARMING, 2.6)),
        (channel(None, Quality.MISSING, age_s=None), Quality.MISSING),
        (channel(None), Quality.INVALID),
        *[(channel(None, quality), quality) for quality in list(Quality)[1:]],
    ],
)
def test_a_reading_keeps_its_quality(theirs, ours):
    assert heard({METHANE: theirs})[0].frame == {"ch4": ours}


def test_a_hung_monitors_reading_is_stale():
    assert heard({METHANE: channel()}, verdict_age_s=3.1)[0].frame == {"ch4": Quality.STALE}


def test_each_of_many_channels_keeps_its_own_value_and_age():
    channels = {
        Source(f"瓦斯{n}", "ch4", "%vol", None): channel(n / 100, age_s=10.0 * n) for n in range(1024)
    }
    wanted = [source for n, source in enumerate(channels) if n in (0, 5, 11, 12, 500, 1023)]
    messages = heard(channels, wanted[::-1], len(wanted), verdict_age_s=1.0)
    for source, message in zip(wanted, messages, strict=True):
        assert message.frame == {source.name: channels[source].value}
        assert 1 < message.age_s - channels[source].age_s < 7


@pytest.mark.parametrize(
    ("theirs", "value", "ours", "converted"),
    [
        (METHANE._replace(unit="ppm"), 15_000.0, METHANE, 1.5),
        (METHANE._replace(unit="%LEL", lel=4.4), 25.0, METHANE._replace(unit="%LEL", lel=5.0), 22.0),
    ],
)
def test_units_are_converted(theirs, value, ours, converted):
    assert heard({theirs: channel(value)}, [ours])[0].frame == {"ch4": converted}


@pytest.mark.parametrize(
    ("theirs", "words"),
    [
        ([METHANE._replace(unit="V")], "its ch4 is in 'V', and not in '%vol'"),
        ([METHANE._replace(quantity="co", unit="ppm")], "measures co"),
        ([METHANE._replace(name="roof")], "one of: roof"),
        ([METHANE, METHANE._replace(name="CH4")], "no single sensor"),
    ],
)
def test_a_channel_that_does_not_fit_is_refused_by_name_and_the_others_go_on(theirs, words):
    fan = Source("fan", "", "switch", None)
    fault, measurement = heard(dict.fromkeys([*theirs, fan], channel(1.0)), [METHANE, fan], 2)
    assert fault.fields == ["ch4"] and words in fault.trouble
    assert measurement.frame == {"fan": 1.0}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"name": "return-2"}, "is return-1, and not return-2"),
        ({"spoil": lambda address, words: []}, "the same release"),
        ({"spoil": lambda address, words: [0] * len(words)}, "does not list its channels"),
        (
            {"spoil": lambda address, words: words if address >= DIRECTORY else [0, *words[1:]]},
            "have changed",
        ),
        ({"spoil": lambda address, words: words if address >= DIRECTORY else words[:-1]}, "no usable answer"),
    ],
)
def test_the_wrong_server_is_a_fault(keys, words):
    _, fault = heard({METHANE: channel()}, count=2, **keys)
    assert words in fault.trouble


def test_a_damaged_directory_never_gives_a_number(monkeypatch):
    monkeypatch.setattr(gateway, "LOOK_AGAIN_S", 0)
    random = Random(0)

    def spoil(address, words):
        if address > DIRECTORY:
            words[random.randrange(len(words))] ^= 1 << random.randrange(16)
        return words

    assert not any(
        isinstance(each, Measurement) for each in heard({METHANE: channel()}, count=60, spoil=spoil)
    )


@pytest.mark.parametrize("age_s", [-1.0, math.inf, None])
def test_a_good_reading_needs_an_age(age_s):
    assert heard({METHANE: channel(age_s=age_s)})[0].frame == {"ch4": Quality.INVALID}


def test_noise_from_a_server_is_only_ever_a_fault():
    random = Random(0)

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    start = connection.recv(12)[: random.choice([0, 4, 8])]
                    connection.sendall(start + random.randbytes(random.randrange(40)))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        attachment = attached([METHANE], host=f"127.0.0.1:{listener.getsockname()[1]}")
        with closing(talking(attachment)) as messages:
            _, *rest = islice(filter(None, messages), 50)
        listener.shutdown(socket.SHUT_RDWR)
    assert all(isinstance(each, DeviceFault) for each in rest)


@pytest.mark.parametrize(
    "host", ["", "tcp://far:502", "far:0", "far:70000", "far:502/1", "::1", "a b", "a..b"]
)
def test_a_wrong_host_is_refused(host):
    with pytest.raises(msgspec.ValidationError, match="`host` cannot be"):
        attached([], host=host)
