"""Which rows are unlike all that a model was trained on. It is for people to see, and changes no answer."""

import numpy as np
from numpy.typing import NDArray

from edge.model.base import Model
from edge.model.card import Floats
from edge.model.numpy_model import NumpyModel

FEWEST_VECTORS = 16  # fewer say too little of where the training rows were
MOST_VECTORS = 256  # which bounds the memory to 0.5 MB, and the time of a load
LAST_VECTORS = 64  # these are always used, since an update adds its rows at the end
RIDGE = 1e-6
TIMES_THE_USUAL = 2.0
USUAL_SHARE = 0.75


class Novelty:
    """Finds the rows that are `outside`, or far from the model's vectors.

    Only the vectors of an RBF or Laplacian .lssvm model stand for its rows. Any other model has only its range.
    """

    def __init__(self, model: Model) -> None:
        self._envelope = model.envelope
        self._spread: Spread | None = None
        if isinstance(model, NumpyModel) and model.machine.kernel.name in ("rbf", "laplacian"):
            vectors = _some_of(model.machine.vectors)
            if len(vectors) >= FEWEST_VECTORS:
                self._spread = Spread(model, vectors)

    def unseen(self, rows: Floats) -> NDArray[np.bool_]:
        """Return a flag for each row of finite, raw values."""
        outside = self._envelope.is_outside(rows)
        return outside | self._spread.is_far(rows) if self._spread else outside


class Spread:
    """Where a model's vectors lie, and how far from them a row may be.

    A row's remainder is the part of it that no mix of the vectors can make, in the kernel's own space. That is the
    variance of a Gaussian process. It shows a new pattern among the inputs, which a plain distance often hides.
    Each vector's remainder beside all the others shows what is usual.
    """

    def __init__(self, model: NumpyModel, vectors: Floats) -> None:
        self._model = model
        self._vectors = vectors
        likeness = model.machine.kernel(vectors, vectors)
        self._inverse = np.linalg.inv(likeness + RIDGE * np.eye(len(vectors)))
        own = 1 / self._inverse.diagonal()
        least = sorted(own.tolist())[int(USUAL_SHARE * len(own))]
        # A vector may be a mean of rows, with less noise than any row. The test vectors are real rows.
        if len(rows := model.card.known_rows()):
            noise = sorted(self._remainders(self._likeness(rows)).tolist())
            least = max(least, TIMES_THE_USUAL * noise[len(noise) // 2])
        self._most_remainders = np.maximum(TIMES_THE_USUAL * own, least)
        np.fill_diagonal(likeness, 0)
        self._least_likeness = np.sqrt(likeness.max(axis=1))  # at half the distance to its neighbour

    def is_far(self, rows: Floats) -> NDArray[np.bool_]:
        """Return which rows are neither close to their nearest vector, nor have a remainder that is usual there."""
        likeness = self._likeness(rows)
        nearest = likeness.argmax(axis=1)
        is_apart: NDArray[np.bool_] = likeness.max(axis=1) < self._least_likeness[nearest]
        return is_apart & (self._remainders(likeness) > self._most_remainders[nearest])

    def _likeness(self, rows: Floats) -> Floats:
        return self._model.machine.kernel(self._model.features(rows), self._vectors)

    def _remainders(self, likeness: Floats) -> Floats:
        explained: Floats = ((likeness @ self._inverse) * likeness).sum(axis=1)
        return 1 - explained


def _some_of(vectors: Floats) -> Floats:
    """Return at most MOST_VECTORS different ones: the last, and an even choice of the others."""
    if len(vectors) > MOST_VECTORS:
        others = len(vectors) - LAST_VECTORS
        room = MOST_VECTORS - LAST_VECTORS
        vectors = np.vstack([vectors[np.arange(room) * others // room], vectors[others:]])
    return np.array(list({vector.tobytes(): vector for vector in vectors}.values()))
