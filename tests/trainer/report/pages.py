"""Reading a report's page, for the tests of all the pages."""

import re
from html.parser import HTMLParser


class Page(HTMLParser):
    """A page's text by section.

    Reading one checks that it is inert, that every chart has real coordinates, and that no two ids clash.
    """

    def __init__(self, html):
        super().__init__()
        self.texts = {}
        self.section = ""
        self.charts = []
        self.ids = set()
        self.referred_to = set()
        self.feed(html)
        assert self.referred_to <= self.ids

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag not in ("script", "img", "image", "link", "iframe", "a")
        if tag == "use":  # a dot, whose shape is elsewhere in its chart
            self._refer(attributes.pop("href"))
        if "clip-path" in attributes:
            self._refer(attributes["clip-path"].removeprefix("url(").removesuffix(")"))
        assert not any(name.startswith("on") or name.endswith(("src", "href")) for name in attributes)
        assert not re.search("nan|inf", " ".join(attributes.get(key, "") for key in ("d", "x", "y")))
        if "id" in attributes:
            assert attributes["id"] not in self.ids
            self.ids.add(attributes["id"])
        if tag == "section":
            self.section = attributes.get("id", "")
        if attributes.get("class") == "chart":
            self.charts.append(attributes["aria-label"])

    def _refer(self, address):
        assert address.startswith("#")
        self.referred_to.add(address[1:])

    def handle_data(self, text):
        self.texts.setdefault(self.section, []).append(text)

    def __getitem__(self, section):
        return " ".join(" ".join(self.texts[section]).split())


def strokes(html, css_class):
    """Return each unbroken stroke that a class has, as a list of points. Height counts from the top."""
    found = []
    for path in re.findall(f'<g class="{css_class}"><path d="(.*?)"', html):
        for stroke in path.split("M")[1:]:
            found.append([(float(x), float(y)) for x, y in re.findall(r"([\d.]+) ([\d.]+)", stroke)])
    return found
