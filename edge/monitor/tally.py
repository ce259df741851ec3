"""How a candidate in shadow has compared with the live model. These fields are stored in shadow.json."""

from msgspec import Struct


class ShadowAlarm(Struct):
    """An alarm that the candidate would have raised."""

    time: float  # in seconds since 1970
    reason: str
    shared: bool = False  # the live model alarmed too, at some time while it lasted


class Tally(Struct):
    """Counts of readings and of alarms, since either model last changed."""

    compared: int = 0  # readings that the live model graded too
    differed: int = 0
    milder: int = 0  # of those that differed
    alarms: int = 0  # that the candidate would have raised
    shared_alarms: int = 0
    live_alarms: int = 0
    caught_alarms: int = 0  # of the live model's, those in which the candidate alarmed too
    latest_alarms: list[ShadowAlarm] = []

    def sentences(self) -> list[str]:
        """Return the counts in words."""
        return [
            f"It differs from the live model in {self._share(self.differed)} of {self.compared} readings.",
            f"It is the milder in {self._share(self.milder)}.",
            f"Alarms that it would have raised: {self.alarms}, and {self.alarms - self.shared_alarms} of them alone.",
            f"Alarms of the live model that it missed: {self.live_alarms - self.caught_alarms} of {self.live_alarms}.",
        ]

    def _share(self, count: int) -> str:
        return f"{count} ({100 * count / self.compared:.3g} %)" if count else "0"
