"""ASCII aliases for field names in other scripts, such as 上隅角瓦斯.

The grammar knows only ASCII names, and takes all other words as talk. With an alias in its place, a name in any
script is read by exactly the rules for ch4.
"""

import re
from collections.abc import Iterable

from firmware_bridge.protocols.text_fields import NAME
from firmware_bridge.readings import Frame

WIDE_NAME = re.compile(r"\w[\w.-]*")
# A word is a name only before its sign. A closing quote or a unit may stand between them.
BEFORE_A_SIGN = r"""(?=["']?(?: ?[(\[（][^()\[\]（）]{1,12}[)\]）]| ?[%％])?[ \t]*[:=：＝])"""


def is_field_name(name: str) -> bool:
    """Tell whether a line can have a field of this name."""
    return bool(re.fullmatch(NAME, name) if name.isascii() else WIDE_NAME.fullmatch(name))


def alias_of(name: str) -> str:
    """Return the name that the grammar sees. An ASCII name stays as it is."""
    return name if name.isascii() else f"u{name.encode().hex()}"


class Aliases:
    """Swaps one device's names for their aliases in each line, and back in what the line says."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted({name for name in names if not name.isascii()}, key=len, reverse=True)
        patterns = (re.escape(name).replace("_", "[_ ]") for name in self.names)
        self._label = re.compile(f"(?:({')|('.join(patterns)})){BEFORE_A_SIGN}", re.IGNORECASE)

    def apply(self, line: bytes) -> bytes:
        """Return the line with an alias in the place of each name. Noise stays as it is."""
        text = self._label.sub(self._alias_for, line.decode(errors="surrogateescape"))
        return text.encode(errors="surrogateescape")

    def restore(self, text: str) -> str:
        """Return the text with a name in the place of each alias."""
        for name in self.names:
            text = text.replace(alias_of(name), name)
        return text

    def restore_frame(self, frame: Frame) -> Frame:
        return {self.restore(field): reading for field, reading in frame.items()}

    def _alias_for(self, found: re.Match[str]) -> str:
        assert found.lastindex
        return alias_of(self.names[found.lastindex - 1])
