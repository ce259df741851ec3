"""Checks of the whole gateway. Each finding names its cure."""

import grp
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from edge.config.gateway import Config, no_heartbeat, read_config
from edge.config.model import load_forecaster, load_grader
from edge.console.display import clock_text, link_line, power_lines
from edge.console.session import Session
from edge.control import Snapshot
from edge.errors import UserError
from edge.monitor.verdict import Verdict

LEAST_FREE_MB = 20
CLOCK_SLACK_S = 120


class Finding(NamedTuple):
    mark: str  # ok, note or FAIL
    subject: str
    text: str


def doctor(session: Session) -> None:
    findings = list(_findings(session))
    session.terminal.show(f"{mark:<4} {subject}: {text}" for mark, subject, text in findings)
    if failed := sum(finding.mark == "FAIL" for finding in findings):
        raise UserError(f"{failed} of {len(findings)} checks failed.")


def _findings(session: Session) -> Iterator[Finding]:
    snapshot = None
    try:
        snapshot = session.ask()
        yield _daemon(snapshot.verdict)
    except UserError as error:
        yield Finding("FAIL", "daemon", " ".join(str(error).splitlines()))
    try:
        config = read_config(session.config_path)
        if snapshot and (edited := config.edited_since(snapshot.config)):
            yield Finding("FAIL", "config", f"edits to {', '.join(edited)} are not in force. Type reload")
        else:
            yield Finding("ok", "config", str(session.config_path))
        yield _model(config, snapshot)
        yield from _forecast(config)
        yield from _devices(config, snapshot)
        if advice := no_heartbeat(config):
            yield Finding("note", "outputs", advice)
    except (UserError, OSError) as error:
        yield Finding("FAIL", "config", str(error))
    for line in power_lines(snapshot) if snapshot else ():
        yield Finding("note", "power", line)
    for link in snapshot.links if snapshot else ():
        yield Finding("FAIL" if link.trouble else "ok", "link", link_line(link))
    if snapshot and (due := snapshot.verdict.calibration_due):
        mark = "FAIL" if snapshot.overdue else "note"
        yield Finding(mark, "calibration", f"due for {', '.join(due)}. Type: calibrate CHANNEL GAS")
    yield _disk(session.state_dir)
    yield from _journal_and_clock(session)
    yield _pin(session)


def _pin(session: Session) -> Finding:
    if not session.folder.pin.exists():
        return Finding("note", "PIN", "none, so the serial port can only look. Run: edge-console pin")
    try:
        session.gate.check()
    except UserError as error:
        return Finding("FAIL", "PIN", str(error))
    return Finding("ok", "PIN", "set")


def _daemon(verdict: Verdict) -> Finding:
    """An alarm outranks a fault in the state, and must not hide it here."""
    faults = [why for level, why in zip(verdict.levels, verdict.reasons, strict=True) if level == "fault"]
    text = "; ".join([f"running; state {verdict.headline()}", *faults])
    return Finding("FAIL" if verdict.fault else "ok", "daemon", text)


def _forecast(config: Config) -> Iterator[Finding]:
    try:
        if forecaster := load_forecaster(config, None):
            yield Finding("ok", "forecast", forecaster.model.checksum[:16])
    except UserError as error:
        yield Finding("FAIL", "forecast", f"{error}. Then type reload")


def _model(config: Config, snapshot: Snapshot | None) -> Finding:
    try:
        grader = load_grader(config)
    except UserError as error:
        return Finding("FAIL", "model", f"{error}. Or use rollback, or model install")
    if grader and snapshot and grader.model.checksum != snapshot.model_checksum:
        return Finding("FAIL", "model", "the file is sound, and the daemon is not using it. Type reload")
    return Finding("ok", "model", grader.model.checksum[:16] if grader else "none; no class is given")


def _devices(config: Config, snapshot: Snapshot | None) -> Iterator[Finding]:
    reports = {report.name: report for report in snapshot.devices} if snapshot else {}
    for name, device in config.devices.items():
        file, report = Path(device.device_file()), reports.get(name)
        channels = snapshot.verdict.channels if snapshot else {}
        bad = [
            f"{n} is {c.quality}" for n, c in channels.items() if c.fault and n in config.channels_of(name)
        ]
        if report and report.trouble:
            yield Finding("FAIL", name, report.trouble)
        elif report and bad:
            yield Finding(
                "FAIL", name, f"{', '.join(bad)}. Check the sensor, its power and its wiring; see why"
            )
        elif report:
            yield Finding("ok", name, f"{report.frames} frames from {report.location}")
        elif not file.exists():
            yield Finding("FAIL", name, f"{file} is absent. Check the cable and the name, or enable the bus")
        elif not os.access(file, os.R_OK | os.W_OK):
            group = grp.getgrgid(file.stat().st_gid).gr_name
            yield Finding("FAIL", name, f"this user may not open {file}. Add the user to the group {group}")
        else:
            yield Finding("ok", name, f"{file} can be opened")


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


def _journal_and_clock(session: Session) -> Iterator[Finding]:
    latest = Path(__file__).stat().st_mtime  # it cannot be earlier than this program's installation
    try:
        with session.journal() as (journal, _):
            chain = journal.chain()
            latest = max([latest, *(event.time for event in journal.events(after=chain.last_seq - 1))])
            keep = "Keep a copy of the file, then move it away; the daemon starts a new one"
            if not journal.is_sound():
                yield Finding("FAIL", "journal", f"the file is damaged. {keep}")
            elif broken := journal.first_break():
                yield Finding("FAIL", "journal", f"event {broken} was changed or removed. {keep}")
            else:
                dropped = (
                    f"{chain.dropped_events} events and {chain.dropped_seconds / 3600:.0f} h of readings"
                )
                yield Finding(
                    "ok", "journal", f"{chain.last_seq} events, chain whole; {dropped} dropped for room"
                )
    except UserError as error:
        yield Finding("FAIL", "journal", str(error))
    shown = f"{clock_text(time.time())} UTC"
    if time.time() < latest - CLOCK_SLACK_S:
        yield Finding(
            "FAIL", "clock", f"{shown} is in the past. Set it with timedatectl; alarms do not depend on it"
        )
    else:
        yield Finding("ok", "clock", f"{shown}; compare it with your watch")
