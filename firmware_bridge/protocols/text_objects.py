"""Reads a JSON object, as loosely as sketches write one. A bad member loses no other."""

import json
import re
from contextlib import suppress

from firmware_bridge.protocols.text_meaning import Line
from firmware_bridge.readings import Quality

STRING = r""""[^"\\]*+(?>(?:\\.[^"\\]*+)*)"|'[^']*+'"""
# A comma before a digit is kept, so that 1,8 is corrupt and not 1.
BARE = r"[^,{}\[\]]*+(?>(?:, ?[0-9][^,:{}\[\]]*+(?!:))*)"
# A member with the sign that ends it, or else anything up to the next sign.
MEMBER = re.compile(
    rf"\s*+(?:({STRING}|[a-z_][\w.-]*+)\s*+[:=]\s*+((?:{STRING}|\[[^\[\]{{}}]*+\])(?=\s*+[,}}])|{BARE})\s*+"
    r"|[^,{}\[\]]*+)([,{}\[\]]|$)"
)


def read_object(text: str, line: Line) -> str:
    """Add the members of the text, which starts with a brace. Return the text that follows the object."""
    prefixes: list[str] = []
    end = text.rfind("}") + 1 if text.count("{") <= text.count("}") else len(text)
    for key, value, sign in MEMBER.findall(text, 0, end):
        prefix = prefixes[-1] if prefixes else "?."
        name = prefix + _unquoted(key).strip().replace(" ", "_")
        if key and sign in (",", "}"):
            line.add(name, "" if value.rstrip() == "null" else _unquoted(value))
        elif key and (value or sign != "{"):
            line.put(name, Quality.CORRUPT)  # cut short, or a list
        if sign in ("{", "["):
            prefixes.append(f"{name[:200]}." if prefixes else "")
        elif sign == "}" or (sign == "]" and prefixes):
            if not prefixes:  # its start is lost, and that may have been {"thresholds":
                line.frame = dict.fromkeys(line.frame, Quality.CORRUPT)
                break
            prefixes.pop()
    return text[end:]


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] not in "\"'" or text[-1] != text[0]:
        return text
    if "\\" in text:
        with suppress(ValueError):
            return json.loads(text).lower()
    return text[1:-1]
