"""How scores become a probability for each class."""

import numpy as np

from edge.model.card import Confidence, Floats
from edge.model.rules import Rule, pair_sides

LEAD = 1e-9  # just enough to break a tie


def probabilities_of(scores: Floats, rule: Rule, confidence: Confidence) -> Floats:
    """Return each class's probability, as the matrix [rows, classes]."""
    log_odds = _log_odds(scores, rule, confidence.slope)
    if rule.name != "highest":
        # A class can win its pairs narrowly while another wins more of them widely. The rule's class leads.
        log_odds[np.arange(len(scores)), rule(scores)] = log_odds.max(axis=1) + LEAD
    log_odds += confidence.offsets
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    shares = odds / odds.sum(axis=1, keepdims=True)
    return (1 - sum(confidence.strays)) * shares + (confidence.strays or 0)


def _log_odds(scores: Floats, rule: Rule, slope: float) -> Floats:
    if rule.name == "highest":
        return slope * scores
    if rule.name == "cuts":
        # A level's odds against the one below grow with the score, so worse air never looks safer here either.
        steps = np.zeros((len(scores), 1 + len(rule.cuts)))
        steps[:, 1:] = slope * (scores - rule.cuts)
        return steps.cumsum(axis=1)
    # 1 / (1 + the sum of each rival's odds against the class)
    sides = pair_sides(scores.shape[1])
    later_odds = np.exp(np.clip(slope * scores, -50, 50))
    return -np.log1p(later_odds @ (sides < 0) + (1 / later_odds) @ (sides > 0))
