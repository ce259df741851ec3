"""Why a model should not be relied on. The trainer decides it, and the model's file carries it."""

from typing import Literal

# These words are stored in model files, so they never change.
Distrust = Literal[
    "no_better_than_guessing",
    "not_shown_better_than_guessing",
    "scored_on_one_class",
    "no_better_than_no_change",
    "no_better_than_threshold",
]

_GUESSING = "always guessing the commonest class"
_FINDINGS: dict[Distrust, str] = {
    "no_better_than_guessing": f"This model is no better than {_GUESSING}.",
    "not_shown_better_than_guessing": (
        f"This model is no better than {_GUESSING}, as far as its held-out rows can show."
    ),
    "scored_on_one_class": (
        "The scored rows are all of one class, so they cannot show that this model beats guessing."
    ),
    "no_better_than_no_change": "This forecast does not beat 'nothing changes'.",
    "no_better_than_threshold": "As a warning, this forecast does not beat a plain lower threshold.",
}


def distrust_text(distrust: Distrust) -> str:
    """Return the verdict on a poor model or forecast, in the words that every command and report uses."""
    return f"{_FINDINGS[distrust]} Do not rely on it."
