"""What a gateway tells about itself, beside its verdicts. The fields are public JSON."""

from msgspec import Struct

from edge.update_report import UpdateReport


class Facts(Struct):
    """What a gateway runs. The deciding loop replaces single fields, and the links read them."""

    config: str = ""  # its digest
    model: str | None = None  # its short checksum
    candidate: str | None = None  # of the model in shadow
    update: UpdateReport | None = None
