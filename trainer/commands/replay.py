"""edge-train replay."""

import sys
from functools import partial
from pathlib import Path

import click
import msgspec

from edge.config.gateway import Config
from edge.config.loaded import load_strictly
from edge.monitor.verdict import Verdict
from edge.text import printable
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import print_notice
from trainer.pipeline.outputs import refuse_models_report, write_page
from trainer.replay import summary
from trainer.replay.journal_log import journal_log, lone_journal
from trainer.replay.log import Log
from trainer.replay.run import Show, replay
from trainer.replay.summary import time_text
from trainer.replay.table_log import table_log
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import Notices
from trainer.tables.options import ReadOptions

MOST_LINES = 20  # of a list in the summary


def print_replay(
    config: Path,
    log: tuple[Path, ...],
    *,
    reading: ReadOptions,
    jsonl: bool,
    every_row: bool,
    against: Path | None,
    prefix: str | None,
    command: str,
) -> None:
    """Replay a log, print its summary or its rows, and write its timeline if there is a prefix."""
    keep_pandas_unloaded()
    refuse_models_report(prefix)
    configs = [load_strictly(path, allow_poor=True) for path in (config, against) if path]
    name = describe_paths(log, short=True)
    texts: list[str] = []  # they go to standard error at once, and later on the page

    def notify(text: str) -> None:
        texts.append(text)
        print_notice(f"{name}: {text}")

    prints_rows = (jsonl or every_row) and sys.stdout.isatty()
    rows = _open_log(log, [loaded.config for loaded in configs], reading, Notices(notify), not prints_rows)
    show: Show | None = None
    if jsonl:
        show = partial(_as_json, compared=bool(against))
    elif every_row:
        show = _as_text
    result = replay(rows, configs, traced=bool(prefix), show=show, with_confidence=jsonl)
    for advice in summary.period_notices(result):
        notify(advice)
    lines = summary.assumptions(result)
    if not show:
        sections = [*summary.overview(result, MOST_LINES), summary.episodes(result.runs[0], MOST_LINES)]
        lines.insert(0, summary.opening(result))
        for section in sections:
            lines += section.lines()
    if prefix:
        from trainer.report.timeline import render_timeline  # slow to import, and only a page needs it

        page = write_page(prefix, render_timeline(name, result, texts, command))
        lines.append(f"wrote {page}")
    click.echo("\n".join(map(printable, lines)), err=bool(show))


def _open_log(
    paths: tuple[Path, ...], configs: list[Config], reading: ReadOptions, notices: Notices, progress: bool
) -> Log:
    if journal := lone_journal(paths):
        return journal_log(journal, configs, notices.say, progress)
    return table_log(paths, configs, reading, notices, progress)


def _as_json(verdict: Verdict, other: Verdict | None, compared: bool) -> None:
    shown = msgspec.to_builtins(verdict) | {"against": other} if compared else verdict
    sys.stdout.write(msgspec.json.encode(shown).decode() + "\n")


def _as_text(verdict: Verdict, other: Verdict | None) -> None:
    against = f" | against: {other.line()}" if other else ""
    sys.stdout.write(printable(f"{time_text(verdict.time or 0)} {verdict.line()}{against}") + "\n")
