"""Gathers what one text line says: its readings, its sender, and its doubts about them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from firmware_bridge.device import UnitSpellings
from firmware_bridge.protocols import text_words as vocabulary
from firmware_bridge.protocols.text_values import NOISE, NUMBER, SEPARATORS, Value, read_value, spelling
from firmware_bridge.protocols.text_words import Doubt, Role, doubt_in, role_of, unknown, words_of
from firmware_bridge.readings import Frame, Quality, Reading

CLAUSE = re.compile(r"[^,;|()\[\]!:]++!?")
SEPARATOR = re.compile(r"[,;|&\t]")
ERROR_CODE = re.compile(r"-[0-9]++|e[0-9]++|ng|nok")
FRACTION = re.compile(r"-?[0-9]*+\.[0-9]++")
INTEGER = re.compile(r"[0-9]{1,30}|0x[0-9a-f]{1,30}")
DENIAL = re.compile(r"\bno (?:gas )?\w++|\b\w++[\"']? ?[:=] ?[\"']?(?:[0-9]|false|no|off|null)")
MAC = re.compile(r"(?<![0-9a-z])[0-9a-f]{2}(?::[0-9a-f]{2}){5,7}(?![0-9a-z])")


@lru_cache(maxsize=256)
def sender_name(text: str) -> str:
    """Return the one spelling of a sender's name, so that 2, 02 and 0x02 are the same."""
    text = " ".join(text.lower().split()).strip("'\"#()[]<>!")
    if INTEGER.fullmatch(text):
        return str(int(text, 16 if "x" in text else 10))
    return text.replace(":", "-")


def cries_alarm(text: str) -> bool:
    return not vocabulary.CRIES.isdisjoint(words_of(DENIAL.sub("", text)))


