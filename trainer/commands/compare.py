"""edge-train compare."""

from pathlib import Path

import click

from edge.files import write_atomically
from edge.text import columns, printable
from trainer.evaluation import comparison
from trainer.evaluation.comparison import Standing
from trainer.fitting import hazard
from trainer.fitting.workers import Workers
from trainer.pipeline.outputs import refuse_models_report
from trainer.recipe import Recipe
from trainer.report import render_comparison
from trainer.tables.labelled import labelled_dataset
from trainer.tables.options import ReadOptions, Roles
from trainer.tables.table import open_table


def compare(
    path: Path,
    *,
    recipes: dict[str, Recipe],
    seeds: range,
    folds: int | None,
    prefix: str | None,
    roles: Roles,
    reading: ReadOptions,
    workers: Workers,
    command: str,
) -> None:
    refuse_models_report(prefix)
    with open_table(path, reading) as table:
        data = labelled_dataset(table, roles)
        hazard.refuse_contrary_table(data)
        standings = comparison.compare(data, recipes, seeds, folds, workers)
    lines = [
        f"Held-out scores over {len(seeds)} seeds, with the same folds and budget for every method:",
        *columns(
            [["method", "mean", "best", "balanced", "s a fit", "against the leader"], *map(_row, standings)]
        ),
        "'noise' means that a paired test cannot tell it from the leader.",
        *_fitness_lines([standing for standing in standings if standing.best_loss.size]),
    ]
    if prefix:
        page = Path(prefix + ".html")
        page.parent.mkdir(parents=True, exist_ok=True)
        write_atomically({page: render_comparison(path.name, standings, command).encode()})
        lines.append(f"wrote {page}")
    click.echo("\n".join(map(printable, lines)))


def _row(standing: Standing) -> list[str]:
    shares = standing.accuracies.mean(), standing.accuracies.max(), standing.balanced.mean()
    return [standing.name, *(f"{share:.1%}" for share in shares), f"{standing.seconds:.3f}", standing.finding]


def _fitness_lines(standings: list[Standing]) -> list[str]:
    if not standings:
        return []
    budget = min(len(standing.best_loss) for standing in standings)
    trials = sorted({max(1, budget * fifth // 5) for fifth in range(1, 6)})
    rows = [
        [standing.name, *(f"{standing.best_loss[trial - 1]:.4g}" for trial in trials)]
        for standing in standings
    ]
    return [
        "",
        "Fitness: the best loss after so many trials. Lower is better.",
        *columns([["method", *map(str, trials)], *rows]),
    ]
