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
ANY_KIND = "|".join(KINDS)
ONLY_BY_WORDS = re.compile(r"(?<![a-z])(state|stan|mode)(?![a-z])")  # their numbers are seldom qualities
OF_ANY_CHANNEL = (
    r"sensor|device|instrument|data|opc|signal|reading|value|pv|text|\d|设备|传感器|数据|运行|测点"
)
# An alarm is no fault of the reading. 192 to 195 are OPC's codes for good; its 216 is a value forced by hand.
GOOD = re.compile(
    r"good.*|ok|okay|normal|valid|healthy|online|measur(e|ing)|running|no_(error|fault|alarm)|19[2-5]"
    r"|(_?(high|low|hi|lo|pre|alarm|warning|alert|[aw]?\d(?=$)(?<=\D\d)))+"
    r"|gut|dobra|dobry|bueno|buena|正常|良好|好|报警|预警|超限|断电"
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

    def doubts(self, table: Table) -> Cells:
        """Return the mark of each reading that is not good, and otherwise null."""
        marks = table.columns[self.place].cells
        return pc.if_else(cells.map_distinct(marks, self._is_bad, bool), cells.as_text(marks), None)

    def _is_bad(self, mark: str) -> bool:
        word = _word(mark)
        if word in self.also_good or mark.strip() in ("", "-"):
            return False
        return bool(BAD.search(word)) or (self.is_sure and not GOOD.fullmatch(word))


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
    has_fractions = column.holds_numbers and any(re.search(r"[.,]\d*[1-9]", cell) for cell in column.sample)
    if is_label or has_fractions:
        return None
    given = set(map(_word, table.options.good))
    own_marks = next(
        marks for kind, marks in KINDS.items() if re.search(rf"(?:{kind})(?:code)?(?![a-z])", column.name)
    )
    good = frozenset(given if "192" in words else given | set(own_marks.split()))
    known = [word for word in words if GOOD.fullmatch(word) or BAD.search(word)]
    is_plain = 2 * len(known) > len(words) or "192" in words or bool(given & set(words))
    if not is_plain and (purpose.training or not (stem or has_time)):
        return None
    has_codes = column.holds_numbers or set(words) <= {"true", "false"}
    is_likely = (stem or has_codes or not own_marks) and not ONLY_BY_WORDS.search(column.name)
    if not (is_plain or is_likely) and len(set(words)) > 1:
        table.notify(f"if '{column.header}' says which readings are good, give its mark for that with --good")
    return QualityColumn(table.columns.index(column), good, is_plain or bool(is_likely))


def _word(mark: str) -> str:
    text = cells.plain_number(mark.strip())
    return text if cells.NUMBER.match(text) else slug(text)
