"""Adding a config's derived channels to a table, as columns."""

import math
from pathlib import Path

import numpy as np
import pyarrow as pa

from edge.config.convert import typed
from edge.config.derived import Source, derivation
from edge.config.document import read_toml
from edge.config.schema import DerivedSettings
from edge.errors import UserError, at
from edge.monitor.plan.derived import Derivation
from edge.monitor.plan.deriver import Deriver
from edge.quantities import quantity_name
from trainer.progress import progress_bar
from trainer.tables import data_checks
from trainer.tables.table import Column, Table
from trainer.tables.time.reader import read_times


def add_derived(table: Table, config: Path, progress: bool) -> None:
    """Add a column for each of the config's [derived] channels, in place of any column of that name."""
    for name, derived in _read_derivations(table, config).items():
        values = pa.array(np.array(_compute(table, name, derived, progress)), from_pandas=True)
        table.columns = [column for column in table.columns if column.name != name]
        sources = tuple(table.column(source, name).name for source, _ in derived.sources)
        table.columns.append(
            Column(
                name,
                name,
                derived.unit,
                values,
                formula=derived.formula,
                derivation=derived.text(),
                sources=sources,
            )
        )


def _read_derivations(table: Table, config: Path) -> dict[str, Derivation]:
    with at(config):
        entries = read_toml(config).get("derived")
        if not entries or not isinstance(entries, dict):
            raise UserError("it has no [derived] channels; add some, or leave out --derived")
        available = {column.name: Source(quantity_name(column.name), column.unit) for column in table.columns}
        derivations = {}
        for name, entry in entries.items():
            settings = typed(entry, DerivedSettings, f"derived.{name}")
            with at(f"derived.{name}"):
                derivations[name] = derivation(settings, available)
    return derivations


def _compute(table: Table, name: str, derived: Derivation, progress: bool) -> list[float]:
    """Return each row's value as the gateway's own code computes it, or NaN where that gives none."""
    times = read_times(table) if derived.formula == "rate" else np.zeros(len(table))
    if times is None or not np.all(np.diff(times) >= 0):
        raise UserError(
            f"'{name}' is a rate; give the table a time column or a --period, with the oldest row first"
        )
    sources = {}
    for source, _ in derived.sources:
        column = table.column(source, name)
        sources[source] = data_checks.without_impossible(column, table.numbers(column)).tolist()
    deriver = Deriver(derived)
    results = []
    with progress_bar(name, len(times), "row", progress) as bar:
        for row, now in enumerate(times.tolist()):
            good = {source: values[row] for source, values in sources.items() if not math.isnan(values[row])}
            reading = deriver.step(now, good)
            results.append(reading if isinstance(reading, float) else math.nan)
            bar.update()
    return results
