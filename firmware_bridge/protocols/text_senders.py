"""Who sent a text line: by a field such as id=face, a phrase such as "node 2", or a tag such as [face]."""

import re
from collections.abc import Mapping

from firmware_bridge.protocols.text_fields import NOISE
from firmware_bridge.protocols.text_words import KNOWN, words_of

SENDERS = (
    "id|node|device|dev|station|sender|from|src|source|addr|address|mac|location|site|zone|name|host|tag"
)
SENDER_KEY = re.compile(
    rf"(?!(?:msg|message|packet|pkt|seq|sample)[_-])(?:sensor|(?:.*[_.-])?(?:{SENDERS}|sensor(?=id))(?:id)?)"
)
SENDER_PHRASE = r"\b(?:from )?({})(?:[ #_-]{{0,2}}(?=[0-9])| (?=[\w-]{{1,40}}+[:\]]))([\w-]++)"  # as "node 2"


def sender_name(text: str) -> str:
    """Return the one spelling of a sender's name, so that 2, 02 and 0x02 are the same."""
    text = "-".join(re.findall(r"\w+", text.lower()))
    if re.fullmatch(r"[0-9]{1,30}|0x[0-9a-f]{1,30}", text):
        return str(int(text, 16 if "x" in text else 10))
    return text


def sender_text(sender: Mapping[str, str]) -> str:
    """Write a sender as key=name pairs, such as id=face."""
    return ",".join([f"{key}={name}" for key, name in sorted(sender.items())])


class SenderFinder:
    """Gathers the names that one line gives its sender. `match` has the keys and names that the config wants."""

    def __init__(self, match: Mapping[str, str]) -> None:
        self.names: dict[str, str] = {}  # by key; an empty one is damaged, or the line has two
        self._match = match
        self._phrase = SENDER_PHRASE.format("|".join([*map(re.escape, match), "node|device|station|sensor"]))

    def is_wanted(self, name: str) -> bool:
        """Tell whether the config's `match` has this name."""
        return name in self._match.values()

    def take_field(self, name: str, full_name: str, value: str) -> bool:
        """Take a field if it names the sender, and tell whether it does. `full_name` has the words before `name`."""
        key = full_name.removeprefix("data_").removeprefix("received_")
        if name in self._match:
            key = name
        if key in self._match or (SENDER_KEY.fullmatch(key) and _names_one(key, value)):
            self._note(key, value)
            return True
        return False

    def take_phrases(self, talk: str) -> str:
        """Take each phrase that names the sender, and return the talk with a comma in its place."""
        return re.sub(self._phrase, self._take_phrase, talk)

    def take_tag(self, name: str) -> None:
        """Take a name with no key of its own. It gets the key that `match` asks for."""
        key = next(iter(self._match), "id")
        before = self.names.get(key, "")
        if not self.is_wanted(before):
            self.names[key] = name if self.is_wanted(name) else f"{before} {name}".strip()

    def _take_phrase(self, found: re.Match[str]) -> str:
        key, value = found.groups()
        if not _names_one(key, value):
            return found[0]
        self._note(key, value)
        return ","

    def _note(self, key: str, text: str) -> None:
        name = "" if NOISE.search(text) else sender_name(text)
        self.names[key] = name if self.names.get(key, name) == name else ""


def _names_one(key: str, value: str) -> bool:
    """Tell whether a value is a sender's name. That of "Sensor: 2" is, and "OK" and "0.41" are not."""
    if key.endswith("id"):
        return True
    words = words_of(value)
    is_remark = bool(words) and words <= KNOWN
    return not is_remark and not re.fullmatch(r"-?\d*\.\d+", value)
