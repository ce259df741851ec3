"""Makes SVG for a page with matplotlib: quietly, repeatably, and free of the user's settings."""

import io
import logging
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from xml.etree import ElementTree


@contextmanager
def _quiet_import() -> Iterator[None]:
    """Keep matplotlib's first import from printing anything, or failing over a bad MPLBACKEND.

    It remarks on its font cache, a read-only home and a faulty matplotlibrc. None of them matters here.
    """
    logger = logging.getLogger("matplotlib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    backend = os.environ.pop("MPLBACKEND", None)
    first_import = "matplotlib" not in sys.modules
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend and first_import:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend  # for the caller's own plots


with _quiet_import():
    import matplotlib
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

PIXELS_AN_INCH = 72  # in matplotlib's SVG, where a point is one unit
CLASS_PREFIX = "."  # an artist whose gid is ".name" gets the class "name"
SETTINGS = {
    "svg.fonttype": "none",  # real text, which the browser shows in its own fonts
    "svg.hashsalt": "firedamp",  # or the ids would be random
    "text.parse_math": False,
    "font.family": "DejaVu Sans",  # it comes with matplotlib, so every machine lays text out alike
}
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
FURTHER_DECIMALS = re.compile(r"(?<=\.\d)\d+")

_settings_lock = threading.Lock()  # matplotlib's settings belong to the whole process


@contextmanager
def own_settings(style: Mapping[str, object]) -> Iterator[None]:
    """Draw with matplotlib's defaults and `style`, and then give the caller's settings back."""
    settings: dict[Any, Any] = {**matplotlib.rcParamsDefault, **SETTINGS, **style}
    del settings["backend"]
    with _settings_lock, warnings.catch_warnings(), matplotlib.rc_context(settings):
        # Only the font that measures the text lacks the glyph. The browser will have it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def new_figure() -> Figure:
    """Return a figure whose display units are the SVG's pixels."""
    figure = Figure(dpi=PIXELS_AN_INCH, frameon=False)
    FigureCanvasSVG(figure)  # so that text is measured as it will be drawn
    return figure


def inline_svg(figure: Figure, id_prefix: str, attributes: Mapping[str, str]) -> str:
    """Return the figure as an <svg> element for an HTML page, where CSS sets its size.

    Ids are shared by the whole page, so each figure needs its own `id_prefix`.
    """
    file = io.StringIO()
    FigureCanvasSVG(figure).print_svg(file, metadata=NO_METADATA)  # type: ignore[no-untyped-call]
    root = ElementTree.fromstring(file.getvalue())
    root.remove(root[0])  # a style sheet, which would apply to the whole page
    root.attrib = {**attributes, "viewBox": root.attrib["viewBox"]}
    for element in root.iter():
        _fit_for_page(element, id_prefix)
    return ElementTree.tostring(root, encoding="unicode")


def _fit_for_page(element: ElementTree.Element, id_prefix: str) -> None:
    element.tag = element.tag.removeprefix(SVG_NAMESPACE)
    attributes = element.attrib
    if element.tag == "g":  # nothing refers to a group
        gid = attributes.pop("id", "")
        if gid.startswith(CLASS_PREFIX):
            attributes["class"] = gid.removeprefix(CLASS_PREFIX)
    if "id" in attributes:
        attributes["id"] = id_prefix + attributes["id"]
    if XLINK_HREF in attributes:
        attributes["href"] = attributes.pop(XLINK_HREF).replace("#", "#" + id_prefix)
    if "clip-path" in attributes:
        attributes["clip-path"] = attributes["clip-path"].replace("#", "#" + id_prefix)

    # Six decimals of a pixel, and the indents, would be half of the page's bytes.
    if "d" in attributes:
        attributes["d"] = " ".join(FURTHER_DECIMALS.sub("", attributes["d"]).split())
    element.tail = None
    if element.tag != "text":
        element.text = None
