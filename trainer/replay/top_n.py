"""Keeping the few that matter most of a stream of any length."""

import heapq
from typing import Generic, TypeVar

Item = TypeVar("Item")
MOST_KEPT = 300


class TopN(Generic[Item]):
    def __init__(self) -> None:
        self.count = 0  # of all that were offered
        self._heap: list[tuple[tuple[float, ...], int, Item]] = []

    def offer(self, item: Item, *weight: float) -> None:
        self.count += 1
        keep = heapq.heappush if len(self._heap) < MOST_KEPT else heapq.heappushpop
        keep(self._heap, (weight, -self.count, item))

    def top(self, most: int = MOST_KEPT) -> list[Item]:
        """The weightiest, in the order in which they came."""
        return [item for *_, item in sorted(heapq.nlargest(most, self._heap), key=lambda kept: -kept[1])]
