from contextlib import closing, nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from edge.config.signature import signature
from firmware_bridge.device import Attachment
from firmware_bridge.drivers import gpio
from firmware_bridge.drivers.gpio import Gpio
from firmware_bridge.drivers.pcf8574 import Pcf8574
from firmware_bridge.protocols.modbus_line import Line, Unit
from firmware_bridge.relays import Relays, Wish
from firmware_bridge.simulated.i2c_bus import SimulatedBus


@pytest.fixture
def pcf():
    now = [0]
    board, relays = Pcf8574(driver="pcf8574", period_s=0), Relays(clock=lambda: now[0])
    chip = board.chip(dict)
    with closing(board.poll(SimulatedBus(0x20, chip), Attachment(board, relays))) as rounds:
        relays.want({0: Wish.ENERGISE, 2: Wish.RELEASE})
        assert next(rounds).energised == {0: False, 2: False}  # nothing is energised before it is read
        assert next(rounds).energised == {0: True, 2: False} and chip.pins == 0xFE
        yield SimpleNamespace(now=now, relays=relays, chip=chip, rounds=rounds)


def test_a_kept_relay_that_browns_out_is_not_energised_by_its_neighbours_write(pcf):
    pcf.relays.want({0: Wish.KEEP, 2: Wish.ENERGISE})
    assert next(pcf.rounds).energised == {0: True, 2: True}
    pcf.chip.pins = 0xFF
    assert [next(pcf.rounds).energised for _ in range(2)] == [{0: False, 2: False}, {0: False, 2: True}]


def test_a_wish_that_is_not_renewed_lapses_with_no_edge_on_the_heartbeat(pcf):
    pcf.relays.want({0: Wish.ENERGISE, 2: Wish.ENERGISE}, heartbeats=[2])
    next(pcf.rounds)
    pcf.now[0] = 3
    assert next(pcf.rounds).energised == {0: False, 2: True} and pcf.chip.pins == 0xFB


def test_a_relay_that_leaves_the_config_is_released_and_then_left_alone(pcf):
    pcf.relays.want({2: Wish.RELEASE})
    assert [next(pcf.rounds).energised for _ in range(2)] == [{0: False, 2: False}, {2: False}]


def test_a_stuck_relay_is_tried_again_and_reported(pcf):
    pcf.relays.want({0: Wish.RELEASE})
    write, pcf.chip.write = pcf.chip.write, lambda data: None
    assert [list(next(pcf.rounds).troubles) for _ in range(3)] == [[], [], [0]]
    pcf.chip.write = write
    assert next(pcf.rounds) == ({0: False}, {}, 0)


def test_a_modbus_release_is_written_at_once_though_the_same_wishes_were_tried_before():
    relays, coils, both_off = Relays(), [False, False], {0: Wish.RELEASE, 1: Wish.RELEASE}

    def write_coil(unit, coil, on):
        coils[coil] = on
        if coil == 1:  # a verdict comes in the middle of the line's turn
            relays.want(both_off | {0: Wish.ENERGISE})

    master = SimpleNamespace(write_coil=write_coil, read_coils=lambda unit, first, count: coils[:count])
    rounds = Line(master, [Unit(1, 1, [], relays)]).messages()
    for wishes, expected in [({0: Wish.RELEASE}, False), (both_off, True), (both_off, False)]:
        relays.want(wishes)
        assert next(rounds).energised[0] is expected and next(rounds) is None


def test_gpio_lines_start_released_and_a_new_one_leaves_the_others_alone(monkeypatch):
    gpiod = pytest.importorskip("gpiod")
    board, relays, levels = Gpio(driver="gpio", chip="/dev/gpiochip977"), Relays(clock=lambda: 0), {}
    relays.want({17: Wish.ENERGISE})
    with pytest.raises(OSError, match="/dev/gpiochip977 refuses"):
        next(board.connect([Attachment(board, relays)]))

    def request_lines(path, config, consumer):
        [(line, settings)] = config.items()
        levels[line] = settings.output_value
        return SimpleNamespace(
            set_value=levels.__setitem__, get_value=levels.get, release=lambda: levels.pop(line)
        )

    monkeypatch.setattr(gpiod, "request_lines", request_lines)
    relays.wait = lambda timeout_s: None
    with closing(board.connect([Attachment(board, relays)])) as rounds:
        assert [next(rounds).energised for _ in range(2)] == [{17: False}, {17: True}]
        relays.want({17: Wish.KEEP, 18: Wish.RELEASE})
        assert next(rounds).energised == {17: True, 18: False}
    assert levels == {}


@pytest.fixture
def chips(tmp_path, monkeypatch):
    """Simulated GPIO chips: give their labels by number, or None for one that may not be opened."""
    gpiod, labels = pytest.importorskip("gpiod"), {}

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
    board, relays = Gpio(driver="gpio"), Relays(clock=lambda: 0)
    before = signature(board, {}), board.line()
    chips(labels)
    relays.want({17: Wish.RELEASE})
    with pytest.raises(OSError, match=trouble):
        next(board.connect([Attachment(board, relays)]))
    assert (signature(board, {}), board.line()) == before
