"""Commands that ask the daemon."""

import time
from contextlib import suppress

from edge.console.client import DaemonDown
from edge.console.session import Session
from edge.control import LinkReport, Request, Snapshot
from edge.durations import parse_duration
from edge.monitor.verdict import ChannelVerdict, Verdict
from edge.text import amount, columns

WATCH_PERIOD_S = 1.0


def status(session: Session) -> None:
    snapshot = session.ask()
    verdict, minutes = snapshot.verdict, int(snapshot.uptime_s // 60)
    good = sum(channel.quality in ("good", "not_computable") for channel in verdict.channels.values())
    reasons = _reasons(verdict)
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
    answer(
        session,
        snapshot,
        [*reasons[:3], *more, *power_lines(snapshot), *ahead, health, *map(link_line, snapshot.links), *due],
    )


def why(session: Session) -> None:
    snapshot = session.ask()
    reasons = _reasons(snapshot.verdict) or ["Every reading is good and within its limits."]
    answer(session, snapshot, [*reasons, *power_lines(snapshot)])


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
    answer(session, snapshot, [*columns(channels), "", *columns(devices), *troubles])


def model(session: Session) -> None:
    snapshot = session.ask()
    answer(session, snapshot, snapshot.model)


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
    answer(session, snapshot, lines)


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


def ack(session: Session) -> None:
    _released(session, session.ask(Request("ack")), "Nothing was released.")


def reset(session: Session) -> None:
    _released(session, session.ask(Request("reset")), "Nothing is locked or latched.")


def silence(session: Session) -> None:
    snapshot = session.ask(Request("silence"))
    if snapshot.verdict.alarm:
        done = "Silenced for 5 minutes, unless the gas gets markedly worse. Nothing is cleared."
    else:
        done = "There is no alarm to silence."
    answer(session, snapshot, [done, *_reasons(snapshot.verdict)])


def _released(session: Session, snapshot: Snapshot, nothing: str) -> None:
    remaining = ["Still in force:", *_reasons(snapshot.verdict)] if snapshot.verdict.reasons else []
    answer(session, snapshot, [*(snapshot.lines or [nothing]), *remaining, *power_lines(snapshot)])


def inhibit(session: Session, channel: str, length: str = "15m") -> None:
    seconds = 0 if length.lower() == "off" else parse_duration(length, "min")
    snapshot = session.ask(Request("inhibit", name=channel, seconds=seconds))
    answer(session, snapshot, _reasons(snapshot.verdict))


def reload(session: Session) -> None:
    answer(session, session.ask(Request("reload")), ["Reloaded."])


def answer(session: Session, snapshot: Snapshot, lines: list[str]) -> None:
    """Each opens with the state, which also shows any inhibit, and whether the devices are simulated."""
    session.terminal.show([f"State: {snapshot.verdict.headline()}", *lines])


def power_lines(snapshot: Snapshot) -> list[str]:
    return [f"{name} is to stay off {waits}." for name, waits in snapshot.power_off.items()]


def link_line(link: LinkReport) -> str:
    return f"{link.name}: {link.state}, backlog {link.backlog}{link.trouble and '; '}{link.trouble}"


def _reasons(verdict: Verdict) -> list[str]:
    return [f"{level:<8} {reason}" for level, reason in zip(verdict.levels, verdict.reasons, strict=True)]


def _value(channel: ChannelVerdict) -> str:
    return "-" if channel.value is None else amount(channel.value, "")