class Line:
    """One line's meaning. A reader adds fields and remarks in their order, and then calls `close`."""

    tag = ""  # a sender that is named with no key, as in "[face]"
    mixed = False  # its sender's name is damaged, or it has two
    heading: Doubt | None = None  # about the fields that are still to come
    left_out = ""  # why a channel's number is not in the frame
    _zero_doubt: Quality | None = None

    def __init__(self, units: UnitSpellings, match: Mapping[str, str]) -> None:
        self.units, self.match = units, match
        self.frame: Frame = {}
        self.sender: dict[str, str] = {}
        self._doubts: list[tuple[Doubt, list[str]]] = []
        self._stated_units: dict[str, str] = {}
        self._with_own_unit: set[str] = set()

    def role(self, name: str) -> Role:
        return Role.VALUE if name in self.units else Role.SENDER if name in self.match else role_of(name)

    def is_subject(self, name: str) -> bool:
        """Whether a fault can belong to this name alone."""
        return (
            name in self.units or name in vocabulary.GASES or not vocabulary.PARTS.isdisjoint(words_of(name))
        )

    def add(self, name: str, text: str, unit: str = "", last: bool = False) -> None:
        """Take a name and the text after it. `unit` is one that stands beside the name."""
        role = self.role(name)
        if role is Role.SENDER and text.isalnum() and text not in vocabulary.KNOWN:
            self.name_sender(name, text)
        elif role is not Role.VALUE:
            self._add_key(name, role, text.strip())
        elif not unit and NUMBER.fullmatch(text):
            self.put(name, float(text))
        else:
            self._add_value(name, read_value(text, self.units.get(name, ())), unit, last)

    def put(self, name: str, reading: Reading) -> None:
        if self.heading and not self.heading.quality:
            self.leave_out(name, self.heading.word)
        elif name not in self.frame:
            self.frame[name] = reading
        elif name in self._with_own_unit and (self.frame[name] is Quality.INVALID) != (
            reading is Quality.INVALID
        ):
            # The same gas in two units.
            self.frame[name] = self.frame[name] if reading is Quality.INVALID else reading
        else:
            self.frame[name] = Quality.CORRUPT

    def leave_out(self, name: str, words: str) -> None:
        if name in self.units:
            self.left_out = f"{name} is marked '{words}'"

    def name_sender(self, key: str, text: str) -> None:
        name = sender_name(text)
        if name and (self.sender.setdefault(key, name) != name or NOISE.search(name)):
            self.mixed = True

    def remark(self, text: str, last: bool = False) -> None:
        """Take words that belong to no one field. A setting covers what follows it, or all if it is `last`."""
        for clause in CLAUSE.findall(text):
            if doubt := doubt_in(words := words_of(clause)):
                if doubt.quality or (last and not _gives_its_own_number(doubt, words)):
                    self._doubts.append((doubt, words))
                elif not last and not (self.frame and _gives_its_own_number(doubt, words)):
                    self.heading = doubt

    def close(self, text: str) -> None:
        """Apply what the line says of its fields, which may have come before or after them."""
        frame = self.frame
        for name in frame if self._stated_units else ():
            unit = self._stated_units.get(name) or self._stated_units.get(name[: name.rfind(".") + 1])
            if unit and isinstance(frame[name], float) and unit not in self.units.get(name, ()):
                frame[name] = Quality.INVALID
        if self._doubts:
            self._apply_doubts(cries_alarm(text))
        if self._zero_doubt:  # a sketch prints zero for a sensor that it could not read
            frame.update({name: self._zero_doubt for name, reading in frame.items() if reading == 0})

    def _apply_doubts(self, in_danger: bool) -> None:
        subjects: dict[str, list[str]] = {}
        for name in filter(self.is_subject, {*self.frame, *self.units}):
            for word in unknown(words_of(name)[:1]):
                subjects.setdefault(word, []).append(name)
        by_subject: dict[str, Doubt] = {}
        for doubt, words in self._doubts:
            if words == ["error"] and in_danger:  # the level of a log, as in "[ERROR] limit exceeded"
                self._zero_doubt = doubt.quality
            elif named := subjects.keys() & words:
                by_subject |= dict.fromkeys(named, doubt)
                self.heading = doubt if vocabulary.PARTS.isdisjoint(words) else self.heading
            elif vocabulary.PARTS.isdisjoint(words) or "gas" in words:
                by_subject[""] = self.heading = doubt
        for subject, doubt in by_subject.items():
            for name in subjects.get(subject) or list(self.frame):
                if doubt.quality and name in self.frame:
                    self.frame[name] = doubt.quality
                elif self.frame.pop(name, None) is not None:
                    self.leave_out(name, doubt.word)

    def _add_value(self, name: str, value: Value, label_unit: str, last: bool) -> None:
        reading, spellings = value.reading, self.units.get(name, ())
        own, *others = SEPARATOR.split(value.remark, maxsplit=1)
        doubt = _doubt_about_a_number(f"{own},{label_unit}") if own or label_unit else None
        if isinstance(reading, Quality):
            self.put(name, reading)
        elif doubt and not doubt.quality:
            self.leave_out(name, doubt.word)
        elif doubt:
            self.put(name, doubt.quality or reading)
        else:
            stated = {value.unit, spelling(label_unit)} - {""}
            if stated and stated.issubset(spellings):
                self._with_own_unit.add(name)
            self.put(name, reading if stated.issubset(spellings) else Quality.INVALID)
        if doubt and isinstance(reading, float):
            if last and doubt.quality and name in self.units:
                self._zero_doubt = doubt.quality
            elif doubt.word not in vocabulary.QUALIFIERS - {"limits", "thresholds"} and (
                last or not self.is_subject(name)
            ):
                self.remark(own, last)
        if others:
            self.remark(others[0], last)

    def _add_key(self, name: str, role: Role, text: str) -> None:
        value, *others = SEPARATOR.split(text, maxsplit=1)
        value = value.strip(SEPARATORS + "'\"")
        if role is Role.UNIT and not value.isdigit():
            self._stated_units[name.removesuffix("s").removesuffix("unit").removesuffix("_")] = spelling(
                value
            )
        elif role in (Role.SENDER, Role.UNIT):
            self._add_sender(name, value)
        elif role is Role.STATE:
            code = name.endswith(("status", "state")) and ERROR_CODE.fullmatch(value)
            doubt = _doubt_about_a_number("fault" if code else value)
            if doubt and (doubt.quality or name not in vocabulary.ALARMS):  # not for alarm=threshold
                self._doubts.append((doubt, words_of(f"{name} {value}")))
        elif _is_raised(name, role, value):
            words = words_of(name)
            doubt = doubt_in(words if role is Role.BAD_IF_SET else words_of(f"not {name}"))
            quality = doubt.quality if doubt else Quality.SENSOR_FAULT
            self._doubts.append((Doubt(name, quality), words + words_of(value)))
        if others:
            self.remark(others[0], last=True)

    def _add_sender(self, key: str, text: str) -> None:
        name, *remark = re.split(r"(?<=\S)(?: *+[(\[\]!]|: | -++>? )", text, maxsplit=1)
        self.remark("".join(remark))
        if key in self.match or key.endswith("id"):
            self.name_sender(key, name)
        elif (words := words_of(name)) and vocabulary.KNOWN.issuperset(words):  # as in "Sensor: failed"
            self.remark(name, last=True)
        elif not FRACTION.fullmatch(name):
            self.name_sender(key, name)


def _is_raised(name: str, role: Role, value: str) -> bool:
    first = value.partition(" ")[0].strip("()[]!.")
    if role is Role.BAD_IF_CLEAR:
        return first in ("0", "false", "no")
    if first.isdigit() and first != "1" and name.endswith(("errors", "faults", "fails", "timeout")):
        return False  # a count, or a time to wait
    return bool(first) and first not in vocabulary.NO and words_of(value) != ["ok"]


def _gives_its_own_number(doubt: Doubt, words: list[str]) -> bool:
    return doubt.word in vocabulary.QUALIFIERS and any(word[0].isdigit() for word in words)


def _doubt_about_a_number(remark: str) -> Doubt | None:
    """Return the doubt in a remark such as "(limit)". There is none in "(limit 1.0)" or "(WiFi failed)"."""
    for words in map(words_of, CLAUSE.findall(remark)):
        doubt = doubt_in(words)
        if doubt and not _gives_its_own_number(doubt, words) and vocabulary.PARTS.isdisjoint(words):
            return doubt
    return None
