"""Corrects a model with a few labelled rows. Each fold repeats all of it."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from edge.model.card import Card, Ints
from edge.model.choosing import most_typical
from edge.model.machine import Machine
from edge.model.numpy_model import NumpyModel
from edge.model.proof import feature_sides
from trainer.dataset import Dataset
from trainer.fitting import hazard
from trainer.relabelling import evidence
from trainer.relabelling.bands import Bands, around, joined, sparing_absent_classes, targets_of
from trainer.relabelling.correction import corrected, corrected_with_signs, feature_scores, with_room
from trainer.relabelling.ranges import widened

GAMMA = 30.0  # what a labelled row weighs against the size of the correction
MOST_CENTRES = 128
MOST_ANCHORS = 1000
# What all the anchors of a class weigh together, in labelled rows.
LABELLED_CLASS_WEIGHT = 0.5
ABSENT_CLASS_WEIGHT = 2.0


class Updater:
    """Corrects one model with all or some of `data`.

    Anchors stand in for the model's first table: they are held lightly at the scores that they had.
    """

    def __init__(self, parent: NumpyModel, data: Dataset) -> None:
        self.parent = parent
        machine = parent.machine
        smaller = with_room(machine, min(len(data.rows), MOST_CENTRES))
        self._base = NumpyModel(structs.replace(parent.card, tests=()), smaller)
        # A monotone machine's vectors are limits, and no samples of air.
        is_monotone = machine.directions is not None
        anchors = parent.features(evidence.probes(parent, data.rows, 2)) if is_monotone else machine.vectors
        self._anchors = anchors[:: 1 + len(anchors) // MOST_ANCHORS]
        self._anchor_scores = feature_scores(machine, self._anchors)
        self._anchor_classes = machine.rule(self._anchor_scores)

    def update(self, data: Dataset) -> NumpyModel:
        """Return the model, corrected with these rows."""
        base = widened(self._base, data.rows, data.classes)
        machine = base.machine
        features = base.features(data.rows)
        weights = np.ones(len(features))
        labelled = around(machine, features, targets_of(machine, data.classes), GAMMA * weights)
        labelled = sparing_absent_classes(machine, labelled, data.classes)
        bands = joined(labelled, self._anchor_bands(data.classes))
        if data.ordered:
            air = evidence.probes(base, data.rows, seed=0)
            bands = joined(bands, evidence.holding_bands(self.parent, air, base.features(air), data))
        centres = features
        if len(features) > MOST_CENTRES:
            centres = features[most_typical(features, weights, MOST_CENTRES)]
        if machine.directions is not None:
            sides = feature_sides(base.card.inputs)
            return NumpyModel(base.card, corrected_with_signs(machine, centres, bands, sides))
        machine = corrected(machine, centres, bands)
        return NumpyModel(_with_more_floors(base.card, machine, data) if data.ordered else base.card, machine)

    def anchor_counts(self, model: NumpyModel) -> Ints:
        """Return how many of the anchors a model puts in each class."""
        classes = model.machine.rule(feature_scores(model.machine, self._anchors))
        return np.bincount(classes, minlength=len(model.labels))

    def _anchor_bands(self, labelled: Ints) -> Bands:
        machine, classes = self.parent.machine, self._anchor_classes
        totals = np.where(np.isin(classes, labelled), LABELLED_CLASS_WEIGHT, ABSENT_CLASS_WEIGHT)
        scores = np.where(np.isnan(targets_of(machine, classes)), np.nan, self._anchor_scores)
        return around(machine, self._anchors, scores, GAMMA * totals / np.bincount(classes)[classes])


def _with_more_floors(card: Card, machine: Machine, data: Dataset) -> Card:
    """Return the card with the level floors that it had, and those that a new hazard sweep calls for."""
    if data.classes.min() > 0:  # a sweep starts from safe air, so make some
        clean = evidence.cleaned(NumpyModel(card, machine), data.rows)
        data = replace(data, rows=clean, classes=np.zeros_like(data.classes))
    swept = hazard.with_floors(card, machine, data)
    inputs = (
        structs.replace(new, at_least=tuple(dict.fromkeys(old.at_least + new.at_least)))
        for old, new in zip(card.inputs, swept.inputs, strict=True)
    )
    return structs.replace(card, inputs=tuple(inputs))
