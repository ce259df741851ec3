"""edge-train pick."""

from pathlib import Path
from typing import Any

from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import print_lines, print_notice, written_lines
from trainer.pipeline.pick import pick_rows


def pick(log: tuple[Path, ...], output: Path | None, **options: Any) -> None:
    """Print the rows to label as CSV, or write them to a file."""
    keep_pandas_unloaded()
    result = pick_rows(log, output=output, progress=True, on_notice=print_notice, **options)
    if output:
        print_lines(written_lines([output]))
    else:
        print(result.csv, end="")
