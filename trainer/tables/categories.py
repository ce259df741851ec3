"""Columns of text: one spelling for each value, and a code for each category."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.text import listed
from trainer.tables.cells import EMPTY, plain_number
from trainer.tables.table import Column, Table

MAX_CATEGORIES = 200


def read_categories(table: Table, column: Column) -> tuple[Input, Floats] | None:
    texts = spelled_alike(table, column)
    categories = tuple(sorted(set(texts) - {""}))
    if len(categories) == len(texts) > 2 and not column.holds_numbers():
        table.notify(f"'{column.header}' has another text in every row, so it is left out")
        return None
    if len(categories) > MAX_CATEGORIES:
        raise UserError(
            f"'{column.header}' has {len(categories):,} different texts, such as '{categories[0][:30]}', "
            f"and a category has at most {MAX_CATEGORIES}; write plain numbers there, or --ignore it"
        )
    table.notify(f"'{column.header}' is a category: {listed(categories)}")
    codes = dict(zip(categories, Input(column.name, "", 0, 0, categories=categories).codes(), strict=True))
    channel = Input(
        column.name, "", min(codes.values(), default=0), max(codes.values(), default=0), None, categories
    )
    return channel, np.array([codes.get(text, np.nan) for text in texts])


def spelled_alike(table: Table, column: Column, levels: Sequence[str] = ()) -> list[str]:
    """The column's texts, with one spelling for those that differ only in case, and '' for no value."""
    texts = column.texts()
    counts = Counter(texts)
    usual: dict[str, str] = {}
    for text, _ in counts.most_common():
        usual.setdefault(plain_number(text).casefold(), text)
    usual |= {
        plain_number(level): level for level in levels if plain_number(level) in usual and level[-1].isdigit()
    }
    spelling = {text: text if text in levels else usual[plain_number(text).casefold()] for text in counts}
    for text, same in spelling.items():
        if (EMPTY.fullmatch(text) or text in table.options.missing) and text not in levels:
            spelling[text] = ""
        elif text.lower() in ("na", "null", "-", "?") and text not in levels:
            table.notify(
                f"'{column.header}': '{text}' counts as a value; if it means none, give --missing={text}"
            )
        elif same != text:
            table.notify(f"'{column.header}': '{text}' is taken as '{same}'")
    return [spelling[text] for text in texts]
