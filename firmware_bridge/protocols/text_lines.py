"""What one text line says: its channels' readings, who sent it, and why a number is not a good reading."""

import re
from collections.abc import Mapping

from firmware_bridge.protocols import text_words as vocabulary
from firmware_bridge.protocols.text_fields import NOISE, PICTURE, SEPARATORS, TextField, read_fields, spelling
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
from firmware_bridge.readings import Doubted, Frame, Quality, Reading, UnitSpellings

SENDERS = (
    "id|node|device|dev|station|sender|from|src|source|addr|address|mac|location|site|zone|name|host|tag"
)
SENDER_KEY = re.compile(
    rf"(?!(?:msg|message|packet|pkt|seq|sample)[_-])(?:sensor|(?:.*[_.-])?(?:{SENDERS}|sensor(?=id))(?:id)?)"
)
SENDER_PHRASE = r"\b(?:from )?({})(?:[ #_-]{{0,2}}(?=[0-9])| (?=[\w-]{{1,40}}+[:\]]))([\w-]++)"  # as "node 2"
CLAUSE_END = re.compile(rf"[{SEPARATORS}()\[\]!:'\"*]|-?>(?! [a-z])|->| - |  ")
NEXT_WORD = re.compile(rf" [^ !(\[{PICTURE}]++(?!!)")
NOT_UNITS = vocabulary.KNOWN - vocabulary.UNITS  # words in a unit's place, as in "CH4 (max)"
GOOD_KEYS = {"ok", "valid", "ready", "healthy", "online", "connected"}
MODE_KEYS = {"mode", "type", "state", "status", "event"}
NO = {"", "0", "0.0", "0x0", "0x00", "false", "no", "off", "none", "null", "ok", "done"}


def sender_name(text: str) -> str:
    """Return the one spelling of a sender's name, so that 2, 02 and 0x02 are the same."""
    text = "-".join(re.findall(r"\w+", text.lower()))
    if re.fullmatch(r"[0-9]{1,30}|0x[0-9a-f]{1,30}", text):
        return str(int(text, 16 if "x" in text else 10))
    return text


