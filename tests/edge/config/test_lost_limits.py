"""No limit is lost to a name, an override or a bad reading, and no impossible air is good."""

import math
import random

import pytest

from edge.config.loaded import load_strictly
from edge.daemon.check import check_lines
from edge.errors import UserError
from edge.monitor.inputs import Inhibit, Offline, Readings
from edge.monitor.monitor import Monitor
from firmware_bridge.readings import Quality
from tests.monitors import ack, plan_for
from tests.support import write_config

FACE, RETURN = 'limits = "cn"\nplace = "face"', 'limits = "cn"\nplace = "return"'
US_FACE, US_RETURN = FACE.replace("cn", "us"), RETURN.replace("cn", "us")
GAS, PPM = 'unit = "%vol", range = [0, 5]', 'unit = "ppm", range = [0, 500]'
WIND, HEAT = 'unit = "m/s", range = [0, 20]', 'unit = "°C", range = [-40, 125]'


def parts(name, keys, top=FACE, **more):
    return {"top": top, "rest": f'[channels]\n"{name}" = {{ device = "node", {keys} }}', **more}


def hear(monitor, now, value, name="ch4", sender=""):
    return monitor.step(now, Readings({name: value}, sender=sender))


@pytest.mark.parametrize(
    ("name", "keys", "value"),
    [
        ("wind_speed_return", WIND, 0),
        ("return_air_speed", WIND, 0),
        ("anemometer2", WIND, 0),
        ("v", f'{WIND}, field = "wind"', 0),
        ("temperature_2", HEAT, 55),
        ("FaceTemp", HEAT, 55),
        ("ch4_return", GAS, 1),
        ("ch4_intake", GAS, 0.5),
        ("CH4Roof", GAS, 1),
        ("ch4roof", GAS, 1),
        ("methane2", GAS, 1),
        ("回风甲烷", f'{GAS}, field = "m"', 1),
        ("roof", f'{GAS}, field = "ch4"', 1),
        ("ch4_roof", f'{GAS}, limits = {{ warning = ">= 0.8" }}', 1),
        ("co_belt", PPM, 10),
        ("head", 'unit = "ppm CO", range = [0, 500]', 24),
        ("head", 'unit = "% methane", range = [0, 5]', 1),
        ("head_no", 'unit = "%CH4", range = [0, 5]', 1),
        ("ch4", 'unit = "%LEL CH4", lel = 5.0, range = [0, 100]', 20),
    ],
)
def test_a_longer_name_keeps_its_quantitys_limits(tmp_path, name, keys, value):
    verdict = hear(Monitor(plan_for(tmp_path, **parts(name, keys))), 0, value, name)
    assert verdict.state == "alarm"


@pytest.mark.parametrize(
    ("top", "name", "keys", "message"),
    [
        (FACE, "motor_temperature", HEAT, "needs a limit"),
        (FACE, "ch4_temp", HEAT, "needs a limit"),
        (FACE, "t1", 'unit = "K", range = [0, 400]', "needs a limit"),
        (FACE, "fan", 'unit = "km/h", range = [0, 90]', "needs a limit"),
        (FACE, "head", 'unit = "mg/m3 CO", range = [0, 500]', "needs a limit"),
        (FACE, "head", 'unit = "体积%", range = [0, 5]', "needs a limit.*'体积%' is read as %vol"),
        (
            FACE,
            "head",
            'unit = "%CH4", range = [0, 5], limits = { alarm = 2 }',
            "looser.*read as %vol of ch4",
        ),
        (FACE, "ch4", 'unit = "%UEG", range = [0, 100]', "needs its basis.*'%UEG' is read as %LEL"),
        (FACE, "co", 'unit = "%CH4", range = [0, 5]', "'%CH4' is for ch4, and not for co;"),
        (FACE, "co_2", 'unit = "%CH4", range = [0, 5]', "'%CH4' is for ch4, and not for co;"),
        (FACE, "head", 'unit = "%CH4", range = [0, 5], field = "o2"', "'%CH4' is for ch4, and not for o2;"),
        (FACE, "gas1", 'unit = "percent", range = [0, 5]', "needs a limit"),
        (FACE, "ch4_roof", f'{GAS}, quantity = "methan"', "did you mean 'methane'"),
        (FACE, "co", 'unit = "mg/m3", range = [0, 500], limits = { alarm = 300 }', "may be looser"),
        (FACE, "wind", 'unit = "km/h", range = [0, 90], limits = { alarm = 0.1 }', "may be looser"),
        (
            FACE,
            "回风瓦斯",
            f'{GAS}, field = "m", limits = {{ cutoff = 1.5 }}',
            "looser.*cuts the power at >= 1 ",
        ),
        (FACE, "co_2", PPM, "needs a limit"),
        (FACE, "h2", PPM, "needs a limit"),
        (US_FACE, "temperature_2", HEAT, "needs a limit"),
        (FACE, "ch4", f'{GAS}, quantity = "co2"', "its name says ch4"),
        (RETURN, "ch4", f'{GAS}, limits = {{ alarm = ">= 3.5" }}', "looser.*sounds at >= 1 %vol.*waiver"),
        (RETURN, "ch4", f'{GAS}, limits = {{ alarm = "> 1" }}, waiver = " "', "looser"),
        (RETURN, "ch4", f"{GAS}, limits = {{ alarm = 0.8, cutoff = 1.2 }}", "looser.*cuts the power"),
        (FACE, "ch4_2", f"{GAS}, limits = {{ alarm = 1.5 }}", "looser"),
        (FACE, "ch4_return", f"{GAS}, limits = {{ cutoff = 1.5 }}", "looser.*cuts the power at >= 1 %vol"),
        (FACE, "o2", 'unit = "%", range = [0, 25], limits = { alarm = 17 }', "looser"),
        (FACE, "wind", f'{WIND}, limits = {{ alarm = "> 9" }}', "looser"),
        (FACE, "co", f"{PPM}, limits = {{ cutoff = 400 }}", "looser"),
        (US_RETURN, "ch4", f"{GAS}, limits = {{ warning = 1.2 }}", "looser"),
        (US_FACE, "co", f"{PPM}, ambient = 200", "above 50 ppm.*waiver"),
        (US_FACE, "ch4", 'unit = "%LEL", lel = 2.1, range = [0, 100]', "loosens every limit"),
    ],
)
def test_a_channel_that_would_lose_a_limit_is_refused_by_name(tmp_path, top, name, keys, message):
    with pytest.raises(UserError, match=f"channels.{name}: .*{message}"):
        plan_for(tmp_path, **parts(name, keys, top))


