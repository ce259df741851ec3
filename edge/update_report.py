"""What became of the last signed model that was offered to a gateway. The fields are public JSON."""

from msgspec import Struct


class UpdateReport(Struct, frozen=True):
    """The outcome of one update."""

    serial: int | None = None  # None if the message could not be verified
    refusal: str = ""
