"""What one text line says: its channels' readings, and why a number is not a good reading."""

import re
from collections.abc import Mapping

from firmware_bridge.protocols import text_words as vocabulary
from firmware_bridge.protocols.text_fields import NOISE, PICTURE, SEPARATORS, TextField, read_fields, spelling
from firmware_bridge.protocols.text_senders import SenderFinder, sender_name
from firmware_bridge.protocols.text_words import (
    ALARMS,
    GASES,
    PARTS,
    Mark,
    is_unit,
    mark_of,
    unknown,
    words_of,
)
from firmware_bridge.readings import Frame, Quality, Reading, SuspectReading, UnitSpellings

CLAUSE_END = re.compile(rf"[{SEPARATORS}()\[\]!:'\"*]|-?>(?! [a-z])|->| - |  ")
NEXT_WORD = re.compile(rf" [^ !(\[{PICTURE}]++(?!!)")
NOT_UNITS = vocabulary.KNOWN - vocabulary.UNITS  # words in a unit's place, as in "CH4 (max)"
GOOD_KEYS = {"ok", "valid", "ready", "healthy", "online", "connected"}
MODE_KEYS = {"mode", "type", "state", "status", "event"}
NO = {"", "0", "0.0", "0x0", "0x00", "false", "no", "off", "none", "null", "ok", "done"}


