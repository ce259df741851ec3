"""Commands that show what the daemon sees now."""

import time
from contextlib import suppress

from edge.config.gateway import read_config
from edge.config.limit_table import limit_lines
from edge.console.client import DaemonDown
from edge.console.display import link_line, power_lines, reason_lines, show_answer
from edge.console.session import Session
from edge.control import Request
from edge.monitor.verdict import ChannelVerdict
from edge.text import amount, columns

WATCH_PERIOD_S = 1.0


def status(session: Session) -> None:
    snapshot = session.ask()
    verdict, minutes = snapshot.verdict, int(snapshot.uptime_s // 60)
    good = sum(channel.quality in ("good", "not_computable") for channel in verdict.channels.values())
    reasons = reason_lines(verdict)
    health = (
        f"{good} of {len(verdict.channels)} channels good, {snapshot.latency.overruns} latency overruns, "
        f"up {minutes // 1440} d {minutes // 60 % 24} h {minutes % 60} min"
    )
    due = [f"Calibration is due: {', '.join(verdict.calibration_due)}"] if verdict.calibration_due else []
    forecast = verdict.forecast
    ahead = (
        [f"Forecast: {forecast.channel} up to {forecast.value:.3g} within {forecast.horizon_s:g} s"]
        if forecast
        else []
    )
    more = [f"and {len(reasons) - 3} more; type why"] if reasons[3:] else []
    show_answer(
        session,
        snapshot,
        [*reasons[:3], *more, *power_lines(snapshot), *ahead, health, *map(link_line, snapshot.links), *due],
    )


def why(session: Session) -> None:
    snapshot = session.ask()
    reasons = reason_lines(snapshot.verdict) or ["Every reading is good and within its limits."]
    show_answer(session, snapshot, [*reasons, *power_lines(snapshot)])


def sensors(session: Session) -> None:
    snapshot = session.ask()
    channels = [["channel", "value", "unit", "quality", "age", "errors", "raises"]]
    for name, channel in snapshot.verdict.channels.items():
        age = "-" if channel.age_s is None else f"{channel.age_s:.1f} s"
        raised = " ".join(level for level in ("alarm", "fault", "warning") if getattr(channel, level))
        channels.append(
            [name, _value(channel), channel.unit, channel.quality, age, str(channel.errors), raised]
        )
    devices = [["device", "driver", "frames", "bad", "lost", "link errors", "reboots"]]
    for d in snapshot.devices:
        devices.append(
            [d.name, d.driver, *map(str, (d.frames, d.bad_frames, d.lost_frames, d.link_errors, d.reboots))]
        )
    troubles = [f"{device.name}: {device.trouble}" for device in snapshot.devices if device.trouble]
    show_answer(session, snapshot, [*columns(channels), "", *columns(devices), *troubles])


def model(session: Session) -> None:
    snapshot = session.ask()
    show_answer(session, snapshot, snapshot.model)


def latency(session: Session) -> None:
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
    with suppress(KeyboardInterrupt):
        while True:
            try:
                verdict = session.ask().verdict
                channels = verdict.channels.items()
                values = (f"{name}={_value(c) if c.quality == 'good' else c.quality}" for name, c in channels)
                session.terminal.show([" ".join([verdict.headline() + ":", *values])])
            except DaemonDown as error:
                session.terminal.show(str(error).splitlines()[:1])
            if not session.interactive:
                time.sleep(WATCH_PERIOD_S)
            elif session.terminal.key_pressed(WATCH_PERIOD_S):
                return


def _value(channel: ChannelVerdict) -> str:
    return "-" if channel.value is None else amount(channel.value, "")


def limits(session: Session) -> None:
    try:
        snapshot = session.ask(Request("limits"))
    except DaemonDown:
        lines = limit_lines(read_config(session.config_path).channels.values())
        session.terminal.show(["The daemon does not answer, so these are from the config file.", *lines])
    else:
        show_answer(session, snapshot, snapshot.lines)
