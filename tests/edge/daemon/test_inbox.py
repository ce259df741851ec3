import queue

import pytest

from edge.daemon import inbox


def test_a_full_inbox_takes_an_item_only_once_there_is_room(monkeypatch):
    box = inbox.Inbox()
    for number in range(inbox.SIZE):
        box.put(number)
    taken = []
    monkeypatch.setattr(inbox.time, "sleep", lambda _: None)
    with pytest.raises(queue.Full):
        box.put("refused", timeout_s=2)

    monkeypatch.setattr(inbox.time, "sleep", lambda _: taken.append(box.take(0)))
    box.put(inbox.SIZE)
    assert taken == [0]
    assert [box.take(0) for _ in range(len(box) + 1)] == [*range(1, inbox.SIZE + 1), None]
