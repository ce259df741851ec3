"""paho's thread: it ends with its connection, and neither its failure nor its owner's goes unseen."""

import gc
import threading
import weakref
from contextlib import closing
from pathlib import Path

import pytest
from paho.mqtt.client import Client

from edge.errors import UserError
from edge.surface.mqtt import connection as connection_module
from edge.surface.mqtt import link as link_module
from edge.surface.mqtt.connection import Connection, Unreachable
from edge.surface.mqtt.settings import MqttSettings, load_access
from tests.broker import DeafBroker, eventually


def connection_to(url, **keys):
    return Connection(load_access(MqttSettings(url=url, **keys), Path()), "face-1", mqtt5=True)


def test_the_will_is_sent_when_the_owner_of_a_connection_hangs(surface, monkeypatch):
    monkeypatch.setattr(connection_module, "MIN_KEEPALIVE_S", 1)
    broker, heard = surface()
    with closing(connection_to(broker.url, timeout_s=1)) as connection:
        connection.open(will=("firedamp/face-1/state", b'{"state": "offline"}'))
        eventually(lambda: heard.state() == "offline")
        with pytest.raises(Unreachable, match="was lost"):
            eventually(lambda: connection.wait(0))


def test_closing_waits_for_no_answer_and_leaves_nothing_to_collect(stack):
    broker = stack.enter_context(closing(DeafBroker()))
    gc.disable()
    stack.callback(gc.enable)
    before = set(threading.enumerate())
    connection = connection_to(broker.url, timeout_s=60)
    connection.open()
    connection.publish("firedamp/face-1/state", bytes(20_000_000))  # more than the sockets hold
    client = weakref.ref(connection._client)
    connection.close()
    del connection
    assert client() is None
    assert set(threading.enumerate()) <= before


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_exception_in_paho_ends_the_connection_and_is_named(stack, monkeypatch):
    broker = stack.enter_context(closing(DeafBroker()))
    monkeypatch.setattr(Client, "loop_read", lambda _: {}["a reason code that does not exist"])
    with closing(connection_to(broker.url)) as connection, pytest.raises(UserError, match="not MQTT"):
        connection.open()


def test_a_hang_in_paho_shows_as_trouble_and_then_as_a_fault(surface, start_link, stack, monkeypatch):
    monkeypatch.setattr(link_module, "LOOKUP_PATIENCE_S", 2)
    monkeypatch.setattr(link_module, "TIMEOUTS_TO_CONNECT", 0)
    broker, heard = surface()
    released = threading.Event()
    stack.callback(released.set)
    loop = Client.loop
    monkeypatch.setattr(Client, "loop", lambda client: released.wait() and loop(client))
    link = start_link(broker.url, timeout_s=1)
    eventually(lambda: "the MQTT link has made no progress" in link.report().trouble)
    assert link.report().state.startswith("not connected") and "does not answer" in link.report().trouble
    released.set()
    eventually(lambda: heard.state() and not link.report().trouble)
