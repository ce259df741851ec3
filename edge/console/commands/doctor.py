"""Checks of the whole gateway. Each finding names its cure."""

import grp
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from edge.config.acceptance import poor_text
from edge.config.advice import output_advice
from edge.config.gateway import Config, read_config
from edge.config.marks import MARK, marked_lines
from edge.config.model import load_forecaster, load_grader
from edge.console.display import clock_text, link_line, power_lines
from edge.console.health import health_lines
from edge.console.session import Session
from edge.console.terminal import Cancelled
from edge.control import DeviceReport, Snapshot
from edge.errors import UserError
from edge.model.base import Model
from edge.model.summary import inference_text, is_on_numpy, short_checksum
from edge.monitor.verdict import Verdict

LEAST_FREE_MB = 20
CLOCK_SLACK_S = 120


class Finding(NamedTuple):
    mark: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def doctor(session: Session) -> None:
    """Check the daemon, config, model, ports, relays, disk and clock.

    Each line that says FAIL also says what to do.
    """
    findings = list(dict.fromkeys(_findings(session)))  # a model and a forecast may say the same
    session.terminal.show(f"{mark:<4} {subject}: {text}" for mark, subject, text in findings)
    if failed := sum(finding.mark == "FAIL" for finding in findings):
        raise UserError(f"{failed} of {len(findings)} checks failed.")


def _findings(session: Session) -> Iterator[Finding]:
    snapshot = None
    try:
        snapshot = session.ask()
        yield _daemon(snapshot.verdict)
    except UserError as error:
        yield Finding("FAIL", "daemon", str(error).replace("\n", " "))
    try:
        yield from _config(session.config_path, snapshot)
    except (UserError, OSError) as error:
        yield Finding("FAIL", "config", str(error))
    if snapshot:
        yield from _power_links_and_tests(snapshot)
        yield from map(Finding._make, health_lines(snapshot))
    yield _disk(session.folder.path)
    journal, last_event_time = _journal(session)
    yield journal
    yield _clock(last_event_time)
    yield _pin(session)


def _config(path: Path, snapshot: Snapshot | None) -> Iterator[Finding]:
    """Check the config file, and the models, devices and outputs that it names."""
    config = read_config(path)
    config.make_links()  # which checks their settings
    edited = config.edited_since(snapshot.config) if snapshot else []
    if edited:
        yield Finding("FAIL", "config", f"edits to {', '.join(edited)} are not in force. Type reload")
    else:
        yield Finding("ok", "config", str(path))
    if marks := marked_lines(path):
        yield Finding("note", "config", f"{len(marks)} lines still say {MARK}. edge-daemon check lists them")
    yield from _model(config, snapshot)
    if snapshot and snapshot.shadow:
        yield _candidate(snapshot.facts.candidate, snapshot.shadow.trouble)
    yield from _forecast(config, snapshot)
    yield from _devices(config, snapshot)
    for advice in output_advice(config):
        yield Finding("note", "outputs", advice)


def _power_links_and_tests(snapshot: Snapshot) -> Iterator[Finding]:
    for line in power_lines(snapshot):
        yield Finding("note", "power", line)
    for link in snapshot.links:
        yield Finding("FAIL" if link.trouble else "ok", "link", link_line(link))
    if due := snapshot.verdict.calibration_due:
        text = f"due for {', '.join(due)}. Type: calibrate CHANNEL GAS"
        yield Finding("FAIL" if snapshot.overdue else "note", "calibration", text)
    if due := snapshot.verdict.bump_due:
        text = f"due for {', '.join(due)}. Type: bump CHANNEL GAS"
        yield Finding("FAIL" if snapshot.bump_overdue else "note", "bump test", text)


def _daemon(verdict: Verdict) -> Finding:
    """Report the state with every fault. An alarm outranks a fault in the state, and must not hide it here."""
    faults = [why for level, why in zip(verdict.levels, verdict.reasons, strict=True) if level == "fault"]
    text = "; ".join([f"running; state {verdict.headline()}", *faults])
    return Finding("FAIL" if verdict.fault else "ok", "daemon", text)


def _forecast(config: Config, snapshot: Snapshot | None) -> Iterator[Finding]:
    try:
        if forecaster := load_forecaster(config, None):
            yield from _loaded("forecast", forecaster.model, config, snapshot)
    except UserError as error:
        yield Finding("FAIL", "forecast", f"{error}. Then type reload")


def _model(config: Config, snapshot: Snapshot | None) -> Iterator[Finding]:
    try:
        grader = load_grader(config)
    except UserError as error:
        yield Finding("FAIL", "model", f"{error}. Or use rollback, or model install")
        return
    if not grader:
        yield Finding("ok", "model", "none; no class is given")
    elif snapshot and grader.model.checksum != snapshot.model_checksum:
        yield Finding("FAIL", "model", "the file is sound, and the daemon is not using it. Type reload")
    else:
        yield from _loaded("model", grader.model, config, snapshot)


