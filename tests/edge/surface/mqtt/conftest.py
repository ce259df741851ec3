import os

import pytest

from edge.monitor.inputs import Plan
from edge.monitor.monitor import Monitor
from edge.surface.link import Site
from edge.surface.mqtt.link import MqttLink
from edge.surface.mqtt.settings import MqttSettings
from tests.broker import Broker, Subscriber


@pytest.fixture
def surface(tmp_path, stack):
    """Starts a broker and a subscriber to it."""

    def start(guarded=""):
        broker = Broker(tmp_path, guarded).start()
        stack.callback(broker.stop)
        subscriber = Subscriber(broker)
        stack.callback(subscriber.close)
        return broker, subscriber

    return start


@pytest.fixture
def start_link(tmp_path, stack):
    """Starts the link alone, and offers it one verdict."""

    def start(url, **keys):
        site = Site("face-1", tmp_path, tmp_path / "state", False, (), ())
        link = MqttLink(MqttSettings(url=url, **keys), site)
        link.start()
        stack.callback(link.stop)
        link.offer(Monitor(Plan([])).step(0))
        return link

    return start


@pytest.fixture
def at_start_up(tmp_path, monkeypatch):
    """Has each Python program that the test starts run a line of code first."""

    def write(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return write
