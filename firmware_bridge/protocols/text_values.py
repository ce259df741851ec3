"""Reads the text after a name: a number, perhaps its unit, and perhaps a remark."""

import re
from collections.abc import Collection
from typing import NamedTuple

from firmware_bridge.protocols.text_words import KNOWN, is_unit, words_of
from firmware_bridge.readings import Quality, Reading

# A group is made atomic, never possessive: Debian 12's Python 3.11.2 matches those wrongly (CPython gh-106052).
DECIMAL = r"[+-]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?>(?:e[+-]?[0-9]++)?)"
NUMBER = re.compile(rf"{DECIMAL}|[+-]?(?:nan|inf)(?![a-z])")
NOISE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\ufffd]")
SEPARATORS = " \t,;|&"
# Emoji and Chinese need no space around them. Two bytes of noise can make a letter, but hardly one of these.
PICTURE = "\u2190-\ufffc\U00010000-\U0010ffff"
UNIT_WORD = r"(?:[^\W\d_]|[%‰°]|\*(?=[cf]\b))[\w%°*/.·-]{0,15}+"
UNIT = re.compile(
    rf"[ \t]*+(?:of |by )?(?:[(\[]({UNIT_WORD}(?: {UNIT_WORD})?)[)\]]|((?![{PICTURE}]){UNIT_WORD}))"
)
END = re.compile(rf"$|[{SEPARATORS}()\[\]<>'\"!{PICTURE}]|\.(?: |$)")
# The rest of a broken number, as in "1,8" or "1 8", or of a range, as in "0 - 5". A time may follow.
MORE_DIGITS = re.compile(r"(?:\W?\.?| ?[-~] ?)[0-9](?![0-9]?:[0-9]{2}|[0-9]{3}-[0-9]{2}-)")
MORE_OF_AN_INTEGER = re.compile(r"[ ,]++[0-9]++(?![:-])")


class Value(NamedTuple):
    reading: Reading
    unit: str
    remark: str


def read_value(text: str, spellings: Collection[str] = ()) -> Value:
    """Split the text. `spellings` are those of the unit that is expected."""
    text = text.strip().lstrip("'\"")
    if not (number := NUMBER.match(text)):
        return Value(Quality.CORRUPT if text.strip(SEPARATORS) else Quality.MISSING, "", text)
    at = number.end()
    if MORE_DIGITS.match(text, at) or ("." not in number[0] and MORE_OF_AN_INTEGER.match(text, at)):
        return Value(Quality.CORRUPT, "", text[at:])
    unit = ""
    while len(unit) < 16 and (found := UNIT.match(text, at)):
        word = spelling(found[1] or found[2])
        # A word that nobody knows is a unit too, if nothing marks it as a remark.
        strange = not (unit or found[1] or text.startswith("!", found.end())) and _is_strange(word)
        if not (strange or is_unit(word) or unit + word in spellings):
            break
        unit, at = unit + word, found.end()
    return Value(float(number[0]) if END.match(text, at) else Quality.CORRUPT, unit, text[at:])


def spelling(unit: str) -> str:
    unit = unit.replace(" ", "").replace("*", "°")
    return unit if unit == "%obj." else unit.rstrip(".-")


def _is_strange(word: str) -> bool:
    return not KNOWN.issuperset(words_of(word)[:1])
