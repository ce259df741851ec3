from contextlib import closing
from types import SimpleNamespace

import pytest

from firmware_bridge.device import Attachment
from firmware_bridge.drivers.modbus.line import Line, Unit
from firmware_bridge.drivers.pcf8574 import Pcf8574
from firmware_bridge.relays import Relays, Wish
from firmware_bridge.simulated.i2c_bus import SimulatedBus
from tests.firmware_bridge.rig import simulator


@pytest.fixture
def pcf():
    now = [0]
    board = Pcf8574(driver="pcf8574", period_s=0)
    relays = Relays(clock=lambda: now[0])
    chip = simulator(board)
    with closing(board.talk(SimulatedBus(0x20, chip), [Attachment(board, relays)])) as rounds:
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
    write = pcf.chip.write
    pcf.chip.write = lambda data: None
    assert [list(next(pcf.rounds).troubles) for _ in range(3)] == [[], [], [0]]
    pcf.chip.write = write
    assert next(pcf.rounds) == ({0: False}, {}, 0)


def test_a_modbus_release_is_written_at_once_though_the_same_wishes_were_tried_before():
    relays = Relays()
    coils = [False, False]
    both_off = {0: Wish.RELEASE, 1: Wish.RELEASE}

    def write_coil(unit, coil, on):
        coils[coil] = on
        if coil == 1:  # a verdict comes in the middle of the line's turn
            relays.want(both_off | {0: Wish.ENERGISE})

    master = SimpleNamespace(write_coil=write_coil, read_coils=lambda unit, first, count: coils[:count])
    rounds = Line(master, [Unit(1, 1, [], relays)]).messages()
    for wishes, expected in [({0: Wish.RELEASE}, False), (both_off, True), (both_off, False)]:
        relays.want(wishes)
        assert next(rounds).energised[0] is expected and next(rounds) is None
