"""edge-train compare."""

from pathlib import Path
from typing import Any

from edge.text import columns
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import print_lines, print_notice
from trainer.evaluation.comparison import Standing, by_kind_of_loss
from trainer.pipeline.compare import compare_methods


def compare(table: tuple[Path, ...], *, quiet: bool, **options: Any) -> None:
    """Compare methods, and print their scores and how quickly each search found its best."""
    keep_pandas_unloaded()
    result = compare_methods(table, progress=not quiet, on_notice=print_notice, **options)
    header = ["method", "mean", "best", "balanced", "s a fit", "against the leader"]
    lines = [
        f"Held-out scores over {len(result.seeds)} seeds, with the same folds for every method:",
        *columns([header, *map(_row, result.standings)]),
        "'noise' means that a paired test cannot tell it from the leader.",
    ]
    for group in by_kind_of_loss(result.standings):
        lines += _fitness_lines(group)
    if result.report_path:
        lines.append(f"wrote {result.report_path}")
    print_lines(lines)


def _row(standing: Standing) -> list[str]:
    return [
        standing.name,
        f"{standing.accuracies.mean():.1%}",
        f"{standing.accuracies.max():.1%}",
        f"{standing.balanced.mean():.1%}",
        f"{standing.seconds:.3f}",
        standing.finding,
    ]


def _fitness_lines(standings: list[Standing]) -> list[str]:
    budget = max(len(standing.best_loss) for standing in standings)
    trials = sorted({max(1, budget * fifth // 5) for fifth in range(1, 6)})
    rows = [["method", *map(str, trials)]]
    for standing in standings:
        # A search that has ended keeps its last loss.
        losses = [f"{standing.best_loss[:trial][-1]:.4g}" for trial in trials]
        rows.append([standing.name, *losses])
    return ["", "Fitness: the best loss after so many trials. Lower is better.", *columns(rows)]
