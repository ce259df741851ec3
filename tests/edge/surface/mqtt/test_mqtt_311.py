"""Events on MQTT 3.1.1, with a real mosquitto behind a proxy that makes it a simulated old broker."""

import json
import math
import socket
import threading
import time
from contextlib import suppress

import pytest

from edge.monitor.inputs import Plan
from edge.monitor.monitor import Monitor
from edge.surface.link import Site
from edge.surface.mqtt import delivery
from edge.surface.mqtt.link import MqttLink
from edge.surface.mqtt.settings import MqttSettings
from tests.broker import Broker, Subscriber, add_events, eventually, mqtt_config, stop_fully
from tests.support import SAFE

NO_EVENTS = "topic write firedamp/+/state\ntopic write firedamp/+/readings\ntopic read firedamp/#\n"
WRITE_ONLY = "topic write firedamp/face-1/#\n"
WRITE_AND_READ = WRITE_ONLY + "topic read firedamp/face-1/events\n"
UNCONFIRMED = "cannot be confirmed"
CONNECT, PUBLISH, SUBSCRIBE = 1, 3, 8


def read_packet(stream):
    """Return the next packet's first bytes and its body."""
    head = stream.read(1)
    length = 0
    for shift in range(0, 28, 7):
        byte = stream.read(1)
        if not byte:
            raise ConnectionResetError
        head += byte
        length |= (byte[0] & 127) << shift
        if byte[0] < 128:
            break
    return head, stream.read(length)


class Proxy:
    """Refuses MQTT 5, and can refuse a subscription or an event as other brokers do."""

    def __init__(self, port):
        self.refuses_5 = True
        self.on_subscribe = "pass"
        self.events_a_connection = math.inf
        self.subscriptions = self.events = self._events_at_connect = 0
        self._port = port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._server.accept()[:1], daemon=True).start()

    def _serve(self, client):
        self._events_at_connect = self.events
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._port)) as broker:
            for each in (client, broker):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_back, args=(broker, client), daemon=True).start()
            with client.makefile("rb") as stream, suppress(OSError):
                while True:
                    self._pass_on(*read_packet(stream), client, broker)
            broker.shutdown(socket.SHUT_RDWR)

    def _pass_on(self, head, body, client, broker):
        kind = head[0] >> 4
        self.subscriptions += kind == SUBSCRIBE
        if kind == PUBLISH and body[2:].startswith(b"firedamp/face-1/events"):
            self.events += 1
            if self.events - self._events_at_connect > self.events_a_connection:
                raise ConnectionResetError
        if kind == CONNECT and body[6] == 5 and self.refuses_5:
            client.sendall(b"\x20\x02\x00\x01")  # CONNACK: unacceptable protocol version
        elif kind != SUBSCRIBE or self.on_subscribe == "pass":
            broker.sendall(head + body)
        elif self.on_subscribe == "refuse":
            client.sendall(b"\x90\x03" + body[:2] + b"\x80")  # SUBACK: failure
        elif self.on_subscribe == "hang up":
            raise ConnectionResetError

    def _pass_back(self, broker, client):
        with suppress(OSError):
            while data := broker.recv(65536):
                client.sendall(data)


