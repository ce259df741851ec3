"""Prints the commands' lines and notices. Text from a table is made safe for a terminal first."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from edge.text import Table, columns, lay_out, printable

WIDTH = 100  # of wrapped sentences


def print_notice(text: str) -> None:
    """Print a notice on standard error."""
    from tqdm import tqdm  # --help needs no extra

    with tqdm.external_write_mode(sys.stderr):  # above any progress bar
        click.echo(printable(text), err=True)


def print_lines(lines: Iterable[str | Table]) -> None:
    """Print lines and tables on standard output."""
    click.echo("\n".join(lay_out(lines)))


def fact_lines(facts: Mapping[str, str]) -> list[str]:
    """Return a line for each name and its value, with the values lined up."""
    return columns([[f"{name}:", value] for name, value in facts.items()])


def written_lines(paths: Iterable[Path]) -> list[str]:
    """Return a line for each file, with its size."""
    return [f"wrote {path} ({path.stat().st_size:,} bytes)" for path in paths]
