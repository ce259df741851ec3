"""What the log's reader skipped or assumed. It goes to standard error at once, and later on the page."""

from pathlib import Path

import click

from edge.text import printable

MOST_NOTICES = 40


class Notices:
    """Each piece of a long table, and each config, may give the same notice or one much like it."""

    def __init__(self, log: Path) -> None:
        self.texts: list[str] = []
        self._log = log

    def add(self, text: str) -> None:
        if text not in self.texts and len(self.texts) <= MOST_NOTICES:
            self.insist(text if len(self.texts) < MOST_NOTICES else "further notices are not shown")

    def insist(self, text: str) -> None:
        self.texts.append(text)
        click.echo(printable(f"{self._log.name}: {text}"), err=True)
