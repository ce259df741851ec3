"""Copies of a model whose card says something else."""

from msgspec import structs

from edge import load_model
from edge.model import lssvm_file


def with_card(source, path, **changes):
    """Write a copy of a .lssvm model with these changes to its card, and return its path."""
    model = load_model(source)
    path.write_bytes(lssvm_file.encode(structs.replace(model.card, **changes), model.machine))
    return path
