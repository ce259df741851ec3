"""The page, the text and the message, for any report that decodes."""

import random
from html.parser import HTMLParser

import msgspec
import pytest
from msgspec import inspect

from edge.console.screen import wrap
from edge.report.fitting import fitted_json
from edge.report.page import report_page
from edge.report.records import Episode, ShiftReport
from edge.report.text import report_lines
from edge.text import printable
from tests.journals import DAY

MARKUP = "</td></title><script>alert(1)</script><img src=x>\"'&\x1b[2J"
TEXTS = [MARKUP, "", "good", "standing", "switch", "crash", "Europe/Warsaw", "瓦斯" * 90]
NUMBERS = [0.0, -1.0, 0.5, DAY, DAY + 60, 1e308, -1e308, 5e-324, 253402300799.0, -62135596800.0]
OWN_TAGS = "html head meta title style body h1 h2 p section table thead tr th td div footer span"


def any_value(kind, noise):
    match kind:
        case inspect.StructType():
            return {field.encode_name: any_value(field.type, noise) for field in kind.fields}
        case inspect.UnionType():
            return any_value(noise.choice(kind.types), noise)
        case inspect.ListType():
            return [any_value(kind.item_type, noise) for _ in range(noise.randrange(3))]
        case inspect.DictType():
            return {text: any_value(kind.value_type, noise) for text in noise.sample(TEXTS, 2)}
        case inspect.LiteralType():
            return noise.choice(kind.values)
        case inspect.EnumType():
            return noise.choice(list(kind.cls))
    choices = {
        "Str": TEXTS,
        "Float": NUMBERS,
        "Int": [1, -1, 2**63 - 1],
        "Bool": [True, False],
        "None": [None],
    }
    return noise.choice(choices[type(kind).__name__.removesuffix("Type")])


def test_any_report_that_decodes_is_shown_as_text_alone():
    noise = random.Random(0)
    kind = inspect.type_info(ShiftReport)
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    for _ in range(60):
        report = msgspec.json.decode(msgspec.json.encode(any_value(kind, noise)), type=ShiftReport)
        page = report_page(report)
        parser.feed(page)
        assert "\x1b" not in page
        assert all(
            len(part) <= 80 and part.isprintable()
            for line in report_lines(report)
            for part in wrap(printable(line))
        )
    assert tags == set(OWN_TAGS.split())


def test_an_hour_that_comes_twice_names_its_zone():
    start = 1792886400  # 02:00 summer time in Warsaw, an hour before the clocks go back
    alarm = Episode(start=start + 1800, end=start + 5400, seconds=3600, ending="ended")
    page = report_page(ShiftReport(start=start, end=start + 7200, timezone="Europe/Warsaw", alarms=[alarm]))
    assert "02:30:00 CEST" in page
    assert "02:30:00 CET" in page


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("Etc/GMT+8", "Etc/GMT+8 (UTC-08:00)."),
        ("Asia/Kolkata", "Asia/Kolkata (UTC+05:30)."),
        ("Europe/Warsaw", "Europe/Warsaw (UTC+02:00, and later UTC+01:00)."),
    ],
)
def test_a_zone_has_its_offset(zone, shown):
    assert f"Times are in {shown}" in report_lines(
        ShiftReport(start=1792886400, end=1792893600, timezone=zone)
    )


def test_an_unknown_zone_is_shown_as_utc():
    assert "UTC, since the zone Mars/Olympus" in report_page(
        ShiftReport(start=0, end=1, timezone="Mars/Olympus")
    )


@pytest.mark.parametrize(("alarms", "faults"), [(3, 3), (3, 5000), (5000, 3)])
def test_a_message_fits_and_counts_what_it_leaves_out(alarms, faults):
    episode = Episode(start=DAY, reason="simulated " * 10)
    report = ShiftReport(
        start=DAY, end=DAY + 1, worst="alarm", alarms=[episode] * alarms, faults=[episode] * faults
    )
    payload = fitted_json(report, 256_000)
    sent = msgspec.json.decode(payload, type=ShiftReport)
    assert len(payload) <= 256_000
    assert min(len(sent.alarms), len(sent.faults)) == 3
    assert len(sent.faults) + sent.left_out.get("faults", 0) == faults == len(report.faults)
    assert f"Alarms: {alarms}." in report_page(sent)
