"""Adding a config's derived channels to a table, as columns."""

import math
from pathlib import Path

import numpy as np

from edge.config.convert import typed
from edge.config.derived import Source, derivation
from edge.config.document import read_toml
from edge.config.schema import DerivedSettings
from edge.errors import UserError, at
from edge.monitor.derived import Deriver
from edge.quantities import quantity_name
from trainer.tables import data_checks
from trainer.tables.table import Column, Table
from trainer.tables.times import read_times


def add_derived(table: Table, config: Path) -> None:
    with at(config):
        entries = read_toml(config).get("derived")
        if not entries or not isinstance(entries, dict):
            raise UserError("it has no [derived] channels; add some, or leave out --derived")
        available = {c.name: Source(quantity_name(c.name), c.unit) for c in table.columns}
        derivations = {}
        for name, entry in entries.items():
            keys = typed(entry, DerivedSettings, f"derived.{name}")
            with at(f"derived.{name}"):
                derivations[name] = derivation(keys, available)
    for name, found in derivations.items():
        times = read_times(table) if found.formula == "rate" else np.zeros(len(table.row_numbers))
        if times is None or not np.all(np.diff(times) >= 0):
            raise UserError(f"'{name}' is a rate; give the table a time column, with the oldest row first")
        columns = {source: _usable(table, table.column(source, name)) for source, _ in found.sources}
        deriver, cells = Deriver(found), []
        for index, now in enumerate(times.tolist()):
            good = {
                source: values[index] for source, values in columns.items() if not math.isnan(values[index])
            }
            reading = deriver.step(now, good)
            cells.append(reading if isinstance(reading, float) else math.nan)
        texts = [
            "" if math.isnan(cell) else f"{cell:.9e}".replace(".", table.decimal or ".") for cell in cells
        ]
        table.columns = [column for column in table.columns if column.name != name]
        table.columns.append(Column(name, name, found.unit, texts, derivation=found.text()))


def _usable(table: Table, column: Column) -> list[float]:
    values = table.numbers(column)
    return np.where(data_checks.impossible(column, values), np.nan, values).tolist()