@pytest.mark.parametrize(
    ("top", "keys", "limits"),
    [
        (FACE, "limits = { alarm = 0.8 }", ["alarm >= 0.8"]),
        (FACE, "limits = { warning = 1.0 }", ["alarm >= 1", "cutoff >= 1.5"]),
        (FACE, "limits = { cutoff = 1.2 }", ["alarm >= 1", "cutoff >= 1.2"]),
        (US_FACE, 'limits = { cutoff = 2.0 }, waiver = "plan 7"', ["alarm >= 1", "cutoff >= 2"]),
        (RETURN, 'limits = { alarm = 3.5 }, waiver = "plan 7"', ["alarm >= 3.5"]),
    ],
)
def test_own_limits_take_the_place_of_the_presets(tmp_path, top, keys, limits):
    [channel] = plan_for(tmp_path, **parts("ch4", f"{GAS}, {keys}", top)).channels
    assert [f"{limit.level} {limit.text('')}" for limit in channel.limits] == limits


def test_a_longer_place_in_a_name_is_not_its_last_word_too(tmp_path):
    [channel] = plan_for(tmp_path, **parts("ch4_return_corner", GAS)).channels
    assert [(limit.level, limit.value) for limit in channel.limits] == [("alarm", 1), ("cutoff", 1.5)]


def test_check_and_the_journal_show_a_waiver(tmp_path):
    config = write_config(tmp_path, **parts("ch4", f'{GAS}, limits = {{ cutoff = 2.0 }}, waiver = "plan 7"'))
    lines = [" ".join(line.split()) for line in check_lines(config)]
    levels = [
        "ch4 alarm >= 1 %vol",
        "ch4 cutoff >= 2 %vol",
        "ch4 restore < 1 %vol",
        "ch4 has a waiver: plan 7",
    ]
    assert all(any(line.startswith(level) for line in lines) for level in levels)
    [event] = load_strictly(config).events(None)
    assert "plan 7" in event.text and event.data.waivers == {"ch4": "plan 7"}


def test_an_anemometer_that_starts_above_still_air_alarms_at_its_bottom(tmp_path):
    monitor = Monitor(plan_for(tmp_path, **parts("wind", 'unit = "m/s", range = [0.3, 15]', US_RETURN)))
    assert [hear(monitor, 0, speed, "wind").alarm for speed in (0.45, 0.3, 0)] == [False, True, True]


@pytest.mark.parametrize(
    ("name", "keys", "reading", "quality", "alarms"),
    [
        ("wind", WIND, -1.5, "under_range", True),
        ("wind", WIND, Quality.UNDER_RANGE, "under_range", True),
        ("wind", WIND, Quality.OVER_RANGE, "over_range", True),
        ("o2", 'unit = "%", range = [15, 25]', 12, "under_range", True),
        ("gas1", 'unit = "%", range = [0, 5], limits = { alarm = ">= 1.5" }', 6, "over_range", True),
        ("temperature", 'unit = "°C", range = [-20, 60]', 80, "over_range", True),
        ("temperature", HEAT, 85, "implausible", True),
        ("temperature", HEAT, -39, "implausible", False),
        ("temperature", 'unit = "°F", range = [-40, 250]', -38, "implausible", False),
        ("o2", 'unit = "%", range = [0, 100]', 90, "implausible", False),
        ("o2", 'unit = "ppm", range = [0, 1e6]', 300_000, "implausible", False),
        ("wind", 'unit = "m/s", range = [0, 60]', 55, "implausible", True),
        ("ch4", 'unit = "%", range = [-5, 5]', -3, "implausible", False),
        ("ch4", f"{GAS}, drift = 3", -2.5, "implausible", False),
        ("ch4", 'unit = "%", range = [0, 1000]', 655.34, "implausible", True),
        ("rh", 'unit = "%RH", range = [0, 100]', 0, "implausible", False),
        ("temperature", f"{HEAT}, plausible = [5, 45]", 0, "implausible", False),
    ],
)
def test_a_bad_number_is_a_fault_and_still_raises_the_limit_that_it_breaks(
    tmp_path, name, keys, reading, quality, alarms
):
    monitor = Monitor(plan_for(tmp_path, **parts(name, keys)))
    verdict = hear(monitor, 0, reading, name)
    channel = verdict.channels[name]
    assert (channel.quality, channel.value, verdict.fault, verdict.sounding) == (quality, None, True, alarms)
    monitor = Monitor(plan_for(tmp_path, **parts(name, keys)))
    assert not monitor.step(0, Inhibit(name, 9), Readings({name: reading})).alarm


