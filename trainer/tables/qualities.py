"""Columns that say which readings are good: their names, and their marks."""

import re
from typing import NamedTuple

import pyarrow.compute as pc

from edge.quantities import slug
from trainer.tables import cells
from trainer.tables.cells import Cells
from trainer.tables.options import Purpose
from trainer.tables.table import Column, Table

# Each kind of column by its words, with the marks that are good only there.
KINDS = {
    r"(?:is_?)?(?:valid|good|ok)|validity": "1 true yes y",
    r"status|estado|flags?|qc|qa|qcflag|diag|fault|error|err|questionable|状态|故障": "0 false no none",
    r"quality|qual|q|qualitat|jakosc|calidad|质量|品质": "",
    r"state|stan|mode": "",
}
MOST_CODES = 12
ANY_KIND = "|".join(KINDS)
ONLY_BY_WORDS = re.compile(r"(?<![a-z])(state|stan|mode)(?![a-z])")  # their numbers are seldom qualities
OF_ANY_CHANNEL = (
    r"sensor|device|instrument|data|opc|signal|reading|value|pv|text|\d|设备|传感器|数据|运行|测点"
)
# 192 to 195 are OPC's codes for good; its 216 is a value forced by hand.
GOOD = re.compile(
    r"good.*|ok|okay|normal|valid|healthy|online|measur(e|ing)|running|no_(error|fault|alarm)|19[2-5]"
    r"|gut|dobra|dobry|bueno|buena|正常|良好|好"
)
# An alarm is no fault of the reading.
LEVEL = re.compile(
    r"(_?(high|medium|low|hi|lo|pre|alarm|warning|alert|safe|danger|critical|severe|trip|a(?=\d))(_?\d)?)+"
    r"|报警|预警|超限|断电|安全|危险"
)
BAD = re.compile(
    r"bad|uncertain|questionable|suspect|(?<!no_)(?<!de)(fault|err)|fail|invalid|offline|comm|time_?out|stale|calib"
    r"|maint|warm|inhibit|override|no_?data|not_|missing|(over|under)_?range"
    r"|故障|断线|异常|标校|调校|无效|超量程|blad|awaria"
)


class QualityColumn(NamedTuple):
    """Where a quality column is, and how to read its marks."""

    place: int
    also_good: frozenset[str]
    is_sure: bool  # or else it may be about something else, and only a mark that is plainly bad counts
    marks_good_rows: bool = False  # so that an empty cell does not say that a reading is good

    def doubts(self, table: Table) -> Cells:
        """Return the mark of each reading that is not good, and otherwise null."""
        marks = table.columns[self.place].cells
        return pc.if_else(cells.map_distinct(marks, self._is_bad, bool), cells.as_text(marks), None)

    def _is_bad(self, mark: str) -> bool:
        word = _word(mark)
        if word in self.also_good:
            return False
        if mark.strip() in ("", "-"):
            return self.marks_good_rows
        return bool(BAD.search(word)) or (
            self.is_sure and not (GOOD.fullmatch(word) or LEVEL.fullmatch(word))
        )


def quality_stem(column: Column) -> str | None:
    """Return whose quality a column gives: ch4 for CH4 Status, and '' for Sensor Status. None if it is no quality."""
    stem = stem_of(column.name, ANY_KIND)
    if stem is None:
        return None
    shorter = stem_of(stem, ANY_KIND)  # as in Quality Flag
    stem = stem if shorter is None else shorter
    return "" if re.fullmatch(rf"({OF_ANY_CHANNEL}|_)*", stem) else stem


def stem_of(name: str, words: str) -> str | None:
    """Return what is left of a name such as ch4_unit without one of `words`, or None if it has none."""
    word = rf"(?:{words})(?:_?code)?"
    patterns = [
        rf"()(?:opc|data|sensor|device)?{word}(?:_\d+)?",  # pandas saves a second Unit as Unit.1
        rf"(.+?)(?:_|(?<=\d)|(?<=[^\0-\x7f])){word}",
        rf"{word}_(.+)",
    ]
    found = next(filter(None, (re.fullmatch(pattern, name) for pattern in patterns)), None)
    return found[1] if found else None


def as_quality(table: Table, column: Column, purpose: Purpose, has_time: bool) -> QualityColumn | None:
    """Return how to read a column that has a quality's name, or None if it holds something else."""
    words = list(map(_word, column.sample))
    stem = quality_stem(column)
    is_label = words and not stem and set(words) <= set(map(_word, purpose.labels))
    if is_label or (column.holds_numbers and not _are_codes(column, words)):
        return None
    given = set(map(_word, table.options.good))
    own_marks = next(
        marks for kind, marks in KINDS.items() if re.search(rf"(?:{kind})(?:code)?(?![a-z])", column.name)
    )
    good = frozenset(given if _is_opc(words) else given | set(own_marks.split()))
    known = [word for word in words if GOOD.fullmatch(word) or BAD.search(word)]
    is_sure = bool(given & set(words)) or _is_opc(words)
    is_mostly_filled = 3 * column.cells.null_count < len(column.cells)
    marks_good_rows = is_mostly_filled and 2 * sum(bool(GOOD.fullmatch(word)) for word in words) > len(words)
    if purpose.training:  # where it may be an input, such as Normal, Warning and Danger
        is_sure |= len(known) > 0.9 * len(words)
        return QualityColumn(table.columns.index(column), good, True, marks_good_rows) if is_sure else None
    is_sure |= 2 * len(known) > len(words)
    if not (is_sure or stem or has_time):
        return None
    has_flags = bool({"0", "true", "false"} & set(words)) or not words
    is_sure |= bool(stem or has_flags or (known and not own_marks)) and not ONLY_BY_WORDS.search(column.name)
    if not is_sure and not all(map(LEVEL.fullmatch, set(words) - set(known))):
        table.notify(f"if '{column.header}' says which readings are good, give its mark for that with --good")
    return QualityColumn(table.columns.index(column), good, is_sure, marks_good_rows)


def _are_codes(column: Column, numbers: list[str]) -> bool:
    """Return whether numbers may be marks, and are no measurement, such as the airflow Q."""
    are_few = len(set(numbers)) <= MOST_CODES and not any(re.search("[.,]", number) for number in numbers)
    return _is_opc(numbers) or (are_few and column.name != "q")


def _is_opc(words: list[str]) -> bool:
    """Return whether the marks are OPC's codes: 192 for good, and below 96 for bad or uncertain."""
    return "192" in words and all(re.fullmatch(r"\d\d?|19[2-5]|21[6-9]", word) for word in words)


def _word(mark: str) -> str:
    text = cells.plain_number(mark.strip())
    return text if cells.NUMBER.match(text) else slug(text)
