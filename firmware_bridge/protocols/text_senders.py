"""Follows one device's text lines, to tell whose each is and what heading it stands under."""

import math
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from firmware_bridge.device import UnitSpellings
from firmware_bridge.protocols.text_lines import LineDecoder, text_of
from firmware_bridge.protocols.text_meaning import Line
from firmware_bridge.protocols.text_values import NOISE
from firmware_bridge.protocols.text_words import ALARMS, Doubt, words_of
from firmware_bridge.readings import Frame, Quality

BLOCK_GAP_S = 0.5  # the lines under one heading come together
TAG_ALONE = re.compile(r"\s*+(?:\[[^\[\]]++\]|[\w-]++:)\s*+")
TITLE = re.compile(r"\s*+[-=*#\[].*|.*:\s*")


class Decoded(Struct):
    frame: Frame
    sender: str = ""
    skipped: str = ""  # why a line with a channel's number was not taken


class Block(Struct):
    """A heading, and the fields that have come under it."""

    sender: dict[str, str]
    doubt: Doubt | None
    fields: set[str] = set()


def sender_text(sender: Mapping[str, str]) -> str:
    return ",".join([f"{key}={name}" for key, name in sorted(sender.items())])


class Listener:
    """Picks one device's readings from a port's lines. An empty `match` says that no key names a sender."""

    def __init__(
        self, units: UnitSpellings, columns: Sequence[str], match: Mapping[str, str] | None, stale_s: float
    ) -> None:
        self._decoder = LineDecoder(units, columns, match)
        self._units, self._match, self._stale_s = units, match, stale_s
        self._block: Block | None = None
        self._heard_at = self._read_at = -math.inf
        self._last_sender: str | None = None
        self._stray_at: dict[str, float] = {}  # by key: when a heading had it, and was taken for a banner
        self._announced: dict[str, str] = {}  # the last sender that had a line of its own
        self._named_at: dict[str, float] = {}  # by field: when it last came on a line that named its sender
        self._unnamed_at: dict[str, float] = {}

    def lose_place(self) -> None:
        """Note that a line was lost. It may have been a heading."""
        self._block = None

    def hear(self, raw: bytes, now: float) -> Decoded:
        line, block = self._decoder.decode(raw), self._block
        fields = line.frame.keys() & self._units if self._units else set(line.frame)
        if block and (now - self._heard_at > BLOCK_GAP_S or not fields.isdisjoint(block.fields)):
            block = self._block = None
        self._heard_at = now
        if not fields:
            self._take_heading(line, text_of(raw), now)
            return Decoded(line.frame, skipped=line.left_out)
        frame, doubt = line.frame, block.doubt if block else None
        if block:
            block.fields |= fields
        if doubt and not doubt.quality:
            return Decoded({}, skipped=f"it is under a heading with '{doubt.word}'")
        if doubt and doubt.quality:
            frame = dict.fromkeys(frame, doubt.quality)
        if self._match == {}:
            return Decoded(frame)
        sender = self._with_tag(line) if line.tag else line.sender
        if line.mixed:
            sender, self._block = {}, None
        elif sender:
            self._named_at.update(dict.fromkeys(fields, now))
            self._block = Block(sender, doubt, fields)
        elif block and NOISE.search(text_of(raw)):
            self._block = None  # the noise may hide the next heading
        elif block and fields.isdisjoint(self._named_at):
            sender = block.sender
        if self._match:
            if self._match.items() <= sender.items():
                return Decoded(frame)
            return Decoded(
                {}, skipped=f"it is from {sender_text(sender)}" if sender else "it names no sender"
            )
        if line.mixed or (not sender and self._lost_its_sender(fields, raw, now)):
            # Damage is no change of sender, and must not be taken for the first one either.
            if self._last_sender is None:
                return Decoded({}, skipped="its sender is damaged")
            return Decoded(dict.fromkeys(frame, Quality.CORRUPT), self._last_sender)
        sender = sender or self._announced
        self._last_sender, self._read_at = sender_text(sender) if sender else "", now
        return Decoded(frame, self._last_sender)

    def _with_tag(self, line: Line) -> dict[str, str]:
        """A tag has no key of its own, so it takes the one that `match` asks for."""
        key = next((key for key in self._match or () if key not in line.sender), "id")
        return {"tag" if key in line.sender else key: line.tag} | line.sender

    def _lost_its_sender(self, fields: set[str], raw: bytes, now: float) -> bool:
        """Whether these fields have lately come only with a sender's name. A cry of alarm needs no name."""
        since = now - self._stale_s
        for name in fields:
            if self._named_at.get(name, since) > since >= self._unnamed_at.get(name, since):
                return ALARMS.isdisjoint(words_of(text_of(raw).lower()))
        for name in fields:
            self._unnamed_at[name] = now
        return False

    def _take_heading(self, line: Line, text: str, now: float) -> None:
        """Start a block, if this line with no channel's number names a sender or raises a doubt."""
        sender = self._with_tag(line) if line.tag and TAG_ALONE.fullmatch(text) else line.sender
        block, doubt = self._block, _doubt_about_next_lines(line, text)
        if line.mixed or NOISE.search(text):
            self._block = None
        elif sender and not self._is_banner(sender, now):
            if block and not block.fields and block.sender.keys().isdisjoint(sender):
                sender = block.sender | sender
            self._block, self._announced = Block(sender, doubt), sender
        elif doubt:
            self._block = Block(block.sender, doubt, block.fields) if block else Block({}, doubt)

    def _is_banner(self, sender: Mapping[str, str], now: float) -> bool:
        """Whether a new key comes only once among the readings, as "MAC:" does when a board reboots."""
        if self._match or self._last_sender is None or sender.keys() <= self._announced.keys():
            return False
        recent = {key: at for key, at in self._stray_at.items() if now - at <= self._stale_s}
        self._stray_at = dict.fromkeys(sender, now) | recent
        return not any(recent.get(key, now) < self._read_at for key in sender)


def _doubt_about_next_lines(line: Line, text: str) -> Doubt | None:
    """As "Thresholds:" and "Sensor error!" raise. A banner or a failed upload says nothing of the next line."""
    if not line.heading or line.frame or line.left_out:
        return None
    if line.heading.quality is Quality.SENSOR_FAULT:
        return line.heading if "sensor" in text.lower() else None
    return line.heading if TITLE.fullmatch(text) else None
