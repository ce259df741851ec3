"""One line of the table."""

from typing import NamedTuple


class Row(NamedTuple):
    """A figure beside its peer's and its target, as text, and whether it met that target."""

    what: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool = True

    @classmethod
    def of_ratio(cls, what, ours, peer, ratio, most_times=None, name=""):
        """Return a row that shows our figure as so many times the peer's, and is judged by that alone."""
        ours = f"{ours}; {name} {ratio:.2f}×" if name else f"{ours}; {ratio:.2f}×"
        if most_times is None:
            return cls(what, ours, peer)
        return cls(what, ours, peer, f"{name} ≤ {most_times:g}× the peer's".strip(), ratio <= most_times)

    @property
    def result(self):
        if not self.met:
            return "MISSED"
        return "met" if self.target else ""

    def markdown(self):
        return f"| {self.what} | {self.ours} | {self.peer} | {self.target} | {self.result} |"
