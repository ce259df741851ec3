"""Filling in a page's template. All text is escaped, so a table can put nothing but text on a page."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge import __version__
from edge.text import printable
from trainer import words

FILTERS = (
    words.bare_reading,
    words.counted,
    words.figure,
    words.listed,
    words.percent,
    words.reading,
    words.score,
    words.short,
    words.shown_unit,
)


def render(template: str, **values: object) -> str:
    """Return the page that a template makes of the values. The template draws its charts with `plotter`."""
    from trainer.report.plotting import plotter  # matplotlib is slow to import, and only a page needs it

    with plotter() as page_plotter:
        return (
            _environment().get_template(template).render(version=__version__, plotter=page_plotter, **values)
        )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("trainer.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
    )
    for function in FILTERS:
        environment.filters[function.__name__] = function
    return environment


def _visible(value: object) -> object:
    """Spell out control characters. Escaping leaves them, and they can reverse text or fail to encode."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return printable(value)
    return value
