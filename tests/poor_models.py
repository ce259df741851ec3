"""Models that say not to rely on them."""

from msgspec import structs

from edge import load_model
from edge.model import lssvm_file


def marked(source, path, distrust):
    """Write a copy of a model with this verdict in its card."""
    model = load_model(source)
    path.write_bytes(lssvm_file.encode(structs.replace(model.card, distrust=distrust), model.machine))
    return path
