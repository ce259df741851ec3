"""Running a long query as many short ones. An open query would keep the write-ahead log from being emptied."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from edge.journal.database import MAX_ROW_BYTES

PAGE_ROWS = 500
PAGE_BYTES = MAX_ROW_BYTES // 4


class Pages:
    """Reads a page of rows at a time. `on_page` is called after each one, when no query is open."""

    def __init__(self, db: sqlite3.Connection, on_page: Callable[[], None] | None = None) -> None:
        self._db = db
        self._on_page = on_page

    def one(self, query: str, most: int = PAGE_ROWS, **values: object) -> list[Any]:
        """Return the first rows of a query. There are fewer if they are large, but two if there are two."""
        page = []
        size = 0
        with closing(self._db.execute(f"{query} LIMIT {most}", values)) as rows:
            for row in rows:
                page.append(row)
                for cell in row:
                    size += cell.__sizeof__()
                if size > PAGE_BYTES and len(page) > 1:
                    break
        if self._on_page:
            self._on_page()
        return page

    def all(self, query: str, key: int, most: int = PAGE_ROWS, **values: object) -> Iterator[Any]:
        """Yield every row of a query, whose `:key` becomes the first column of the last row so far."""
        while page := self.one(query, most, key=key, **values):
            yield from page
            key = page[-1][0]
