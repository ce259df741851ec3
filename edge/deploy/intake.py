"""Accepting a model from a console or the broker. With [updates], only a signed one is installed.

`python -m edge.deploy.intake CONFIG [--retained]` takes one message of the broker's on standard input, and prints its
report as JSON, or null if it was taken before. The daemon runs that, and so loads no cryptography itself.
"""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from edge.client import DaemonDown, ask, carry_out
from edge.config.gateway import Config, read_config
from edge.control import Request
from edge.deploy.install import install, install_locked, locked
from edge.errors import UserError
from edge.limited import BadFile, read_limited
from edge.model.loading import MAX_MODEL_BYTES, decode_model, read_model_bytes
from edge.model.summary import short_checksum
from edge.state import StateFolder
from edge.surface.updates.child import BY, RETAINED, TIME_LIMIT_S, TRY_AGAIN
from edge.surface.updates.settings import UpdateSettings
from edge.update_report import MAX_REASON_LENGTH, Stage, UpdateReport
from edge.updates.serials import load_taken, save_taken
from edge.updates.signed_file import MAX_WRAPPING_BYTES, SUFFIX, Terms, file_id, is_signed, verify

MAX_FILE_BYTES = MAX_MODEL_BYTES + MAX_WRAPPING_BYTES
LOAD_TRIES = 5
NO_UPDATES = (
    "it is a signed model, and the config has no [updates]; name the key's .pub file there, and reload"
)


class Outcome(NamedTuple):
    """A report, and the lines to show if the model was taken."""

    report: UpdateReport
    lines: list[str]


def takes_only_signed(config_path: Path) -> bool:
    """Tell whether the config has [updates], and so refuses a model that is not signed."""
    return "updates" in read_config(config_path).links


def take_file(config_path: Path, file: Path, stage: Stage, by: str) -> list[str]:
    """Install a model from a file on the gateway, and return the lines to show. A refusal raises UserError."""
    if not takes_only_signed(config_path):
        return take_at_console(config_path, read_model_bytes(file), stage, by)
    try:
        data = read_limited(file, MAX_FILE_BYTES)
    except FileNotFoundError:
        raise UserError(
            "there is no file of that name; check the path, or make it with edge-train sign"
        ) from None
    except BadFile as error:
        raise refused_at_console(config_path, f"{error.problem}; check the path", by) from None
    if not is_signed(data):
        signed = file.name + SUFFIX
        why = f"it is not signed, and this gateway takes only signed models; give {signed}, from edge-train sign"
        raise refused_at_console(config_path, why, by)
    return take_at_console(config_path, data, stage, by)


def take_at_console(config_path: Path, data: bytes, stage: Stage, by: str) -> list[str]:
    """Install what a person offers, and return the lines to show. A refusal raises UserError.

    A signed model goes live only if both `stage` and its own terms say so.
    """
    if not takes_only_signed(config_path):
        if is_signed(data):
            raise UserError(NO_UPDATES)
        return install(config_path, data, stage, by)
    with locked(config_path) as (config, folder):
        report, lines = _take(config, data, stage, by)
    _tell_daemon(folder.path, report, by)
    if report.refusal:
        raise UserError(report.refusal)
    return [
        f"The signature is good, and its serial is {report.serial}.",
        *lines,
        *filter(None, [report.note]),
    ]


def refused_at_console(config_path: Path, why: str, by: str) -> UserError:
    """Return the error for a file that was not even read. With [updates], it is journalled."""
    config = read_config(config_path)
    if "updates" in config.links:
        _tell_daemon(config.state_dir, UpdateReport(refusal=why), by)
    return UserError(why)


def take_from_broker(config_path: Path, data: bytes, *, retained: bool) -> UpdateReport | None:
    """Install a message of the broker's, and return its report, or None if it is a retained one that was taken."""
    with locked(config_path) as (config, folder):
        with suppress(UserError):  # `_take` reports it
            if retained and load_taken(folder).has(file_id(data)):
                return None
        report = _take(config, data, "live", BY).report
        if not report.refusal:
            _have_it_loaded(folder, report)
    return report


