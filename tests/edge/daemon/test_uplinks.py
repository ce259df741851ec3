"""The links' threads: a hung or failing one shows trouble and recovers, and a patient one shows none."""

import socket
import sys
import threading
import time

import pytest

from edge import worker
from edge.config.loaded import load_config
from edge.daemon import uplinks
from edge.daemon.uplinks import Uplinks
from edge.monitor.inputs import Plan
from edge.monitor.monitor import Monitor
from edge.surface.mqtt import link as mqtt_link
from edge.surface.mqtt import outbox
from edge.surface.mqtt.sender import Sender
from edge.surface.scada import link as modbus_link
from edge.surface.scada.server import Server
from tests.broker import Broker, Subscriber, add_events, eventually, free_port, mqtt_config

PATIENCE_S = 2.0
STEPS = {
    "MQTT link": (Sender, "send"),
    "MQTT outbox": (outbox.Outbox, "_read_journal"),
    "Modbus server": (Server, "_trim"),
    "link switcher": (mqtt_link.MqttLink, "start"),
}


@pytest.fixture
def links(monkeypatch, stack):
    for module in (outbox, modbus_link, uplinks):
        monkeypatch.setattr(module, "PATIENCE_S", PATIENCE_S)
    monkeypatch.setattr(mqtt_link, "LOOKUP_PATIENCE_S", PATIENCE_S)
    monkeypatch.setattr(mqtt_link, "TIMEOUTS_TO_CONNECT", 0)
    monkeypatch.setattr(worker, "RESTART_PAUSE_S", 0.3)
    links = Uplinks(simulated=False)
    stack.callback(links.stop)
    return links


def both_links(folder, url, port):
    return load_config(
        mqtt_config(folder, url, f'[modbus_server]\nlisten = "127.0.0.1:{port}"'), simulate=False
    )


def troubles(links):
    return [each.trouble() for each in links.workers() if each.trouble()]


def troubles_over_time(links):
    seen = set()
    end = time.monotonic() + 1.5 * PATIENCE_S
    while time.monotonic() < end:
        seen.update(troubles(links))
        time.sleep(0.05)
    return seen


def are_up(links):
    return [report.state.split()[0] for report in links.reports()] == ["connected", "listening"]


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize(
    ("harm", "words"), [("hang", "has made no progress"), ("fail", "failed with KeyError")]
)
def test_a_broken_job_shows_trouble_and_recovers(tmp_path, links, stack, monkeypatch, name, harm, words):
    broker = Broker(tmp_path).start()
    stack.callback(broker.stop)
    heard = Subscriber(broker)
    fixed = threading.Event()
    step = getattr(*STEPS[name])
    stack.callback(heard.close)
    stack.callback(fixed.set)

    def broken(*arguments):
        if harm == "fail" and not fixed.is_set():
            raise KeyError
        fixed.wait()
        return step(*arguments)

    monkeypatch.setattr(*STEPS[name], broken)
    add_events(tmp_path / "state", 3)
    links.follow(both_links(tmp_path, broker.url, free_port()))
    [trouble] = eventually(lambda: troubles(links))
    assert f"the {name} {words}" in trouble
    fixed.set()
    eventually(lambda: len(heard.events()) == 3, lambda: links.offer(Monitor(Plan([])).step(0)))
    eventually(lambda: are_up(links) and not troubles(links))


def test_idle_links_are_no_trouble_and_a_stop_ends_every_thread(tmp_path, links, stack):
    broker = Broker(tmp_path).start()
    stack.callback(broker.stop)
    links.follow(both_links(tmp_path, broker.url, free_port()))
    eventually(lambda: are_up(links))
    assert {each.name for each in links.workers()} == STEPS.keys()
    assert not troubles_over_time(links)
    links.stop()
    eventually(lambda: not any(each.is_running() for each in links.workers()))


@pytest.mark.parametrize("extras", ["installed", "missing"])
def test_a_link_that_cannot_work_is_only_link_trouble(tmp_path, links, stack, monkeypatch, extras):
    if extras == "missing":
        for module in ("mqtt.connection", "scada.server"):
            monkeypatch.setitem(sys.modules, f"edge.surface.{module}", None)
    taken = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    deaf = stack.enter_context(socket.socket())  # bound but not listening, so it refuses
    deaf.bind(("127.0.0.1", 0))
    links.follow(both_links(tmp_path, f"mqtt://127.0.0.1:{deaf.getsockname()[1]}", taken.getsockname()[1]))
    eventually(lambda: all(report.trouble for report in links.reports()))
    assert not troubles_over_time(links)


def test_a_link_that_fails_to_stop_does_not_keep_out_the_next(tmp_path, links, stack, monkeypatch):
    broker = Broker(tmp_path).start()
    stack.callback(broker.stop)
    links.follow(both_links(tmp_path, broker.url, free_port()))
    eventually(lambda: are_up(links))
    monkeypatch.setattr(worker, "RESTART_PAUSE_S", PATIENCE_S)  # the trouble shows for only this long
    stop = modbus_link.ModbusLink.stop

    def failing(link):
        stop(link)
        raise KeyError

    with monkeypatch.context() as patch:
        patch.setattr(modbus_link.ModbusLink, "stop", failing)
        links.follow(both_links(tmp_path, broker.url, free_port()))
        eventually(lambda: troubles(links))
        eventually(lambda: are_up(links) and not troubles(links))
