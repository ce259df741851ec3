"""The grammar of a text line: talk and fields in turn. docs/lines.md states it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from firmware_bridge.protocols.text_words import Mark, is_unit, mark_of, words_of

# A group is made atomic, never possessive: Debian 12's Python 3.11.2 matches those wrongly (CPython gh-106052).
NAME = r"[a-z_][a-z0-9_.-]*+"
# A name's last word, perhaps with a number as in "Sensor 2", perhaps a unit, and the sign.
LABEL = re.compile(
    rf"(?<![a-z0-9_.-])({NAME}(?: [0-9]++)?)(?: ?[(\[]([^()\[\]]{{1,12}})[)\]]| ?(%))?[ \t]*+[:=]"
)
NUMBER = re.compile(r"[+-]?(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?>(?:e[+-]?[0-9]++)?)|(?:nan|inf)(?![a-z]))")
NOISE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\ufffd]")
SEPARATORS = ",;|&\t"
PICTURE = "\u2190-\ufffc\U00010000-\U0010ffff"  # emoji and Chinese need no space around them
EDGE = rf"[ {SEPARATORS}()\[\]<>'\"!:{PICTURE}]"
UNIT_WORD = rf"(?![{PICTURE}])(?:[^\W\d_]|[%‰°]|\*(?=[cf]\b))[\w%°*/.-]{{0,15}}+"
UNIT = re.compile(rf" *+(?:of )?(?:[(\[]({UNIT_WORD})[)\]]|({UNIT_WORD}))")
END = re.compile(rf"$|(?!:){EDGE}|\.(?: |$)")
# The rest of a broken number, as in "1,8" or "1 8", or of a range, as in "0 - 5".
MORE_DIGITS = re.compile(r"(?:\W?\.?| ?[-~] ?)[0-9]")
STARTS_A_NAME = re.compile(rf"(?:^|{EDGE}|[0-9]%)\Z")


class TextField(NamedTuple):
    """A name and its value, with the talk before them."""

    talk: str  # the text since the last field's value
    name: str
    number: float | None
    text: str  # its value as it was printed
    units: set[str]
    whole: bool  # or else its name may have lost its start, as o2 is the end of co2


def read_fields(text: str, names: Collection[str]) -> tuple[list[TextField], str]:
    """Return the line's fields, and the talk after the last. `names` may have several words, joined by _."""
    labels, segments = _split_at_labels(text, names)
    fields = []
    talk = segments[0]
    for at, (name, stated_unit, whole) in enumerate(labels, 1):
        segment = segments[at]
        number, unit, rest = read_value(segment)
        if number is None:
            value, rest = _split_text(rest, is_last=at == len(labels))
        else:
            value = segment[: len(segment) - len(rest)].strip(" '\"")
        if number is None and name not in names and _is_heading(name, value, rest):
            talk += f"{name.replace('_', ' ')}:{segment}"
            continue
        fields.append(TextField(talk, name, number, value, {spelling(stated_unit), unit} - {""}, whole))
        talk = rest
    return fields, talk


def read_value(text: str) -> tuple[float | None, str, str]:
    """Return the number that starts the text, its unit, and the rest. With no sound number, the rest is all."""
    text = text.lstrip(" '\"")
    if NUMBER.match(text.lstrip()):  # a tab before a number separates nothing
        text = text.lstrip()
    number = NUMBER.match(text)
    if not number or MORE_DIGITS.match(text, number.end()):
        return None, "", text
    unit = ""
    at = number.end()
    while len(unit) < 16:
        found = UNIT.match(text, at)
        if not found:
            break
        word = spelling(found[1] or found[2])
        if not is_unit(word) and text[at] in " ([":
            break
        unit += word
        at = found.end()
    return (float(number[0]), unit, text[at:]) if END.match(text, at) else (None, "", text)


def spelling(unit: str) -> str:
    """Return a unit as it is compared: with no spaces or final dot, and ° for *."""
    unit = unit.replace(" ", "").replace("*", "°")
    return unit if unit == "%obj." else unit.rstrip(".-")


def _split_at_labels(text: str, names: Collection[str]) -> tuple[list[tuple[str, str, bool]], list[str]]:
    """Return each label's name, its unit and whether the name is whole, and the texts around the labels."""
    parts = LABEL.split(text)
    segments = parts[::4]
    labels = []
    for at in range(len(segments) - 1):
        word, bracket, percent = parts[4 * at + 1 : 4 * at + 4]
        name = word.replace(" ", "_")
        unit = bracket or percent or ""
        if unit in names and name not in names and not is_unit(unit):  # as in "Methane (CH4)"
            name = unit
            unit = ""
        if unit.startswith("mq"):  # a sensor's model, as in "CH4 (MQ-4)"
            unit = ""
        whole = STARTS_A_NAME.search(segments[at][-2:]) is not None
        if segments[at].endswith(" "):
            segments[at], name = _with_first_words(segments[at], name, names)
        labels.append((name, unit, whole))
    return labels, segments


def _is_heading(name: str, value: str, rest: str) -> bool:
    """Tell whether a label with no number only leads to what follows, as in "Got: CH4=1.8" or "Node 2: ..."."""
    if re.search(r"_[0-9]+$", name):
        return True
    if value:
        return False
    return not rest.startswith(tuple(",;|&")) or mark_of(words_of(name)) is Mark.SETTING


def _with_first_words(before: str, name: str, names: Collection[str]) -> tuple[str, str]:
    """Move the first words of a name such as "Wind Speed" out of the text before its label."""
    words = before[-200:-1].split(" ")
    for count in range(min(len(words), 5), 0, -1):
        first = re.split(EDGE, " ".join(words[-count:]).replace(" ", "_"))[-1]
        if f"{first}_{name}" in names:
            return before[: -len(first) - 1], f"{first}_{name}"
    return before, name


def _split_text(text: str, is_last: bool) -> tuple[str, str]:
    """Split off a value that is no number. It runs to a separator, or is one word if the next name follows."""
    if end := re.search(rf"[{SEPARATORS}()\[\]!]", text):
        at = end.start()
    elif is_last:
        at = len(text)
    else:
        at = len(re.split(r"[ '\"]", text)[0])
    return text[:at].strip(" '\""), text[at:]
