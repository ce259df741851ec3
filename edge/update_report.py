"""What became of the last signed model that was offered to a gateway. The fields are public JSON."""

from typing import Literal

from msgspec import Struct

Stage = Literal["shadow", "live"]

MAX_REASON_LENGTH = 500  # so that a report fits in a request to the daemon


class UpdateReport(Struct, frozen=True):
    """The outcome of one update. The serial and the stage are known only once its signature is verified."""

    id: str = ""  # a short hash of the file or the message
    serial: int | None = None
    stage: Stage | None = None
    model: str | None = None  # its short checksum, if it was taken
    refusal: str = ""  # empty if it was taken
    note: str = ""

    def sentence(self) -> str:
        """Say what became of the update."""
        name = f"update {self.serial}" if self.serial else "an update"
        if self.refusal:
            text = f"{name} was refused: {self.refusal}"
        else:
            text = f"{name} was taken: model {self.model}, {'live' if self.stage == 'live' else 'in shadow'}"
        return f"{text} ({self.note})" if self.note else text
