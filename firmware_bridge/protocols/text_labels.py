"""Reads named values, as in  [face] WARNING! CH4: 1.8 % (rising), Wind Speed = 2"""

import re
from typing import NamedTuple

from firmware_bridge.protocols import text_words as vocabulary
from firmware_bridge.protocols.text_meaning import CLAUSE, Line, sender_name
from firmware_bridge.protocols.text_values import NOISE, NUMBER, PICTURE, SEPARATORS
from firmware_bridge.protocols.text_words import Role, doubt_in, is_unit, unknown, words_of
from firmware_bridge.readings import Quality

NAME = r"[a-z_][a-z0-9_.-]*+"
# A name's last word, perhaps with a number as in "Sensor 2", perhaps a unit, and the sign.
LABEL = re.compile(
    rf"(?<![a-z0-9_.-])({NAME}(?: [0-9][a-z0-9_.-]*+(?!:[0-9]{{2}}:))?)"
    r"(?: ?[(\[]([^()\[\]]{1,12})[)\]]| ?(%))?[ \t]*+([:=])"
)
NOISY_WORD = re.compile(rf"{NOISE.pattern}([a-z.]*+) \Z")
BEFORE_A_NAME = re.compile(rf"(?:^|[{SEPARATORS}()\[\]<>'\"!:{PICTURE}]|[0-9]%)\Z")
LAST_WORDS_REVERSED = re.compile(r"(?: (?!\.\w{5}|-+ )[\w.#-]{1,40}+){0,8}")
LONGEST_NAME = 330
NUMBERED = re.compile(r"[a-z][ _#-]?[0-9]")
GLUED_KEY = re.compile(r"[0-9]([a-z_]++) ?[:=]")
CHINESE_WORD = re.compile("[\u4e00-\u9fff]++")
NAMED_SENDER = re.compile(
    rf"\b(?:from (?=(?:{vocabulary.SENDERS}|sensor)\b))?((?:node|device|sensor|station)[ _]id|{vocabulary.SENDERS}"
    r"|sensor|unit)(?:[ _#-]{0,2}+(?=[0-9])| (?=[a-z][\w.-]{0,40}+(?:[:\]]|$)|[a-z-]{1,20}+[0-9]))([\w.-]++)"
)
STAMP = re.compile(
    r"(?<![0-9])(?:[0-9]{4}-[0-9]{2}-[0-9]{2}t?|[0-9]{1,2}[/.][0-9]{1,2}[/.][0-9]{2,4}"
    r"|[0-9]{1,2}:[0-9]{2}[0-9:.,]*+z?)|^[ewidv] \([0-9]++\)"
    r"|\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b(?: ++[0-9]{1,2} )?"
)
# These end a name such as "Error code", whose first word is then no remark.
NAME_ENDS = vocabulary.COUNTERS | vocabulary.STATE_KEYS | {"code", "flag", "flags", "up", "ms"}


class Label(NamedTuple):
    name: str
    unit: str
    whole: bool  # or else its start may be lost


def read_labels(text: str, line: Line, first: bool = True) -> None:
    """Add the text's fields and remarks to the line. `first` says that the text starts the line."""
    parts = LABEL.split(text)
    before, label = (
        parts[0],
        None,
    )  # the text before the next label, and the label that it may be the value of
    for at in range(1, len(parts), 5):
        word, bracket, percent, sign, after = parts[at : at + 5]
        unit = bracket or percent or ""
        if unit in line.units and word not in line.units and unit not in vocabulary.UNITS:
            word, unit = unit, ""  # as in "Methane (CH4)"
        whole = _starts_a_name(before)
        head, words, short = _split(before, word, label, line)
        if sign == ":" and whole and _is_heading(words, short, after, not label, line):
            heading = " ".join(filter(None, [*words, word, unit]))
            before = f"{head}{', ' if label else ''}{heading}: {after}"
            continue
        name, remark = _named(words, short, sign, line)
        if label:
            in_doubt = name != short and short in line.units and unknown(words[:1])  # a unit, or a name?
            _add(label, head + words[0] if in_doubt else head, line)
            if remark:
                line.remark(_without_senders(remark, line))
        else:
            covers = name != short and _is_gas(short, line) and word not in parts[at + 5 :: 5]
            # "Zero CH4=0, CO=0" is all about the zero, and "Raw CH4: 512, CH4: 1.8" is not.
            read_lead(head + (" ".join(words) if covers else remark), line, first)
        if name != short and short in line.units:
            line.leave_out(short, " ".join(words))
        before, label = after, Label(name, "" if unit.startswith("mq") else unit, whole)
    if label:
        _add(label, before, line, last=True)
    else:
        read_lead(before, line, first)


def _starts_a_name(before: str) -> bool:
    """Whether a name can follow the text. Noise may have left o2 of co2, or eaten the "max" of "max ch4"."""
    eaten = NOISY_WORD.search(before[-16:])
    return BEFORE_A_NAME.search(before[-2:]) is not None and not (eaten and not is_unit(eaten[1]))


def _is_gas(name: str, line: Line) -> bool:
    return name in vocabulary.GASES or (name in line.units and name not in vocabulary.PARTS)


