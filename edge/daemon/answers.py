"""Carrying out a console's request, and making its reply. All of this runs in the deciding loop's thread."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from edge.config.limit_table import limit_lines
from edge.config.loaded import LoadedConfig
from edge.control import READ_ONLY_COMMANDS, RELOADING_COMMANDS, Request, Snapshot
from edge.daemon.loop import DecidingLoop
from edge.errors import UserError
from edge.monitor.causes import Alert
from edge.monitor.events import Event
from edge.monitor.inputs import Acknowledge, Inhibit, Input, RelayTest, Reset, Silence
from edge.monitor.power.trips import is_lock
from edge.monitor.verdict import Verdict
from edge.text import Table

Lines = Sequence[str | Table]


@dataclass
class PendingRequest:
    """A request on its way to the deciding loop, with a place for the reply."""

    request: Request
    expires: float  # after that it is never carried out, since its sender is told that it failed
    new_config: LoadedConfig | str  # for a command that reloads; a string says why there is none
    answered: threading.Event
    reply: Snapshot | None = None


def answer(loop: DecidingLoop, pending: PendingRequest) -> None:
    """Carry out the request unless it has expired, and wake its sender. A change that is refused is recorded."""
    request = pending.request
    is_change = request.command not in READ_ONLY_COMMANDS
    if time.monotonic() <= pending.expires:
        try:
            verdict, lines = _carry_out(loop, pending)
            pending.reply = _snapshot(loop, verdict, lines)
            if request.command == "readings":
                pending.reply.readings = _reading_texts(loop, verdict)
        except UserError as error:
            if is_change:
                loop.add_event(_refusal_event(request, error))
            pending.reply = _snapshot(loop, loop.decide(), [], refusal=str(error))
    elif is_change:
        text = f"{request.summary()} was not carried out, since the daemon did not answer in time"
        loop.add_event(Event("refused", text, by=request.by))
    pending.answered.set()


def _refusal_event(request: Request, error: UserError) -> Event:
    if request.command == "reload":
        return Event("setting", str(error), by=request.by)
    return Event("refused", f"{request.summary()}: {error}", by=request.by).with_note(request.note)


def _carry_out(loop: DecidingLoop, pending: PendingRequest) -> tuple[Verdict, Lines]:
    """Return the verdict after the request, and the lines to show to its sender."""
    request = pending.request
    if request.command in RELOADING_COMMANDS:
        return _reload(loop, request, pending.new_config), []
    lines: Lines = []
    if request.command == "raw":
        lines = loop.devices.raw_lines(request.name)
    elif request.command == "limits":
        lines = limit_lines(loop.loaded.config.channels.values())
    elif request.command == "update":
        loop.facts.update = request.update
    before = [saved.alert for saved in loop.monitor.memory().alerts]
    verdict = loop.decide(*_inputs_of(request), flush=request.command == "flush")
    if request.command in ("ack", "reset"):
        lines = [_ended_line(alert) for alert in before if alert.cause not in verdict.causes]
    return verdict, lines


def _inputs_of(request: Request) -> list[Input | Event]:
    match request.command:
        case "ack":
            return [Acknowledge(request.by, request.note)]
        case "silence":
            return [Silence(request.by)]
        case "reset":
            return [Reset(request.by, request.note)]
        case "inhibit":
            return [Inhibit(request.name, request.seconds, request.by, request.note)]
        case "test":
            return [RelayTest(request.name, request.seconds, request.by)]
        case "note":
            return [Event("setting", request.text, by=request.by)]
        case "record" if request.event:
            return [structs.replace(request.event, by=request.by)]
        case "refusal":
            return [Event("refused", request.text, by=request.by)]
        case "update" if update := request.update:
            return [Event("refused" if update.refusal else "setting", update.sentence(), by=request.by)]
    return []


def _ended_line(alert: Alert) -> str:
    return f"Unlocked: {alert.cause.name}" if is_lock(alert) else f"Ended: {alert.reason}"


def _reload(loop: DecidingLoop, request: Request, new_config: LoadedConfig | str) -> Verdict:
    if isinstance(new_config, str):
        refusal = f"{request.command} refused, and the old config goes on: {new_config}"
        loop.publisher.log(refusal)
        raise UserError(refusal)
    if request.bump:
        loop.loaded = new_config  # only its bump tests are new
        channel = new_config.config.channels.get(request.name)
        event = request.bump.event(request.name, request.by, channel).with_note(request.note)
        return loop.decide(event, new_config.plan(), flush=True)
    if request.command == "shadow":  # the monitor is not told, so nothing in it can change
        events = new_config.events(loop.loaded, request.by)
        loop.apply_candidate(new_config)
        return loop.decide(*events, flush=True)
    events = new_config.events(loop.loaded, request.by) or [Event("setting", "reloaded", by=request.by)]
    loop.apply_config(new_config)
    loop.publisher.log("reloaded")
    return loop.decide(*events, new_config.plan(), flush=True)


def _reading_texts(loop: DecidingLoop, verdict: Verdict) -> dict[str, str]:
    return {
        name: loop.monitor.channel(name).text(shown.value, with_unit=False)
        for name, shown in verdict.channels.items()
        if shown.value is not None
    }


def _snapshot(loop: DecidingLoop, verdict: Verdict, lines: Lines, refusal: str = "") -> Snapshot:
    loaded, due = loop.loaded, loop.due()
    return Snapshot(
        verdict=loop.monitor.with_confidence(verdict),
        uptime_s=loop.now,
        devices=loop.devices.reports(),
        latency=loop.latency.report(),
        links=loop.publisher.links.reports(),
        dropped_lines=loop.publisher.dropped_lines,
        config=loaded.config.digests,
        model=loaded.model_lines,
        model_checksum=loaded.grader.model.checksum if loaded.grader else "",
        overdue=[name for name, is_late in due.calibrations.items() if is_late],
        corrections={name: (origin.zero, origin.gain) for name, origin in loop.monitor.origins().items()},
        power_off=loop.monitor.power_off(),
        lines=list(lines),
        refusal=refusal,
        inference=loaded.inference(),
        shadow=loop.shadow.report(),
        bump_overdue=[name for name, is_late in due.bumps.items() if is_late],
        facts=loop.facts,
    )
