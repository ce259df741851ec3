"""What the commands print alike. Text from a table is made safe for a terminal first."""

from collections.abc import Iterable
from pathlib import Path

import click

from edge.text import printable

WIDTH = 100  # of wrapped sentences


def print_notice(text: str) -> None:
    click.echo(printable(text), err=True)


def print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(map(printable, lines)))


def written_lines(paths: Iterable[Path]) -> list[str]:
    return [f"wrote {path} ({path.stat().st_size:,} bytes)" for path in paths]
