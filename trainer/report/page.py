"""The template environment. All text is escaped, so a table can put nothing but text on a page."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge import __version__
from edge.text import printable
from trainer import words


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(version=__version__, **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("trainer.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
    )
    for function in (words.counted, words.figure, words.listed, words.percent, words.score, words.short):
        environment.filters[function.__name__] = function
    return environment


def _visible(value: object) -> object:
    """Escaping leaves control characters, which can reverse the text around them or fail to encode."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