def read_lead(text: str, line: Line, first: bool = True) -> None:
    """Take the text before a first field. At a line's start, words with no other meaning name the sender."""
    if not text.strip():
        return
    line.remark(text, last=not first)
    text = STAMP.sub(",", _without_senders(text, line))
    if not first:
        return
    tags = []
    for clause in CLAUSE.findall(text):
        words, whole = words_of(clause), sender_name(clause)
        if wanted := [name for name in line.match.values() if name == whole or name in clause.split()]:
            line.tag = wanted[0]
            return
        if whole.isdigit() and len(whole) <= 2:  # a longer number is a time or a count
            tags.append(whole)
        elif not clause.endswith("!") and vocabulary.ALARMS.isdisjoint(words) and not doubt_in(words):
            if set(unknown(words)) - vocabulary.PARTS:
                tags.append(whole)
            line.mixed |= bool(words and NOISE.search(clause))
    line.tag = " ".join(tags)


def _without_senders(text: str, line: Line) -> str:
    """Take out each sender that is named with no sign, as in "node 2"."""

    def take(found: re.Match[str]) -> str:
        if found[2] in vocabulary.KNOWN or found[2] in vocabulary.GASES:
            return found[0]
        line.name_sender(found[1].replace(" ", "_"), found[2].rstrip("."))
        return ","

    for key in line.match:
        text = re.sub(rf"\b({re.escape(key)})(?:[ #]|(?=[0-9]))#?(?!id\b)([\w.-]++)", take, text)
    return NAMED_SENDER.sub(take, text)


def _split(before: str, word: str, label: Label | None, line: Line) -> tuple[str, list[str], str]:
    """Split the text before a label into the last field's part, the words next to the name, and the name."""
    backwards = before[:-LONGEST_NAME:-1]
    found = CHINESE_WORD.match(backwards) or LAST_WORDS_REVERSED.match(backwards)
    length = found.end() if found else 0
    head, words, name = before[: len(before) - length], before[len(before) - length :].split(), word.split()
    for start in range(len(words)):
        if (longer := "_".join(words[start:] + name)) in line.units or longer in line.match:
            words, name = words[:start], [longer]
            break
    if not words:
        return head, words, "_".join(name)
    taken = int(not BEFORE_A_NAME.search(head[-2:]))  # the end of "mg/m3"
    if label:
        if not head.strip():
            faults = [at for at, each in enumerate(words) if each in vocabulary.FAULTS]
            taken = 1 + (faults[-1] if faults and not NUMBER.match(words[0]) else 0)
        elif words[0][0].isdigit():
            taken = 1
        if taken or head.rstrip(" ")[-1] not in SEPARATORS:
            while taken < len(words) and is_unit(words[taken]):
                taken += 1
    return head + "".join(f"{each} " for each in words[:taken]), words[taken:], "_".join(name)


def _is_heading(words: list[str], name: str, after: str, first: bool, line: Line) -> bool:
    """Whether a label has no value of its own, as "Got:" has none in "Got: CH4=1.8"."""
    if name in line.units:
        return False
    if not after.strip(" \t'\"[(<"):
        return True
    role, said = line.role("_".join([*words, name])), words_of(" ".join([*words, name]))
    if NUMBER.match(after.lstrip()) or role not in (Role.VALUE, Role.SENDER) or line.is_subject(name):
        return False
    if role is Role.VALUE and (not unknown(said) or NAMED_SENDER.search(" ".join(said))):
        return not (doubt_in(said) and "," in after)  # "Calibration: OK, CH4: 1.8"
    return first and role is Role.VALUE and doubt_in(words_of(after)) is not None


def _named(words: list[str], name: str, sign: str, line: Line) -> tuple[str, str]:
    """Return the field's whole name, and the words before it that are a remark and no part of it."""
    if not words:
        return name, ""
    text, longer = " ".join(words), "_".join([*words, name])
    said = words_of(text)
    doubt = doubt_in(said)
    if doubt and doubt.word not in vocabulary.QUALIFIERS and name not in NAME_ENDS:
        return name, text
    if name in line.units:
        names = [word for word in words_of(NAMED_SENDER.sub("", text)) if not word.startswith("mq")]
        strange = set(unknown(names)).difference(line.match.values(), line.match)
        return (longer, "") if doubt or (strange and vocabulary.ALARMS.isdisjoint(said)) else (name, text)
    if line.role(name) is Role.SENDER and not doubt:
        pair = f"{words[-1]}_{name}"
        if (sign == ":" and line.role(pair) is not Role.SENDER) and words[-1] != "from":
            return longer, ""  # "Message ID", "Gas sensor"
        if name in line.match or words[-1] in vocabulary.PLAIN - {"sensor"}:
            return name, text
        return pair, " ".join(words[:-1])
    return longer, " ".join(found[0] for found in NAMED_SENDER.finditer(text))


def _add(label: Label, text: str, line: Line, last: bool = False) -> None:
    if line.sender and (glued := GLUED_KEY.search(text)) and glued[1] in line.sender:
        line.mixed = True  # two lines have run together
    if line.role(label.name) is Role.VALUE and NUMBERED.search(text):  # as in "ch4=1.8 from node 2"
        text = _without_senders(text, line)
    if label.whole:
        line.add(label.name, text, label.unit, last)
    else:
        line.put(label.name, Quality.CORRUPT)
