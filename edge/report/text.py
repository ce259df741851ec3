"""The report as lines for a terminal."""

from collections.abc import Iterator

from edge.report.records import ShiftReport
from edge.report.sections import lay_out
from edge.text import Spell, columns, printable

INDENT = " " * 4


def report_lines(report: ShiftReport, spell: Spell = printable) -> Iterator[str]:
    """Yield the report's lines. The terminal wraps those that are too long, and makes them safe."""
    layout = lay_out(report)
    yield layout.title
    yield from layout.summary
    for caution in layout.cautions:
        yield f"Caution: {caution}"
    for section in layout.sections:
        yield ""
        yield section.title.upper()
        if section.entries:
            header, *rows = columns([section.header, *(entry.cells for entry in section.entries)], spell)
            yield header
            for row, entry in zip(rows, section.entries, strict=True):
                yield row
                yield from (INDENT + line for line in entry.lines)
        if section.remark:
            yield section.remark
