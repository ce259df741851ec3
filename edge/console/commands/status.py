"""Commands that show what the daemon sees now."""

import time
from contextlib import suppress

from edge.client import DaemonDown
from edge.console.display import clock_text, link_line, power_lines, reason_lines, show_answer
from edge.console.session import Session
from edge.control import Request, Snapshot
from edge.digits import reading_text
from edge.monitor.verdict import Verdict
from firmware_bridge.readings import SWITCH

WATCH_PERIOD_S = 1.0
STATUS_REASONS = 3  # `why` shows them all


def status(session: Session) -> None:
    """Show the state, its main reasons, and any test that is due."""
    snapshot = session.ask()
    verdict = snapshot.verdict
    reasons = reason_lines(verdict)
    lines = reasons[:STATUS_REASONS]
    if len(reasons) > STATUS_REASONS:
        lines.append(f"and {len(reasons) - STATUS_REASONS} more; type why")
    lines += power_lines(snapshot)
    if forecast := verdict.forecast:
        highest = reading_text(forecast.value, None, snapshot.facts.limits.get(forecast.channel, ()))
        lines.append(f"Forecast: {forecast.channel} up to {highest} within {forecast.horizon_s:g} s")
    lines.append(_health_line(snapshot))
    lines += map(link_line, snapshot.links)
    if verdict.calibration_due:
        lines.append(f"Calibration is due: {', '.join(verdict.calibration_due)}")
    if verdict.bump_due:
        lines.append(f"Bump test is due: {', '.join(verdict.bump_due)}")
    show_answer(session, snapshot, lines)


def _health_line(snapshot: Snapshot) -> str:
    channels = snapshot.verdict.channels.values()
    good = sum(channel.quality in ("good", "not_computable") for channel in channels)
    hours, minutes = divmod(int(snapshot.uptime_s // 60), 60)
    days, hours = divmod(hours, 24)
    return (
        f"{good} of {len(channels)} channels good, {snapshot.latency.overruns} latency overruns, "
        f"up {days} d {hours} h {minutes} min"
    )


def why(session: Session) -> None:
    """Show everything that sets the state, and what the power waits for.

    The last line says how sure the model is of its class.
    """
    snapshot = session.ask()
    reasons = reason_lines(snapshot.verdict) or ["Every reading is good and within its limits."]
    show_answer(session, snapshot, [*reasons, *power_lines(snapshot), *_confidence_lines(snapshot.verdict)])


def _confidence_lines(verdict: Verdict) -> list[str]:
    if verdict.confidence is None:
        return []
    return [
        f"The model's confidence in class {verdict.label} is {verdict.confidence:.1%}. "
        "That is an estimate, and it changes no state."
    ]


def sensors(session: Session) -> None:
    """Show each channel's reading and quality, and each device's errors.

    If the rows have numbers, you may type a number in place of a name.
    """
    snapshot = session.ask(Request("readings"))
    channels = [["channel", "value", "unit", "quality", "age", "errors", "raises"]]
    for name, channel in snapshot.verdict.channels.items():
        age = "-" if channel.age_s is None else f"{channel.age_s:.1f} s"
        raised = " ".join(level for level in ("alarm", "fault", "warning") if getattr(channel, level))
        channels.append(
            [name, _value(snapshot, name), channel.unit, channel.quality, age, str(channel.errors), raised]
        )
    devices = [["device", "driver", "frames", "bad", "lost", "link errors", "reboots"]]
    for device in snapshot.devices:
        counts = (device.frames, device.bad_frames, device.lost_frames, device.link_errors, device.reboots)
        devices.append([device.name, device.driver, *map(str, counts)])
    troubles = [f"{device.name}: {device.trouble}" for device in snapshot.devices if device.trouble]
    channels = session.numbered("channel", snapshot, channels)
    devices = session.numbered("device", snapshot, devices)
    show_answer(session, snapshot, [channels, "", devices, *troubles])


def model(session: Session) -> None:
    """Describe the model in use, and how any candidate has done."""
    snapshot = session.ask()
    show_answer(session, snapshot, [*snapshot.model, *_shadow_lines(snapshot)])


def _shadow_lines(snapshot: Snapshot) -> list[str]:
    report = snapshot.shadow
    if not report:
        return []
    if not snapshot.facts.candidate:
        return ["", report.trouble, "Send it again, or type: model shadow off"]
    heading = report.trouble or "It runs in shadow, and moves nothing."
    lines = ["", f"Candidate {snapshot.facts.candidate}: {heading}", *report.tally.sentences()]
    for alarm in report.tally.latest_alarms:
        whose = "with the live model" if alarm.shared else "alone"
        lines.append(f"  {clock_text(alarm.time)} UTC, {whose}: {alarm.reason}")
    return lines


def latency(session: Session) -> None:
    """Show the time from a sensor's frame to the verdict on it."""
    snapshot = session.ask()
    report = snapshot.latency
    lines = [
        f"budget {report.budget_ms:g} ms: {report.overruns} overruns in {report.frames} frames",
        f"recent frames: median {report.median_ms:.2f} ms, p99 {report.p99_ms:.2f} ms",
        f"worst since start: {report.worst_ms:.2f} ms",
        f"frames that came too fast, and only the limits saw: {report.skipped}",
        f"output lines dropped for a slow reader: {snapshot.dropped_lines}",
    ]
    show_answer(session, snapshot, lines)


def watch(session: Session) -> None:
    """Show the readings every second, until you press a key."""
    with suppress(KeyboardInterrupt):
        while True:
            try:
                line = _readings_line(session.ask(Request("readings")))
            except DaemonDown as error:
                line = error.problem
            session.terminal.show([line])
            if not session.interactive:
                time.sleep(WATCH_PERIOD_S)
            elif session.terminal.key_pressed(WATCH_PERIOD_S):
                return


def _readings_line(snapshot: Snapshot) -> str:
    verdict = snapshot.verdict
    words = [f"{verdict.headline()}:"]
    for name, channel in verdict.channels.items():
        shown = _value(snapshot, name) if channel.quality == "good" else channel.quality
        words.append(f"{name}={shown}")
    return " ".join(words)


def _value(snapshot: Snapshot, name: str) -> str:
    channel = snapshot.verdict.channels[name]
    if channel.value is None:
        return "-"
    if channel.unit == SWITCH and channel.value in (0, 1):
        return "on" if channel.value else "off"
    return snapshot.readings[name]