def _candidate(checksum: str | None, trouble: str) -> Finding:
    if trouble:
        return Finding("note", "candidate", f"{trouble}. Send another, or type: model shadow off")
    return Finding("ok", "candidate", f"{checksum} runs in shadow. Type model to see how it compares")


def _loaded(subject: str, model: Model, config: Config, snapshot: Snapshot | None) -> Iterator[Finding]:
    if poor := poor_text(model, config):
        yield Finding("note", subject, f"{short_checksum(model)}. {poor}")
    else:
        yield Finding("ok", subject, short_checksum(model))
    # A daemon may have started from another install than this one.
    inference = snapshot.inference if snapshot else {inference_text(model): is_on_numpy(model)}
    for text, is_slow in inference.items():
        yield Finding("note" if is_slow else "ok", "inference", text)


def _devices(config: Config, snapshot: Snapshot | None) -> Iterator[Finding]:
    reports = {report.name: report for report in snapshot.devices} if snapshot else {}
    for name, device in config.devices.items():
        if snapshot and name in reports:
            yield _running_device(reports[name], config, snapshot.verdict)
        elif file := device.device_file():
            yield _device_file(name, Path(file))
        else:
            yield Finding(
                "note", name, f"{device.location()} is on the network, and only the daemon tries it"
            )


def _running_device(report: DeviceReport, config: Config, verdict: Verdict) -> Finding:
    if report.trouble:
        return Finding("FAIL", report.name, report.trouble)
    faults = [
        f"{name} is {channel.quality}"
        for name, channel in verdict.channels.items()
        if channel.fault and name in config.channels_of(report.name)
    ]
    if faults:
        cure = "Check the sensor, its power and its wiring; see why"
        return Finding("FAIL", report.name, f"{', '.join(faults)}. {cure}")
    return Finding("ok", report.name, f"{report.frames} frames from {report.location}")


def _device_file(name: str, file: Path) -> Finding:
    """Check the port or bus of a device that no daemon is reading."""
    if not file.exists():
        return Finding("FAIL", name, f"{file} is absent. Check the cable and the name, or enable the bus")
    if not os.access(file, os.R_OK | os.W_OK):
        group = grp.getgrgid(file.stat().st_gid).gr_name
        return Finding("FAIL", name, f"this user may not open {file}. Add the user to the group {group}")
    return Finding("ok", name, f"{file} can be opened")


def _disk(folder: Path) -> Finding:
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        return Finding(
            "FAIL", "disk", f"{folder} cannot be written. Check that it exists, its owner and the mount"
        )
    free_mb = shutil.disk_usage(folder).free / 1e6
    if free_mb < LEAST_FREE_MB:
        return Finding(
            "FAIL", "disk", f"only {free_mb:.0f} MB are free. Remove other files, or lower journal_mb"
        )
    return Finding("ok", "disk", f"{free_mb:,.0f} MB free")


def _journal(session: Session) -> tuple[Finding, float]:
    """Check the journal. Also return the time of its last event, or 0 if that is unknown."""
    last_time = 0.0
    try:
        with session.journal() as (journal, _):
            chain = journal.chain()
            last_time = max((event.time for event in journal.events(after=chain.last_seq - 1)), default=0.0)
            cure = "Keep a copy of the file, then move it away; the daemon starts a new one"
            if not journal.is_sound():
                finding = Finding("FAIL", "journal", f"the file is damaged. {cure}")
            elif broken := journal.first_break():
                finding = Finding("FAIL", "journal", f"event {broken} was changed or removed. {cure}")
            else:
                text = (
                    f"{chain.last_seq} events, chain whole; {chain.dropped_events} events and "
                    f"{chain.dropped_seconds / 3600:.0f} h of readings dropped for room"
                )
                finding = Finding("ok", "journal", text)
    except Cancelled:
        raise
    except UserError as error:
        finding = Finding("FAIL", "journal", str(error))
    return finding, last_time


def _clock(last_event_time: float) -> Finding:
    """Check that the clock is not behind the last event, or this program's installation."""
    earliest = max(last_event_time, Path(__file__).stat().st_mtime)
    now = time.time()
    shown = f"{clock_text(now)} UTC"
    if now < earliest - CLOCK_SLACK_S:
        cure = "Set it with timedatectl; alarms do not depend on it"
        return Finding("FAIL", "clock", f"{shown} is in the past. {cure}")
    return Finding("ok", "clock", f"{shown}; compare it with your watch")


def _pin(session: Session) -> Finding:
    try:
        names = session.pin_guard.names()
    except UserError as error:
        return Finding("FAIL", "PIN", str(error))
    if not names:
        return Finding("note", "PIN", "none, so the serial port can only look. Run: edge-console pin")
    return Finding("ok", "PIN", "set")