def _take(config: Config, data: bytes, furthest: Stage, by: str) -> Outcome:
    """Verify and install a signed file. The caller holds the write lock, so no serial can be used twice."""
    folder = StateFolder(config.state_dir)
    report = UpdateReport(file_id(data))
    try:
        settings = config.links.get("updates")
        if not isinstance(settings, UpdateSettings):
            raise UserError(NO_UPDATES)
        trusted = settings.read_keys(config.path.parent)
        key, terms, model = verify(data, trusted)
        stage: Stage = terms.stage if terms.gateways and furthest == "live" else "shadow"
        report = replace(report, serial=terms.serial, stage=stage)
        taken = load_taken(folder)
        _check_name(terms, config.settings.name, by)
        _check_serial(terms.serial, taken.floor(trusted))
        lines = install_locked(config, model, stage, by)
    except UserError as error:
        return Outcome(replace(report, refusal=str(error)[:MAX_REASON_LENGTH]), [])
    report = replace(report, model=short_checksum(decode_model(model)))
    if not taken.count:
        report = replace(report, note="no earlier serial is on record here, so its age could not be checked")
    try:  # after the model, so that an update that is killed in between is taken again, and not lost
        save_taken(folder, taken.after(key, terms.serial, report, by_broker=by == BY))
    except OSError as error:
        note = f"its serial could not be saved ({error.strerror}), so an older model is not kept out; check the disk"
        report = replace(report, note=note)
    return Outcome(report, lines)


def _check_name(terms: Terms, name: str | None, by: str) -> None:
    if not terms.gateways:
        if by == BY:
            raise UserError("it names no gateway, so only a console takes it; use edge-train publish")
    elif name is None:
        raise UserError(
            "it is for named gateways, and this one has no `name`; add one, or sign it with no --to"
        )
    elif name not in terms.gateways:
        raise UserError(f"it is for another gateway, {terms.gateways[0]}; sign it with --to {name}")


def _check_serial(serial: int, floor: int) -> None:
    if serial <= floor:
        raise UserError(
            f"its serial is not above the last one taken, {floor}; sign it again, "
            f"and if the laptop's clock is behind, add --serial {floor + 1}"
        )


def _tell_daemon(state_dir: Path, report: UpdateReport, by: str) -> None:
    with suppress(DaemonDown):
        ask(state_dir, Request("update", by, update=report))


def _have_it_loaded(folder: StateFolder, report: UpdateReport) -> None:
    """Ask again if the daemon was too busy to load the model, since nobody is there to type reload."""
    for _ in range(LOAD_TRIES):
        with suppress(UserError):
            facts = carry_out(folder.path, Request()).facts
            if report.model == (facts.model if report.stage == "live" else facts.candidate):
                return
            carry_out(folder.path, Request("reload" if report.stage == "live" else "shadow", BY))


def main(config_path: str, *options: str) -> int:
    """Take one message from standard input, print its report, and return the exit status."""
    signal.alarm(TIME_LIMIT_S)  # its own limit, since it can outlive the daemon
    with suppress(OSError):  # when memory is short, the kernel must choose this process, and not the daemon
        Path("/proc/self/oom_score_adj").write_text("1000")
    data = sys.stdin.buffer.read()
    status = 0
    try:
        report = take_from_broker(Path(config_path), data, retained=RETAINED in options)
    except UserError as error:  # the config on the disk has a mistake
        report = UpdateReport(file_id(data), refusal=str(error)[:MAX_REASON_LENGTH])
    except OSError as error:
        why = f"{error.filename}: {error.strerror}; check the disk, and that the model is in state_dir"
        report = UpdateReport(file_id(data), refusal=why[:MAX_REASON_LENGTH])
        status = TRY_AGAIN
    sys.stdout.buffer.write(msgspec.json.encode(report))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
