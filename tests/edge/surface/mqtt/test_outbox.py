"""The outbox alone, on a real journal."""

import threading

from edge.surface.link import Site
from edge.surface.mqtt.messages import Messages
from edge.surface.mqtt.outbox import Outbox
from tests.broker import add_events, eventually
from tests.support import PATIENCE_S


def test_a_stop_gets_the_last_events_though_an_earlier_read_was_under_way(tmp_path, stack):
    reading = threading.Event()

    def wake_sender():
        """Hold the first read open until the next is asked for."""
        if not reading.is_set():
            reading.set()
            eventually(outbox._woken.is_set)

    add_events(tmp_path, 1)
    outbox = Outbox(Messages(Site("face-1", tmp_path, tmp_path, False, (), ())), "broker", wake_sender)
    outbox.worker.start()
    stack.callback(outbox.close, PATIENCE_S)
    assert reading.wait(PATIENCE_S)
    add_events(tmp_path, 1)
    outbox.read_now(PATIENCE_S)
    assert len(outbox.waiting) == 2
