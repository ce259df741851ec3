"""The share of recent air that the model has not seen. It raises nothing, and nothing learns from it."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edge.monitor.memory import WINDOW_SAMPLES
from edge.monitor.plan.models import Grader, feed_rows, feed_values
from edge.monitor.stretch import Stretch

SAMPLE_S = 60.0
CHANGED_SHARE = 0.5
FEWEST_SAMPLES = 60  # so that a few minutes of gas give no advice
ADVICE = "Check the sensors. Then label the rows that edge-train pick chooses, and run edge-train update"


class Count(NamedTuple):
    """Some samples of the air, and how many of them the model has not seen."""

    samples: int = 0
    unseen: int = 0

    @property
    def share(self) -> float | None:
        return self.unseen / self.samples if self.samples else None

    def has_changed(self) -> bool:
        """Return whether so much of the air is new to the model that a person should look into it."""
        return self.samples >= FEWEST_SAMPLES and self.unseen >= CHANGED_SHARE * self.samples


class UnseenAir:
    """Takes one sample in each minute of running time in which the model has all its inputs."""

    def __init__(self, model: str = "", flags: str = "") -> None:
        """Start with the flags of an earlier run, for the model that has this checksum."""
        self.model = model
        self._grader: Grader | None = None
        self._flags = deque((flag == "1" for flag in flags), WINDOW_SAMPLES)
        self._waiting: list[list[float]] = []  # samples are judged together, which is quicker
        self._minute = -1.0  # of the last sample
        self._whole_run = Count()

    def configure(self, grader: Grader | None) -> None:
        """Take the model of a new plan. Another model starts with no samples."""
        self._judge()
        self._grader = grader
        if grader and grader.model.checksum != self.model:
            self.model = grader.model.checksum
            self._flags.clear()
            self._minute = -1.0
            self._whole_run = Count()

    def follow(self, now: float, good: Mapping[str, float]) -> bool:
        """Take a sample of these values if one is due, and say whether it did."""
        if not self._grader or now // SAMPLE_S <= self._minute:
            return False
        values = feed_values(self._grader.feeds, good)
        if values is not None:
            self._add([values], now)
        return values is not None

    def pass_over(self, stretch: Stretch) -> None:
        """Take the samples that are due in quiet rows. The model has its inputs in all of them, or in none."""
        if not self._grader:
            return
        minutes = np.maximum(stretch.now // SAMPLE_S, self._minute)
        due = np.flatnonzero(minutes[1:] > minutes[:-1]) + 1
        if due.size:
            good = {name: values[due] for name, values in stretch.good().items()}
            rows = feed_rows(self._grader.feeds, good, due.size)
            if not np.isnan(rows).any():
                self._add(rows.tolist(), stretch.now.item(-1))

    def recent(self) -> Count:
        """Return the count of the latest samples, which earlier runs may have taken."""
        self._judge()
        return Count(len(self._flags), sum(self._flags)) if self._grader else Count()

    def whole_run(self) -> Count:
        """Return the count of all samples since the start, or since this model came."""
        self._judge()
        return self._whole_run

    def flags(self) -> str:
        """Return the latest samples as they are stored."""
        self._judge()
        return "".join(["1" if flag else "0" for flag in self._flags])

    def _add(self, rows: list[list[float]], now: float) -> None:
        self._minute = now // SAMPLE_S
        self._waiting += rows
        if len(self._waiting) >= WINDOW_SAMPLES:
            self._judge()

    def _judge(self) -> None:
        rows, self._waiting = self._waiting, []
        if rows and self._grader:
            with suppress(Exception):  # it is only shown, so its failure must not stop the monitor
                flags = self._grader.novelty.unseen(np.array(rows, float)).tolist()
                self._flags.extend(flags)
                samples, unseen = self._whole_run
                self._whole_run = Count(samples + len(flags), unseen + sum(flags))
