import threading
from types import SimpleNamespace

from edge.config.gateway import read_config
from edge.daemon.boards import Boards
from firmware_bridge.relays import Wish
from tests.support import CHANNELS, write_config

OUTPUTS = """
[devices.board]
driver = "gpio"
[outputs]
siren = { device = "board", relay = 1, role = "sounder" }
power = { device = "board", relay = 0, role = "trip" }
"""


def test_only_the_verdict_that_releases_a_trip_is_a_cut(tmp_path):
    config = read_config(write_config(tmp_path, rest=CHANNELS + OUTPUTS))
    board = config.board_signature("board")
    boards = Boards([])
    relays = boards.relays(board, threading.Event())
    boards.follow(config.outputs.values(), [board])

    def cuts(power, siren, kept=()):
        return boards.switch(SimpleNamespace(outputs={"power": power, "siren": siren}, kept=kept))

    assert not cuts(power=False, siren=False)
    assert not cuts(power=True, siren=True)
    assert not cuts(power=True, siren=False, kept=["power"])
    assert cuts(power=False, siren=True)
    assert list(relays.wishes().items()) == [(0, Wish.RELEASE), (1, Wish.ENERGISE)]
    assert not cuts(power=False, siren=True)
