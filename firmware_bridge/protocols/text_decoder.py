"""Follows one device's text lines, to tell whose each is and what heading it stands under."""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct

from firmware_bridge.protocols.text_aliases import Aliases, alias_of
from firmware_bridge.protocols.text_layouts import LineReader
from firmware_bridge.protocols.text_lines import TextLine
from firmware_bridge.protocols.text_senders import sender_text
from firmware_bridge.protocols.text_words import Mark
from firmware_bridge.readings import Frame, Quality, SuspectReading, UnitSpellings

BLOCK_GAP_S = 0.5  # the lines under one heading come together


class Decoded(Struct):
    """What one line gives a device."""

    frame: Frame
    sender: str = ""  # as the line names it, where there is no `match`
    skipped: str = ""  # why a line with a channel's number was not taken
    others: Frame = {}  # the numbers that no channel reads
    heading: Mapping[str, str] = {}  # the sender that a line of its own named just before


class TextDecoder:
    """Picks one device's readings from a port's lines. An empty `match` says that no key names a sender."""

    def __init__(
        self, units: UnitSpellings, columns: Sequence[str], match: Mapping[str, str] | None, stale_s: float
    ) -> None:
        self._aliases = Aliases([*units, *columns])
        self._reader = LineReader(
            {alias_of(name): spellings for name, spellings in units.items()},
            [alias_of(name) for name in columns],
            match or {},
        )
        self._match = match
        self._stale_s = stale_s
        self._heard_at = -math.inf
        # By field: who last sent it on a line with a name, and when.
        self._named: dict[str, tuple[str, float]] = {}
        self.end_block()

    def end_block(self) -> None:
        """Forget the last heading, as when a line was lost that may have been the next."""
        self._sender: dict[str, str] = {}
        self._setting = ""
        self._faults: list[frozenset[str]] = []  # each with the things that it is about
        self._fields: set[str] = set()  # those that the block has had

    def hear(self, raw: bytes, now: float) -> Decoded:
        """Decode one line, which has no line end."""
        aliases = self._aliases
        if not aliases.names:
            return self._decode(raw, now)
        decoded = self._decode(aliases.apply(raw), now)
        decoded.frame = aliases.restore_frame(decoded.frame)
        decoded.others = aliases.restore_frame(decoded.others)
        decoded.skipped = aliases.restore(decoded.skipped)
        return decoded

    def _decode(self, raw: bytes, now: float) -> Decoded:
        line = self._reader.read(raw)
        if now - self._heard_at > BLOCK_GAP_S or line.is_damaged or not self._fields.isdisjoint(line.frame):
            self.end_block()
        self._heard_at = now
        if not line.frame:
            if not line.skipped and not line.is_damaged:
                self._take_heading(line)
            return Decoded({}, skipped=line.skipped, others=line.others)
        self._fields.update(line.frame)
        if self._setting:
            return Decoded({}, skipped=f"it is under the heading '{self._setting}'")
        for subjects in self._faults:
            line.apply(Mark.FAULT, subjects)
        if self._match is None:
            return self._with_sender(line, now)
        if line.sender and self._sender:
            self._sender = {}  # the lines that follow may be either sender's
        sender = line.sender or self._sender
        if self._match.items() <= sender.items():
            return Decoded(line.frame, others=line.others)
        return Decoded({}, skipped=f"it is from {sender_text(sender)}" if sender else "it names no sender")

    def _take_heading(self, line: TextLine) -> None:
        text = line.text.strip()
        is_title = text.endswith((":", "]", "-", "="))
        if line.sender and (is_title or ":" in text or "=" in text or self._match):
            self._sender = line.sender
            self._fields = set()
        if line.setting and is_title:
            self._setting = line.setting
            self._fields = set()
        faults = [about for mark, about in line.troubles if mark is Mark.FAULT]
        if faults and "sensor" in text:
            self._faults = faults
            self._fields = set()

    def _with_sender(self, line: TextLine, now: float) -> Decoded:
        if not line.sender and not self._named:
            return Decoded(line.frame, others=line.others, heading=self._sender)
        if line.sender and all(line.sender.values()):
            sender = sender_text(line.sender)
            self._named.update(dict.fromkeys(line.frame, (sender, now)))
            return Decoded(line.frame, sender, others=line.others)
        recent = [self._named[name] for name in line.frame if name in self._named]
        usual = next((sender for sender, at in recent if now - at <= self._stale_s), "")
        if usual:  # it has lost its sender's name, which is damage and no change of sender
            frame: Frame = {name: _corrupt(reading) for name, reading in line.frame.items()}
            return Decoded(frame, usual, others=line.others)
        if line.sender:
            return Decoded({}, skipped="its sender is damaged", others=line.others)
        return Decoded(line.frame, others=line.others, heading=self._sender)


def _corrupt(reading: float | Quality | SuspectReading) -> Quality | SuspectReading:
    return SuspectReading(Quality.CORRUPT, reading) if isinstance(reading, float) else reading
