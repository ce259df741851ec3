"""One line of the table."""

from typing import NamedTuple


class Row(NamedTuple):
    """A figure beside its peer's and its target, as text, and whether it met that target."""

    what: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool = True

    @property
    def result(self):
        if not self.met:
            return "MISSED"
        return "met" if self.target else ""

    def markdown(self):
        return f"| {self.what} | {self.ours} | {self.peer} | {self.target} | {self.result} |"
