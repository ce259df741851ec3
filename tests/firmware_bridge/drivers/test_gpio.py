from contextlib import closing, nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from edge.config.signature import signature
from firmware_bridge.device import Attachment
from firmware_bridge.drivers import gpio
from firmware_bridge.drivers.gpio import Gpio
from firmware_bridge.relays import Relays, Wish
from tests.firmware_bridge.rig import talking


def test_gpio_lines_start_released_and_a_new_one_leaves_the_others_alone(monkeypatch):
    gpiod = pytest.importorskip("gpiod")
    board = Gpio(driver="gpio", chip="/dev/gpiochip977")
    relays = Relays(clock=lambda: 0)
    levels = {}
    relays.want({17: Wish.ENERGISE})
    with pytest.raises(OSError, match="/dev/gpiochip977 refuses"):
        next(talking(Attachment(board, relays)))

    def request_lines(path, config, consumer):
        [(line, settings)] = config.items()
        levels[line] = settings.output_value
        return SimpleNamespace(
            set_value=levels.__setitem__, get_value=levels.get, release=lambda: levels.pop(line)
        )

    monkeypatch.setattr(gpiod, "request_lines", request_lines)
    relays.wait = lambda timeout_s: None
    with closing(talking(Attachment(board, relays))) as rounds:
        assert [next(rounds).energised for _ in range(2)] == [{17: False}, {17: True}]
        relays.want({17: Wish.KEEP, 18: Wish.RELEASE})
        assert next(rounds).energised == {17: True, 18: False}
    assert levels == {}


@pytest.fixture
def chips(tmp_path, monkeypatch):
    """Simulated GPIO chips: give their labels by number, or None for one that may not be opened."""
    gpiod = pytest.importorskip("gpiod")
    labels = {}

    def chip(path):
        if not (label := labels[Path(path).name]):
            raise PermissionError(path)
        return nullcontext(SimpleNamespace(get_info=lambda: SimpleNamespace(label=label)))

    def request_lines(path, config, consumer):
        raise OSError("a simulated refusal")

    def fit(by_number):
        for number, label in by_number.items():
            labels[f"gpiochip{number}"] = label
            (tmp_path / f"gpiochip{number}").touch()

    monkeypatch.setattr(gpio, "DEV", tmp_path)
    monkeypatch.setattr(gpiod, "Chip", chip)
    monkeypatch.setattr(gpiod, "request_lines", request_lines)
    return fit


@pytest.mark.parametrize(
    ("labels", "trouble"),
    [
        ({0: "gpio-brcmstb@107d508500", 1: None, 4: "pinctrl-rp1"}, "gpiochip4 refuses"),
        ({0: "pinctrl-rp1", 10: "gpio-brcmstb@107d508500"}, "gpiochip0 refuses"),
        ({0: "raspberrypi-exp-gpio", 1: "pinctrl-bcm2711"}, "gpiochip1 refuses"),
        ({0: "ftdi-cbus", 2: "pinctrl-bcm2835"}, "gpiochip2 refuses"),
        ({0: "another-board", 1: "another-board"}, "gpiochip0 refuses"),
        ({0: "gpio-brcmstb@107d508500", 4: None}, "header's chip cannot be opened"),
    ],
)
def test_the_headers_chip_is_found_by_its_label_and_keeps_the_boards_signature(chips, labels, trouble):
    board = Gpio(driver="gpio")
    relays = Relays(clock=lambda: 0)
    before = signature(board, {}), board.line()
    chips(labels)
    relays.want({17: Wish.RELEASE})
    with pytest.raises(OSError, match=trouble):
        next(talking(Attachment(board, relays)))
    assert (signature(board, {}), board.line()) == before
