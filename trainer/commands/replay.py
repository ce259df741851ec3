"""edge-train replay."""

import sys
from functools import partial
from pathlib import Path

import click
import msgspec

from edge.config.loaded import load_strictly
from edge.monitor.verdict import Verdict
from edge.text import printable
from trainer.commands.printing import print_notice
from trainer.pipeline.outputs import refuse_models_report, write_page
from trainer.replay import summary
from trainer.replay.journal_log import is_journal, journal_log
from trainer.replay.run import Show, replay
from trainer.replay.summary import time_text
from trainer.replay.table_log import table_log
from trainer.tables.options import ReadOptions

MOST_LINES = 20  # of a list in the summary
MOST_NOTICES = 40


class Notices:
    """What the log's reader skipped or assumed. It goes to standard error at once, and later on the page."""

    def __init__(self, log: Path) -> None:
        self.texts: list[str] = []
        self._log = log

    def add(self, text: str) -> None:
        """Add a notice, unless it is a repeat or one too many. Each piece of a long table may give the same."""
        if text not in self.texts and len(self.texts) <= MOST_NOTICES:
            self.add_always(text if len(self.texts) < MOST_NOTICES else "further notices are not shown")

    def add_always(self, text: str) -> None:
        self.texts.append(text)
        print_notice(f"{self._log.name}: {text}")


def print_replay(
    config: Path,
    log: Path,
    *,
    reading: ReadOptions,
    jsonl: bool,
    every_row: bool,
    against: Path | None,
    prefix: str | None,
    command: str,
) -> None:
    """Replay a log, print its summary or its rows, and write its timeline if there is a prefix."""
    refuse_models_report(prefix)
    configs = [load_strictly(path) for path in (config, against) if path]
    notices = Notices(log)
    plain_configs = [loaded.config for loaded in configs]
    if is_journal(log):
        rows = journal_log(log, plain_configs, notices.add)
    else:
        rows = table_log(log, plain_configs, reading, notices.add)
    show: Show | None = None
    if jsonl:
        show = partial(_as_json, compared=bool(against))
    elif every_row:
        show = _as_text
    result = replay(rows, configs, traced=bool(prefix), show=show)
    for advice in summary.stale_advice(result):
        notices.add_always(advice)
    lines = summary.assumptions(result)
    if not show:
        sections = [*summary.overview(result, MOST_LINES), summary.episodes(result.runs[0], MOST_LINES)]
        lines.insert(0, summary.opening(result))
        for section in sections:
            lines += section.lines()
    if prefix:
        from trainer.report.timeline import render_timeline  # slow to import, and only a page needs it

        page = write_page(prefix, render_timeline(log.name, result, notices.texts, command))
        lines.append(f"wrote {page}")
    click.echo("\n".join(map(printable, lines)), err=bool(show))


def _as_json(verdict: Verdict, other: Verdict | None, compared: bool) -> None:
    shown = msgspec.to_builtins(verdict) | {"against": other} if compared else verdict
    sys.stdout.write(msgspec.json.encode(shown).decode() + "\n")


def _as_text(verdict: Verdict, other: Verdict | None) -> None:
    against = f" | against: {other.line()}" if other else ""
    sys.stdout.write(printable(f"{time_text(verdict.time or 0)} {verdict.line()}{against}") + "\n")
