"""The report that compares methods."""

from trainer.evaluation.comparison import SIGNIFICANCE, Standing, by_kind_of_loss
from trainer.report import fitness
from trainer.report.page import render


def render_comparison(table_name: str, standings: list[Standing], command: str) -> str:
    """Return the page that compares methods. The leader comes first in `standings`."""
    return render(
        "comparison.html",
        table_name=table_name,
        standings=standings,
        significance=SIGNIFICANCE,
        curves=[pair for group in by_kind_of_loss(standings) for pair in fitness.compared_curves(group)],
        command=command,
    )