class TextLine:
    """One line, read. `units` has the fields that channels read, and `match` the sender that the config wants."""

    def __init__(self, text: str, units: UnitSpellings, match: Mapping[str, str]) -> None:
        self.text = text
        self.frame: Frame = {}
        self.others: Frame = {}  # the numbers that no channel reads, which help a person to choose a `field`
        self.is_damaged = False  # so it may be the end of one line and the start of another
        self.skipped = ""  # why a channel's number is not in the frame
        self.setting = ""  # words that make the numbers after them no readings
        self.troubles: list[tuple[Mark, frozenset[str]]] = []  # each with the things that it is about
        self._units = units
        self._senders = SenderFinder(match)
        self.sender = self._senders.names
        self._stated_units: dict[str, str] = {}
        self._with_unit: set[str] = set()
        fields, tail = read_fields(text, [*units, *match])
        last = None
        for field in fields:
            attached = self._take_talk(field.talk, last)
            self._take(field, attached, last)
            last = field
        self._take_talk(f"{tail},", last)
        if self._stated_units:
            self._check_stated_units()
        for mark, subjects in self.troubles:
            self.apply(mark, subjects)

    def _take_talk(self, talk: str, last: TextField | None) -> str:
        """Take the talk between two fields, and return the words that stand directly before the next name."""
        self.is_damaged |= bool(NOISE.search(talk)) or "=" in talk
        if not talk.strip(f" {SEPARATORS}"):
            return ""
        talk = self._senders.take_phrases(talk)
        *clauses, attached = CLAUSE_END.split(talk)
        if last is None:
            for clause in clauses:
                self._take_lead(clause)
            return attached
        if mark_of(words_of(attached)) is Mark.FAULT and not re.search(f"[{SEPARATORS}]", talk):
            clauses.append(attached)  # as in "Temp: sensor error CH4: 1.8"
            attached = ""
        own = re.split(f"[{SEPARATORS}]", talk)[0]  # what stands with the last field
        for clause in clauses:
            words = words_of(clause)
            mark = mark_of(words)
            if mark in (Mark.FAULT, Mark.WARMING):
                if clause in own:
                    words |= words_of(last.name) & PARTS
                self._note_trouble(mark, words)
            elif mark and f"{clause}:" in talk:
                self.setting = clause.strip()
            # "(limit 1.0)" has its own number, so it says nothing against the field's.
            elif mark and clause in own and not re.search("[0-9]", clause):
                self._skip(last.name, clause)
        next_word = None if last.units else NEXT_WORD.match(own)
        if next_word and unknown(words_of(next_word[0])):
            self._doubt(last.name, Quality.INVALID)  # it may be a unit
        return attached

    def _take_lead(self, clause: str) -> None:
        """Take a clause at the line's start. A short number, or words with no other meaning, name the sender."""
        words = words_of(clause)
        name = sender_name(clause)
        mark = mark_of(words)
        if self._senders.is_wanted(name) or (name.isdigit() and len(name) <= 2):
            self._senders.take_tag(name)
        elif mark in (Mark.FAULT, Mark.WARMING):
            self._note_trouble(mark, words)
        elif mark:
            self.setting = clause.strip()
        elif unknown(words) and not words & ALARMS:
            self._senders.take_tag(name)

    def _take(self, field: TextField, attached: str, last: TextField | None) -> None:
        words = words_of(attached) | (field.units & NOT_UNITS)
        if self._senders.is_wanted(sender_name(attached)):
            self._senders.take_tag(sender_name(attached))
            words = frozenset()
        mark = mark_of(words)
        name = field.name
        if name not in self._units:
            self._take_key("_".join([*attached.split(), name]), field)
        elif self.setting or mark or (unknown(words) and not words & ALARMS) or words & PARTS:
            self.skipped = f"{name} is marked '{self.setting or attached.strip() or min(words)}'"
        elif not field.whole or self._may_have_lost_a_word(field, last):
            self.frame[name] = Quality.CORRUPT
        elif self.is_damaged and self.sender:  # the rest may be another sender's
            self._put(field, Quality.CORRUPT)
        else:
            self._put(field, self._reading(field))
        self.is_damaged |= bool(NOISE.search(field.text)) or "=" in field.text or not field.whole
        # "Zero CH4=0, CO=0" is all about the zero, and "Max CH4=2, CO=0" is not all about the maximum.
        if last is None and mark not in (None, Mark.STATISTIC) and (name in self._units or name in GASES):
            self._take_lead(attached)

    def _may_have_lost_a_word(self, field: TextField, last: TextField | None) -> bool:
        """Tell whether damage just before a name may have removed a word, such as the "max" of "max ch4"."""
        *separated, before = re.split(f"[{SEPARATORS}]", field.talk)
        if last and not separated and (last.name in self._units or NOISE.search(last.text)):
            rest = re.search(rf"(?:[0-9]|{NOISE.pattern})([a-z]++)$", last.text)
            if rest and not is_unit(rest[1]):
                return True
        return NOISE.search(before) is not None

    def _reading(self, field: TextField) -> Reading:
        if field.number is None:
            return Quality.MISSING if field.text in ("", "null") else Quality.CORRUPT
        return field.number if field.units <= self._units[field.name] else Quality.INVALID

    def _put(self, field: TextField, reading: Reading) -> None:
        """Put a reading in the frame. A name that comes twice is corrupt, unless it gives one gas in two units."""
        name = field.name
        before = self.frame.get(name)
        both_have_units = field.units and name in self._with_unit
        if before is None:
            self.frame[name] = reading
        elif both_have_units and (before is Quality.INVALID) != (reading is Quality.INVALID):
            self.frame[name] = before if reading is Quality.INVALID else reading
        else:
            self.frame[name] = Quality.CORRUPT
        if field.units:
            self._with_unit.add(name)

    def _take_key(self, name: str, field: TextField) -> None:
        """Take a field that no channel reads. It may name the sender or a unit, or tell of a trouble."""
        if field.number is not None and name not in self._units:
            self.others[name] = field.number
        if self._senders.take_field(field.name, name, field.text):
            return
        if found := re.fullmatch(r"(.*?)_?units?", name):
            self._stated_units[found[1]] = spelling(field.text)
        else:
            self._take_status(words_of(name), field)

    def _take_status(self, words: frozenset[str], field: TextField) -> None:
        """Note the trouble that a field such as err=3 or mode=test tells of. `words` are those of its name."""
        said = words_of(field.text)
        is_set = field.text not in NO
        if words & GOOD_KEYS and field.text in ("0", "false", "no"):
            self._note_trouble(Mark.WARMING if "ready" in words else Mark.FAULT, words)
        elif words & {"count", "errors", "time"} and field.number is not None:
            return  # a count of old errors
        elif (is_set and words & (vocabulary.ERRORS | vocabulary.WARMING)) or said & vocabulary.FAULTS:
            self._note_trouble(mark_of(words | said) or Mark.FAULT, words | said)
        elif (is_set and words & vocabulary.MODES) or (words <= MODE_KEYS and mark_of(said)):
            self._note_trouble(mark_of(words | said) or Mark.SETTING, frozenset())

    def _note_trouble(self, mark: Mark, words: frozenset[str]) -> None:
        names = {word for name in self._units for word in unknown(words_of(name))}
        self.troubles.append((mark, words & (PARTS | GASES | names)))

    def _check_stated_units(self) -> None:
        for name in self.frame:
            group = name[: name.rfind(".") + 1]  # the JSON object that it is in
            unit = self._stated_units.get(name) or self._stated_units.get(group)
            if unit and unit not in self._units[name] and not unit.isdigit():
                self.frame[name] = Quality.INVALID

    def apply(self, mark: Mark, subjects: frozenset[str]) -> None:
        """Mark the fields that a trouble is about, or all of them if it names nothing."""
        for name in [name for name in self.frame if not subjects or subjects & words_of(name)]:
            if mark is Mark.FAULT:
                self._doubt(name, Quality.SENSOR_FAULT)
            elif mark is Mark.WARMING:
                self.frame[name] = Quality.WARMING
            else:
                self._skip(name, "another mode")

    def _doubt(self, name: str, quality: Quality) -> None:
        # A sketch prints zero for a sensor that it could not read, so that is no evidence.
        number = self.frame.get(name)
        if isinstance(number, float):
            self.frame[name] = SuspectReading(quality, number) if number else quality

    def _skip(self, name: str, words: str) -> None:
        if self.frame.pop(name, None) is not None:
            self.skipped = f"{name} is marked '{words.strip()}'"
