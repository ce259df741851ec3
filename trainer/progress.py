"""The bar that shows how far a long piece of reading has come."""

from tqdm import tqdm

SHOWN_AFTER_S = 1.5


def progress_bar(task: str, total: int, unit: str, shown: bool) -> tqdm:
    """Return a bar that appears after a moment, and only if standard error is a terminal. It leaves no line."""
    hidden = None if shown else True  # None is tqdm's word for 'unless it is a terminal'
    return tqdm(
        desc=task,
        total=total,
        unit=unit,
        unit_scale=total > 9999,
        disable=hidden,
        delay=SHOWN_AFTER_S,
        leave=False,
    )
