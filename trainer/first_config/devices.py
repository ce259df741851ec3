"""Placing a draft's sensors on devices, which stand in for the real ones."""

from edge.model.base import Model
from trainer.first_config.channels import Sensor
from trainer.first_config.entry import Entry
from trainer.first_config.logs import SurveyedLog
from trainer.first_config.timing import USUAL_STALE_S, pace_text, stale_for_log, stale_for_period

MOST_ON_A_LINE = 64  # so that one line of text holds them all
SAME_PACE = 1.5  # sensors share a device if their `stale_s` differ by less than this factor


def place_on_devices(sensors: list[Sensor], log: SurveyedLog | None, model: Model | None) -> dict[str, Entry]:
    """Return a device for each pace of sampling, and name its device in each sensor's entry."""
    timings = {sensor.name: _timing(sensor, log, model) for sensor in sensors}
    devices: dict[str, Entry] = {}
    name, count = "", 0
    for sensor in sorted(sensors, key=lambda each: -timings[each.name].keys["stale_s"]):
        timing = timings[sensor.name]
        has_same_pace = name and devices[name].keys["stale_s"] <= SAME_PACE * timing.keys["stale_s"]
        if not has_same_pace or count == MOST_ON_A_LINE:
            name = f"node_{len(devices) + 1}" if devices else "node"
            count = 0
            devices[name] = timing
        sensor.entry.keys = {"device": name} | sensor.entry.keys
        count += 1
    return devices


def _timing(sensor: Sensor, log: SurveyedLog | None, model: Model | None) -> Entry:
    """Return a device's `stale_s`, as this sensor needs it."""
    shorter = "shorten it if the device sends more often, so that a dead one shows sooner"
    if sensor.survey and sensor.survey.steps and log and not log.is_journal:
        stale_s = stale_for_log(sensor.survey)
        marks = [shorter] if stale_s > USUAL_STALE_S else []
        return Entry({"stale_s": stale_s}, [pace_text(sensor.survey, stale_s)], marks)
    if model and model.card.forecast:
        period_s = model.card.forecast.period_s
        note = f"The forecast's log had a sample every {period_s:g} s."
        return Entry({"stale_s": stale_for_period(period_s)}, [note], [shorter])
    # A journal has a row for each verdict, and not for each sample.
    return Entry(
        {"stale_s": USUAL_STALE_S}, marks=["2.5 times the time between the device's readings, or more"]
    )