@pytest.mark.parametrize(
    "keys", ['limits = { alarm = 90 }, waiver = "goaf"', 'limits = "none", plausible = [0, 120]']
)
def test_a_channel_that_is_not_roadway_air_can_say_so(tmp_path, keys):
    monitor = Monitor(plan_for(tmp_path, **parts("temperature", f"{HEAT}, {keys}")))
    assert hear(monitor, 0, 80, "temperature").channels["temperature"].value == 80


def test_on_the_dangerous_side_of_a_limit_every_number_alarms(tmp_path):
    monitor_plan, chance = plan_for(tmp_path), random.Random(1)
    for channel in monitor_plan.channels:
        for limit in (limit for limit in channel.limits if limit.raises == "alarm"):
            for _ in range(30):
                value = limit.value + math.copysign(10 ** chance.uniform(-3, 6), limit.order[1])
                assert hear(Monitor(monitor_plan), 0, value, channel.name).sounding, (channel.name, value)


def warm_head(folder):
    monitor = Monitor(plan_for(folder, **parts("ch4", GAS, device="warmup_s = 4")))
    assert [hear(monitor, now, value).state for now, value in ((0, 5), (4, 0.3))] == ["fault", "ok"]
    return monitor


@pytest.mark.parametrize("silence", [(), (Offline(["ch4"], "no reply", lost_power=False),)])
def test_after_a_silence_a_warming_head_raises_and_does_not_clear(tmp_path, silence):
    monitor = warm_head(tmp_path)
    monitor.step(9.5, *silence)
    verdict = hear(monitor, 10, 1.8)
    assert verdict.sounding and verdict.fault and verdict.channels["ch4"].quality == "warming"
    assert [hear(monitor, now, 0.3).alarm for now in (11, 13, 14)] == [True, True, False]
    assert "over its range" in hear(monitor, 20, 5).line()
    assert hear(monitor, 24, 0.3).alarm and ack(monitor, 24)


def test_a_head_that_lost_its_power_raises_nothing_while_it_warms(tmp_path):
    monitor = warm_head(tmp_path)
    monitor.step(5, Offline(["ch4"], "unplugged"))
    assert [hear(monitor, now, 5).state for now in (6, 9, 10)] == ["fault", "fault", "alarm"]


def test_one_senders_clean_air_never_clears_anothers_alarm(tmp_path):
    plan = plan_for(tmp_path, **parts("ch4", GAS))
    monitor = Monitor(plan)
    hear(monitor, 0, 1.8, sender="id=face")
    for each in (monitor, Monitor(plan, monitor.memory())):
        verdicts = [hear(each, now, 0.3, sender="id=intake") for now in range(1, 20)]
        assert all(verdict.alarm and verdict.fault for verdict in verdicts) and not ack(each, 20)
        assert "id=face, then id=intake" in verdicts[-1].line()


def test_gas_from_a_second_sender_alarms_and_waits_for_a_person(tmp_path):
    plan = plan_for(tmp_path, **parts("ch4", GAS))
    monitor = Monitor(plan)
    assert hear(monitor, 0, 0.3, sender="id=intake").state == "ok"
    assert hear(Monitor(plan, monitor.memory()), 0, 0.3, sender="id=spare").state == "ok"
    assert hear(monitor, 1, 1.8, sender="id=face").sounding
    verdicts = [hear(monitor, now, 0.3, sender="id=intake") for now in (2, 6, 7, 8)]
    assert [(verdict.alarm, verdict.fault) for verdict in verdicts] == [(True, True)] * 2 + [
        (True, False)
    ] * 2
    assert ack(monitor, 8) and monitor.step(8).state == "ok"


def test_a_restart_with_looser_limits_clears_no_alarm(tmp_path):
    monitor = Monitor(plan_for(tmp_path, **parts("ch4", GAS)))
    hear(monitor, 0, 1.8)
    looser = plan_for(
        tmp_path, **parts("ch4", f'{GAS}, limits = {{ alarm = 3, cutoff = 4 }}, waiver = "plan 7"')
    )
    monitor = Monitor(looser, monitor.memory())
    assert hear(monitor, 0, 1.8).alarm and hear(monitor, 9, 1.8).alarm and ack(monitor, 9)
