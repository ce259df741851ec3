"""Changing the model in the field. The checks run in the caller's process, so they cost the daemon nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.client import DaemonDown, carry_out, refuse_edits
from edge.config.acceptance import is_refused, poor_text
from edge.config.gateway import Config, read_config
from edge.config.model import bind
from edge.console_lock import write_lock
from edge.control import Request
from edge.errors import DamagedModel, UserError, at
from edge.files import remove_drafts, write_atomically
from edge.model.base import Model
from edge.model.loading import decode_model, read_model_bytes
from edge.model.summary import short_checksum
from edge.state import StateFolder
from edge.timing import median_call_s
from edge.update_report import Stage

Files = dict[Path, bytes | None]  # in the order of their writing; None is no file

MODEL_MODE = 0o664  # the service must be able to read it, whoever installs it


def install(config_path: Path, data: bytes, stage: Stage, by: str) -> list[str]:
    """Check a model, make it the live one or the candidate, and return the lines to show.

    A model that is refused raises UserError, and changes nothing.
    """
    with locked(config_path) as (config, _):
        return install_locked(config, data, stage, by)


def promote(config_path: Path, by: str) -> list[str]:
    """Make the candidate the live model."""
    with locked(config_path) as (config, folder):
        if not folder.candidate_model.exists():
            raise UserError("There is no candidate. Start one with: model shadow FILE")
        with suppress(DaemonDown):
            shadow = carry_out(folder.path, Request()).shadow
            if shadow and shadow.trouble:
                raise UserError(f"Nothing changed, as {shadow.trouble}")
        with at(folder.candidate_model):
            return install_locked(config, read_model_bytes(folder.candidate_model), "live", by)


def rollback(config_path: Path, by: str) -> list[str]:
    """Install the previous model. The one that it replaces is kept, so a second rollback undoes the first."""
    with locked(config_path) as (config, folder):
        if not folder.previous_model.exists():
            raise UserError("There is no earlier model to go back to.")
        with at(folder.previous_model):
            return install_locked(config, read_model_bytes(folder.previous_model), "live", by)


def remove_candidate(config_path: Path, by: str) -> list[str]:
    """End the trial of the candidate."""
    with locked(config_path) as (_, folder):
        existed = folder.candidate_model.exists()
        _write({folder.candidate_model: None})
        with suppress(DaemonDown):
            carry_out(folder.path, Request("shadow", by))
        return ["The candidate is removed. The live model goes on." if existed else "There is no candidate."]


@contextmanager
def locked(config_path: Path) -> Iterator[tuple[Config, StateFolder]]:
    """Read the config, keep other installs out, and finish a swap that was cut off."""
    config = read_config(config_path)
    folder = StateFolder(config.state_dir)
    folder.path.mkdir(parents=True, exist_ok=True)
    with write_lock(folder):
        _finish_swap(config, folder)
        yield config, folder
        _finish_swap(config, folder)


def install_locked(config: Config, data: bytes, stage: Stage, by: str) -> list[str]:
    """Check and install a model, and return the lines to show. The caller is inside `locked`."""
    settings = config.settings.model
    if settings is None:
        raise UserError(f"{config.path} has no [model]; add one that says which classes warn and alarm")
    model = decode_model(data)
    if model.card.forecast:
        raise UserError(
            "it is a forecast, and only a classifier is installed this way; name it under [forecast], and reload"
        )
    bind(model, settings, config)
    named = f"{short_checksum(model)}, {_latency_within_budget_ms(model, config):.2g} ms a row"
    folder = StateFolder(config.state_dir)
    with suppress(DaemonDown):  # [model] may change with a live model, which can need other labels or inputs
        edited = config.edited_since(carry_out(folder.path, Request()).config)
        refuse_edits(config.path, [key for key in edited if (key, stage) != ("model", "live")])
    if stage == "live":
        files = _live_files(config, config.path.parent / settings.path, data)
        lines = [f"Installed model {named}.", *_change(folder, files, Request("reload", by))]
    else:
        lines = [f"Installed candidate {named}. It runs in shadow, and moves nothing."]
        lines += _change(folder, {folder.candidate_model: data}, Request("shadow", by))
        lines.append("Type model to see how it compares, and model promote to make it live.")
    if poor := poor_text(model, config):
        lines.append(poor)
    return lines


def _live_files(config: Config, path: Path, data: bytes) -> Files:
    """Return the changes that make this the live model, in an order that a kill may cut anywhere."""
    folder = StateFolder(config.state_dir)
    files: Files = {}
    old = _contents(path)
    with suppress(DamagedModel):  # a damaged or refused model must not push out the last good one
        if old and old != data and not is_refused(decode_model(old), config):
            if _contents(folder.previous_model) == data:  # a swap writes over the only copy of each
                files = {folder.outgoing_model: old, path: data}
            files[folder.previous_model] = old
    files[path] = data
    if _contents(folder.candidate_model) == data:
        files[folder.candidate_model] = None
    return files


def _finish_swap(config: Config, folder: StateFolder) -> None:
    """Remove the spare copy of the outgoing model. If a cut left no other copy, it becomes the previous model."""
    settings = config.settings.model
    outgoing = _contents(folder.outgoing_model)
    if settings and outgoing:
        if _contents(config.path.parent / settings.path) == _contents(folder.previous_model):
            _write({folder.previous_model: outgoing})
        _write({folder.outgoing_model: None})


def _change(folder: StateFolder, files: Files, request: Request) -> list[str]:
    """Write the files, and have the daemon load them. If it refuses, put the old ones back."""
    before = {path: _contents(path) for path in reversed(files)}
    _write(files)
    try:
        verdict = carry_out(folder.path, request).verdict
    except DaemonDown:
        return ["The daemon does not answer. It will use this model when it starts."]
    except UserError:
        _write(before)
        raise
    return [f"State: {verdict.headline()}", "The daemon is using it."] if request.command == "reload" else []


def _write(files: Files) -> None:
    for path in files:
        remove_drafts(path)
    write_atomically({path: data for path, data in files.items() if data is not None}, MODEL_MODE)
    for path, data in files.items():
        if data is None:
            path.unlink(missing_ok=True)


def _contents(path: Path) -> bytes | None:
    with suppress(DamagedModel):
        return read_model_bytes(path)
    return None


def _latency_within_budget_ms(model: Model, config: Config) -> float:
    """Time the model, and raise UserError if it is too slow."""
    slowest_row = model.envelope.ceiling + 1  # outside its training range
    # Processor time, since on a busy gateway this process waits its turn, and the daemon does not.
    milliseconds = 1000 * median_call_s(model.classify, slowest_row, time.thread_time)
    budget_ms = config.settings.latency_budget_ms
    if milliseconds > budget_ms:
        raise UserError(
            f"it takes {milliseconds:.3g} ms here, and the budget is {budget_ms:g} ms; "
            "export it with a smaller --max-vectors"
        )
    return milliseconds
