import pytest

from firmware_bridge.addresses import split_address


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("10.0.0.7:502", ("10.0.0.7", 502)),
        ("[::1]:5020", ("::1", 5020)),
        ("Far:0", ("far", 0)),
    ],
)
def test_an_address_is_split(text, address):
    assert split_address(text) == address


def test_only_a_usual_port_may_be_left_out():
    assert split_address("far", usual_port=502) == ("far", 502)
    assert split_address("far") is None


@pytest.mark.parametrize(
    "text", ["", ":80", "far:70000", "far:80/1", "tcp://far:80", "::1:80", "[::1:80", "a@far:80", "a..b:80"]
)
def test_anything_else_is_no_address(text):
    assert split_address(text, usual_port=502) is None
