"""Finding all the mistakes of a config that was refused: in the file, its model, its forecast and its links."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.config.document import read_toml
from edge.config.gateway import Config, sound_parts
from edge.config.model import load_forecaster, load_grader
from edge.errors import Mistakes, UserError, at


@contextmanager
def every_mistake(path: Path, *, allow_poor: bool = False) -> Iterator[None]:
    """Add the config's other mistakes to the UserError that stops it from loading."""
    try:
        yield
    except UserError as first:
        try:
            _review(path, allow_poor)
        except UserError as every:
            if len(every.args) > len(first.args):
                raise every from None
        raise


def _review(path: Path, allow_poor: bool) -> None:
    config: Config | None = None
    with Mistakes() as mistakes:
        with mistakes.at(), at(path), Mistakes() as in_file:
            config = sound_parts(read_toml(path), path, in_file)
        if not config:
            return
        grader = None
        with mistakes.at():
            grader = load_grader(config, allow_poor=allow_poor)
        with mistakes.at():
            load_forecaster(config, grader, allow_poor=allow_poor)
        if "name" not in config.broken:  # which a link may need
            config.make_links(grader.model.labels if grader else ())
