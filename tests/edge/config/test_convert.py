"""Any wrong value, in the file's own tables and in each driver's and link's, is refused by its key."""

import tomllib
from pathlib import Path

import msgspec
import pytest

from edge.config.convert import typed
from edge.config.schema import FileSettings
from edge.errors import UserError
from edge.surface import LINKS, link_class
from firmware_bridge.registry import DRIVERS, driver_class
from tests.support import EXAMPLES

ODD_VALUES = [True, -1, 1e300, float("nan"), "", "word", [], [1, 2, 3], [["a"]], [{}], {}, {"a": {"b": 1}}]
KINDS = [*map(driver_class, DRIVERS), *(link_class(name).settings_type for name in LINKS)]


def example():
    return tomllib.loads(Path(EXAMPLES, "gateway.toml").read_text("utf-8"))


def refusal(document):
    with pytest.raises(UserError) as caught:
        typed(document, FileSettings, other_keys=LINKS)
    return str(caught.value)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("hold_s", "5", "hold_s: expected a finite number (at least 0, at most 3600), not '5'"),
        ("range", [0], "range: expected a list of 2 values in [brackets], not [0]"),
        ("range", [[0, 5]], "range: expected a list of 2 values in [brackets], not [[0, 5]]"),
        ("range", [0, float("inf")], "range[1]: expected a finite number, not inf"),
        ("latch", ["alarm", "alram"], "latch[1]: unknown value 'alram'; did you mean 'alarm'?"),
        ("limits", {"alram": 1}, "limits: unknown key 'alram'; did you mean 'alarm'?"),
        ("limits", 1, "limits: expected one of 'cn', 'none', 'us' or a table, not 1"),
        ("unit", True, "unit: expected text in quotes, not true"),
    ],
)
def test_a_wrong_value_is_named_with_what_is_allowed(key, value, message):
    document = example()
    document["channels"]["co"][key] = value
    assert refusal(document) == f"channels.co.{message}"


def test_a_misspelt_link_is_suggested():
    assert refusal(example() | {"mqqt": {}}) == "unknown key 'mqqt'; did you mean 'mqtt'?"


@pytest.mark.parametrize("kind", [FileSettings, *KINDS], ids=lambda kind: kind.__name__)
def test_every_key_refuses_what_msgspec_refuses(kind):
    for field in msgspec.structs.fields(kind):
        for value in ODD_VALUES:
            try:
                msgspec.convert(value, field.type)
            except msgspec.ValidationError:
                with pytest.raises(UserError, match=rf"^{field.name}\b.*: \w"):
                    typed(value, field.type, field.name)