class Surface:
    def __init__(self, folder, stack, access):
        self._folder = folder
        self._stack = stack
        (folder / "acl").write_text(access)
        self.broker = Broker(folder, f"allow_anonymous true\nacl_file {folder}/acl")
        # With no limit on its queue, some builds of mosquitto hang up as they refuse.
        config = self.broker.config
        config.write_text(config.read_text().replace("max_queued_messages 0", "max_queued_messages 10000"))
        self.broker.start()
        stack.callback(self.broker.stop)
        self.heard = Subscriber(self.broker)
        self.proxy = Proxy(self.broker.guarded_port)
        stack.callback(self.heard.close)
        stack.callback(self.proxy.close)

    def allow(self, access):
        (self._folder / "acl").write_text(access)
        self.broker.reload()

    def start_link(self):
        site = Site("face-1", self._folder, self._folder / "state", False, (), ())
        self.link = MqttLink(MqttSettings(url=self.proxy.url, timeout_s=1.5), site)
        self.link.start()
        self._stack.callback(self.link.stop)

    def until(self, test):
        eventually(test, lambda: self.link.offer(Monitor(Plan([])).step(0)))

    def until_unconfirmed(self, backlog):
        self.until(
            lambda: UNCONFIRMED in self.link.report().trouble and self.link.report().backlog == backlog
        )

    def until_delivered(self, count):
        self.until(lambda: set(self.seqs()) >= set(range(1, count + 1)))
        self.until(lambda: (self.link.report().backlog, self.link.report().trouble) == (0, ""))

    def run_for(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def seqs(self):
        return [event["seq"] for event in self.heard.on("events")]

    def saved(self):
        return json.loads((self._folder / "state/mqtt-position.json").read_text())

    def last_sent(self):
        """Return the seq of the last unconfirmed event, or None until one is saved."""
        with suppress(FileNotFoundError, KeyError):
            return self.saved()["sent"]["seq"]


@pytest.fixture
def old_broker(tmp_path, stack):
    return lambda access: Surface(tmp_path, stack, access)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(delivery, "ECHO_RETRY_S", 1.0)
    monkeypatch.setattr(delivery, "UNANSWERED_RETRY_S", 2.0)


def test_echoed_events_go_once_and_an_old_position_file_is_followed(tmp_path, old_broker):
    surface = old_broker(WRITE_AND_READ)
    add_events(tmp_path / "state", 250)
    surface.start_link()
    surface.until_delivered(250)
    stop_fully(surface.link)
    assert surface.saved().keys() == {"version", "destination", "position"}
    assert (surface.saved()["version"], surface.saved()["position"]["seq"]) == (1, 250)
    add_events(tmp_path / "state", 5)
    surface.start_link()
    surface.until_delivered(255)
    assert surface.seqs() == list(range(1, 256))


def test_refused_events_wait_until_the_access_list_is_fixed(tmp_path, old_broker, quick_retries):
    surface = old_broker(WRITE_AND_READ)
    add_events(tmp_path / "state", 5)
    surface.start_link()
    surface.until_delivered(5)
    surface.allow(NO_EVENTS)
    add_events(tmp_path / "state", 250)
    surface.until(lambda: surface.proxy.events > 255)
    surface.until_unconfirmed(250)
    stop_fully(surface.link)
    assert (surface.saved()["position"]["seq"], surface.seqs()) == (5, [1, 2, 3, 4, 5])
    surface.start_link()
    surface.until_unconfirmed(250)
    surface.allow(WRITE_AND_READ)
    surface.until_delivered(255)
    assert surface.seqs() == list(range(1, 256))


def test_the_echo_of_a_later_event_confirms_no_earlier_one(tmp_path, old_broker):
    surface = old_broker(NO_EVENTS)
    add_events(tmp_path / "state", 3)
    surface.start_link()
    surface.until_unconfirmed(3)
    # That shows as soon as the first echo is missed, when the other two events have yet to be sent and refused.
    surface.until(lambda: surface.last_sent() == 3)
    surface.allow(WRITE_AND_READ)
    add_events(tmp_path / "state", 1)
    surface.until(lambda: surface.seqs() == [4])
    surface.until_unconfirmed(4)
    stop_fully(surface.link)
    assert surface.saved()["position"]["seq"] == 0


def test_a_gateway_that_may_only_write_sends_each_event_once_even_across_a_restart(tmp_path, old_broker):
    surface = old_broker(WRITE_ONLY)
    add_events(tmp_path / "state", 350)
    surface.start_link()
    surface.until(lambda: 350 in surface.seqs())
    surface.run_for(2)
    assert surface.seqs() == list(range(1, 351))
    stop_fully(surface.link)
    add_events(tmp_path / "state", 2)
    surface.start_link()
    surface.until(lambda: len(surface.seqs()) >= 353)
    surface.run_for(2)
    assert sorted(surface.seqs()[350:]) == [1, 351, 352]  # the probe, and the new ones
    surface.until_unconfirmed(352)


@pytest.mark.parametrize("answer", ["refuse", "hang up", "ignore"])
def test_events_arrive_however_the_subscription_is_refused(tmp_path, old_broker, quick_retries, answer):
    surface = old_broker(WRITE_AND_READ)
    surface.proxy.on_subscribe = answer
    add_events(tmp_path / "state", 150)
    surface.start_link()
    surface.until(lambda: 150 in surface.seqs())
    surface.until_unconfirmed(150)
    assert set(surface.seqs()) == set(range(1, 151))
    surface.proxy.on_subscribe = "pass"
    surface.until_delivered(150)


@pytest.mark.parametrize("acknowledged", [0, 1])
def test_a_broker_that_hangs_up_on_events_is_said_to_refuse_them(
    tmp_path, old_broker, quick_retries, monkeypatch, acknowledged
):
    surface = old_broker(NO_EVENTS)
    surface.proxy.events_a_connection = acknowledged
    add_events(tmp_path / "state", 200)
    surface.start_link()
    surface.until(lambda: "refuses firedamp/face-1/events" in surface.link.report().trouble)
    surface.until(lambda: surface.link.report().state.startswith("connected"))
    surface.run_for(2)
    report = surface.link.report()
    assert (report.state.split()[0], report.backlog) == ("connected", 200)
    assert surface.proxy.events == 3 * (acknowledged + 1)
    surface.proxy.events_a_connection = math.inf
    surface.allow(WRITE_AND_READ)
    monkeypatch.setattr(delivery, "REFUSED_WAIT_S", 0)
    surface.until_delivered(200)


def test_mqtt_5_subscribes_to_nothing_and_sends_what_was_unconfirmed(tmp_path, old_broker):
    surface = old_broker(NO_EVENTS)
    add_events(tmp_path / "state", 20)
    surface.start_link()
    surface.until_unconfirmed(20)
    stop_fully(surface.link)
    surface.allow(WRITE_ONLY)
    surface.proxy.refuses_5 = False
    surface.proxy.subscriptions = 0
    surface.start_link()
    surface.until_delivered(20)
    assert (surface.seqs(), surface.proxy.subscriptions) == (list(range(1, 21)), 0)


def test_unconfirmed_events_that_the_cap_drops_are_counted_as_lost(tmp_path, old_broker, quick_retries):
    surface = old_broker(NO_EVENTS)
    add_events(tmp_path / "state", 5)
    surface.start_link()
    surface.until_unconfirmed(5)
    stop_fully(surface.link)
    add_events(tmp_path / "state", 2000, 80_000)
    surface.start_link()
    surface.until(lambda: surface.last_sent() == 2005)
    surface.allow(WRITE_AND_READ)
    surface.until(lambda: 2005 in surface.seqs())
    first = surface.seqs()[0]
    assert surface.seqs() == list(range(first, 2006))
    assert f"dropped {first - 1} unsent events" in surface.link.report().state


def test_probes_go_at_gaps_that_grow_from_30_seconds_to_5_minutes():
    assert [delivery.probe_gap_s(silent_s) for silent_s in (0, 300, 1000, 86_400)] == [30, 30, 100, 300]


def test_doctor_names_the_cure_and_the_daemon_recovers_with_no_restart(
    tmp_path, cable, start_daemon, old_broker, at_start_up
):
    at_start_up("from edge.surface.mqtt import delivery; delivery.ECHO_RETRY_S = 1.0")
    surface = old_broker(NO_EVENTS)
    add_events(tmp_path / "state", 150)
    daemon = start_daemon(mqtt_config(tmp_path, surface.proxy.url))

    def says(command):
        cable.send(SAFE)
        return " ".join(daemon.console(command).stdout.split())

    eventually(lambda: UNCONFIRMED in says("status"))
    found = says("doctor")
    assert "FAIL link: mqtt: connected" in found and "write and read firedamp/face-1/events" in found
    assert "backlog 0" not in found and not surface.seqs()
    surface.allow(WRITE_AND_READ)
    eventually(lambda: 150 in surface.seqs())
    eventually(lambda: "backlog 0" in says("status"))
    assert "ok link: mqtt: connected" in says("doctor")
    assert set(surface.seqs()) >= set(range(1, 151))
