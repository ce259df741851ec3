import signal
import threading

import pytest

from edge.bell import Bell
from edge.daemon.inbox import Inbox


def test_rings_are_kept_and_count_as_one():
    bell = Bell()
    assert not bell.wait(-1)
    bell.ring()
    bell.ring()
    assert [bell.wait(0), bell.wait(0)] == [True, False]


def test_no_mail_is_lost_or_left_waiting_among_many_senders():
    box = Inbox()
    senders = [
        threading.Thread(target=lambda name=name: [box.put((name, n)) for n in range(2000)]) for name in "abc"
    ]
    for sender in senders:
        sender.start()
    taken = [box.take(30) for _ in range(6000)]
    assert sorted(taken, key=lambda mail: mail[0]) == [(name, n) for name in "abc" for n in range(2000)]


@pytest.fixture
def alarm_signal():
    before = signal.signal(signal.SIGALRM, lambda *_: None)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def test_a_signal_at_the_end_of_a_wait_does_not_make_it_endless(alarm_signal):
    box = Inbox()
    rescue = threading.Timer(30, box.put, ["the wait did not end"])
    rescue.start()
    try:
        for early_us in range(0, 200, 2):
            signal.setitimer(signal.ITIMER_REAL, 0.002 - early_us / 1e6)
            assert box.take(0.002) is None
    finally:
        rescue.cancel()
