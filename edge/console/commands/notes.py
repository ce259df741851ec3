"""The note with which a person says why."""

import unicodedata
from collections.abc import Sequence

from edge.console.editor import GARBLED
from edge.errors import UserError

LONGEST_NOTE = 200


def parse_note(words: Sequence[str]) -> str:
    """Return the words as one line. Raises UserError for a note that could not be kept whole."""
    note = "".join(" " if unicodedata.category(c) == "Zs" else c for c in " ".join(words)).strip(" ")
    if len(note) > LONGEST_NOTE:
        raise UserError(
            f"A note has at most {LONGEST_NOTE} characters, and this has {len(note)}. Nothing was done."
        )
    if not note.isprintable() or GARBLED in note:
        raise UserError("A note is one line of printable text, in UTF-8. Nothing was done.")
    return note
