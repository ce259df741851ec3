"""The rules of `edge.model.rules`, for one row."""

from typing import Any

import cython
from cython import Py_ssize_t, double, p_double

from edge.model import rules
from edge.model.routine.arrays import Step

TIE_BREAK = cython.declare(double, rules.TIE_BREAK)
LATER_WINS = cython.declare(double, rules.LATER_WINS)


@cython.final
@cython.cclass
class Rule(Step):
    """How scores become a class."""

    is_cuts: cython.bint
    is_dag: cython.bint
    is_votes: cython.bint
    classes: Py_ssize_t
    has_one_score: cython.bint
    cuts: p_double

    def __init__(self, machine: Any, classes: Py_ssize_t) -> None:
        name = machine.rule.name
        self.is_cuts, self.is_dag, self.is_votes = name == "cuts", name == "dag", name == "votes"
        self.classes = classes
        self.has_one_score = len(machine.bias) == 1
        self.cuts = self.keep(machine.rule.cuts)

    @cython.cfunc
    def choose(self, scores: p_double, strengths: p_double) -> Py_ssize_t:
        """Return the class. `strengths` has room for a number for each."""
        classes = self.classes
        chosen: Py_ssize_t = 0
        if self.is_cuts:
            for c in range(classes - 1):
                chosen += scores[0 if self.has_one_score else c] > self.cuts[c]
        elif self.is_dag:
            for gap in range(classes - 1, 0, -1):
                earlier_pairs = chosen * (2 * classes - chosen - 1) // 2
                chosen += scores[earlier_pairs + gap - 1] > 0
        else:
            if self.is_votes:
                self.count_votes(scores, strengths)
                scores = strengths
            for c in range(classes):
                if scores[c] > scores[chosen]:
                    chosen = c
        return chosen

    @cython.cfunc
    @cython.exceptval(check=False)
    def count_votes(self, scores: p_double, strengths: p_double) -> cython.void:
        for c in range(self.classes):
            strengths[c] = LATER_WINS * c
        pair: Py_ssize_t = 0
        for earlier in range(self.classes):
            for later in range(earlier + 1, self.classes):
                score = scores[pair]
                vote = (0.5 if score > 0 else -0.5) + TIE_BREAK * min(max(score, -1.0), 1.0)
                strengths[later] += vote
                strengths[earlier] -= vote
                pair += 1