class TextLine:
    """`units` has the fields that channels read, and `match` the keys that the config names senders by."""

    def __init__(self, text: str, units: UnitSpellings, match: Mapping[str, str]) -> None:
        self.frame: Frame = {}
        self.others: Frame = {}  # the numbers that no channel reads, which help a person to choose a `field`
        self.sender: dict[str, str] = {}
        self.is_damaged = False  # so it may be the end of one line and the start of another
        self.skipped = ""  # why a channel's number is not in the frame
        self.setting = ""  # words that make the numbers after them no readings
        self.troubles: list[tuple[Mark, frozenset[str]]] = []  # each with the things that it is about
        self._units, self._match = units, match
        self._stated_units: dict[str, str] = {}
        self._with_unit: set[str] = set()
        self._phrase = SENDER_PHRASE.format("|".join([*map(re.escape, match), "node|device|station|sensor"]))
        fields, tail = read_fields(text, [*units, *match])
        last = None
        for field in fields:
            self._take(field, self._hear(field.talk, last), last)
            last = field
        self._hear(f"{tail},", last)
        self._apply_marks()

    def _hear(self, talk: str, last: TextField | None) -> str:
        """Take the talk between two fields, and return the words that stand directly before the next name."""
        self.is_damaged |= bool(NOISE.search(talk)) or "=" in talk
        if not talk.strip(f" {SEPARATORS}"):
            return ""
        talk = re.sub(self._phrase, self._take_sender_phrase, talk)
        *clauses, attached = CLAUSE_END.split(talk)
        if last is None:
            for clause in clauses:
                self._take_lead(clause)
            return attached
        if mark_of(words_of(attached)) is Mark.FAULT and not re.search(f"[{SEPARATORS}]", talk):
            clauses, attached = [*clauses, attached], ""  # as in "Temp: sensor error CH4: 1.8"
        own = re.split(f"[{SEPARATORS}]", talk)[0]
        for clause in clauses:
            mark, words = mark_of(words_of(clause)), words_of(clause)
            if mark in (Mark.FAULT, Mark.WARMING):
                self._note_trouble(mark, words | (words_of(last.name) & PARTS if clause in own else set()))
            elif mark and f"{clause}:" in talk:
                self.setting = clause.strip()
            # "(limit 1.0)" has its own number, so it says nothing against the field's.
            elif mark and clause in own and not re.search("[0-9]", clause):
                self._skip(last.name, clause)
        if not last.units and (word := NEXT_WORD.match(own)) and unknown(words_of(word[0])):
            self._doubt(last.name, Quality.INVALID)  # it may be a unit
        return attached

    def _take_lead(self, clause: str) -> None:
        """At a line's start, a short number or words with no other meaning name the sender."""
        words, name = words_of(clause), sender_name(clause)
        mark = mark_of(words)
        if name in self._match.values() or (name.isdigit() and len(name) <= 2):
            self._take_tag(name)
        elif mark in (Mark.FAULT, Mark.WARMING):
            self._note_trouble(mark, words)
        elif mark:
            self.setting = clause.strip()
        elif unknown(words) and not words & ALARMS:
            self._take_tag(name)

    def _take(self, field: TextField, attached: str, last: TextField | None) -> None:
        words = words_of(attached) | (field.units & NOT_UNITS)
        if sender_name(attached) in self._match.values():
            self._take_tag(sender_name(attached))
            words = frozenset()
        mark, name = mark_of(words), field.name
        if name not in self._units:
            self._take_key("_".join([*attached.split(), name]), field)
        elif self.setting or mark or (unknown(words) and not words & ALARMS) or words & PARTS:
            self.skipped = f"{name} is marked '{self.setting or attached.strip() or min(words)}'"
        elif not field.whole or self._may_have_lost_a_word(field, last):
            self.frame[name] = Quality.CORRUPT
        else:
            self._put(field, Quality.CORRUPT if self.is_damaged and self.sender else self._reading(field))
        self.is_damaged |= bool(NOISE.search(field.text)) or "=" in field.text or not field.whole
        # "Zero CH4=0, CO=0" is all about the zero, and "Max CH4=2, CO=0" is not all about the maximum.
        if last is None and mark not in (None, Mark.STATISTIC) and (name in self._units or name in GASES):
            self._take_lead(attached)

    def _may_have_lost_a_word(self, field: TextField, last: TextField | None) -> bool:
        """Damage just before a name may have eaten a word such as the "max" of "max ch4"."""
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
        """A name that comes twice is corrupt, unless it gives the same gas in two units."""
        before, name = self.frame.get(field.name), field.name
        if before is None:
            self.frame[name] = reading
        elif (
            field.units
            and name in self._with_unit
            and (before is Quality.INVALID) != (reading is Quality.INVALID)
        ):
            self.frame[name] = before if reading is Quality.INVALID else reading
        else:
            self.frame[name] = Quality.CORRUPT
        if field.units:
            self._with_unit.add(name)

    def _take_key(self, name: str, field: TextField) -> None:
        """Take a field that no channel reads. It may name the sender or a unit, or tell of a trouble."""
        words, said = words_of(name), words_of(field.text)
        if field.number is not None and name not in self._units:
            self.others[name] = field.number
        value = field.text
        key = (
            field.name if field.name in self._match else name.removeprefix("data_").removeprefix("received_")
        )
        if key in self._match or (SENDER_KEY.fullmatch(key) and _names_one(key, value)):
            self._name_sender(key, value)
        elif found := re.fullmatch(r"(.*?)_?units?", name):
            self._stated_units[found[1]] = spelling(value)
        elif words & GOOD_KEYS and value in ("0", "false", "no"):
            self._note_trouble(Mark.WARMING if "ready" in words else Mark.FAULT, words)
        elif words & {"count", "errors", "time"} and field.number is not None:
            return  # a count of old errors
        elif (
            words & (vocabulary.ERRORS | vocabulary.WARMING) and value not in NO
        ) or said & vocabulary.FAULTS:
            self._note_trouble(mark_of(words | said) or Mark.FAULT, words | said)
        elif (words & vocabulary.MODES and value not in NO) or (words <= MODE_KEYS and mark_of(said)):
            self._note_trouble(mark_of(words | said) or Mark.SETTING, frozenset())

    def _take_sender_phrase(self, found: re.Match[str]) -> str:
        if not _names_one(found[1], found[2]):
            return found[0]
        self._name_sender(found[1], found[2])
        return ","

    def _take_tag(self, name: str) -> None:
        """A tag has no key of its own, so it takes the one that `match` asks for."""
        key = next(iter(self._match), "id")
        if self.sender.get(key) not in self._match.values():
            self.sender[key] = (
                name if name in self._match.values() else f"{self.sender.get(key, '')} {name}".strip()
            )

    def _name_sender(self, key: str, text: str) -> None:
        name = "" if NOISE.search(text) else sender_name(text)
        # An empty name says that it is damaged, or that the line has two.
        self.sender[key] = name if self.sender.get(key, name) == name else ""

    def _note_trouble(self, mark: Mark, words: frozenset[str]) -> None:
        names = {word for name in self._units for word in unknown(words_of(name))}
        self.troubles.append((mark, words & (PARTS | GASES | names)))

    def _apply_marks(self) -> None:
        for name in list(self.frame) if self._stated_units else ():
            unit = self._stated_units.get(name) or self._stated_units.get(name[: name.rfind(".") + 1])
            if unit and unit not in self._units[name] and not unit.isdigit():
                self.frame[name] = Quality.INVALID
        for mark, subjects in self.troubles:
            self.apply(mark, subjects)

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
        if isinstance(number := self.frame.get(name), float):
            self.frame[name] = Doubted(quality, number) if number else quality

    def _skip(self, name: str, words: str) -> None:
        if self.frame.pop(name, None) is not None:
            self.skipped = f"{name} is marked '{words.strip()}'"


def _names_one(key: str, value: str) -> bool:
    """As "Sensor: 2" names a sender, and "Sensor: OK" and "Sensor: 0.41" do not."""
    words = words_of(value)
    return key.endswith("id") or not (
        re.fullmatch(r"-?\d*\.\d+", value) or (words and words <= vocabulary.KNOWN)
    )
