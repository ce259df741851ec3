"""The MQTT link against a real mosquitto on loopback. Linux only.

python -m benchmarks.surface [alarms] [restarts] [week] [deaf] [fleet]
"""

import multiprocessing
import random
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.measure import resident_mb
from edge.monitor.verdict import Verdict
from edge.surface.link import Site
from edge.surface.mqtt.link import MqttLink
from edge.surface.mqtt.settings import MqttSettings
from tests.broker import Broker, DeafBroker, Subscriber, add_events, eventually, mqtt_config
from tests.support import SAFE, Cable, RunningDaemon, feed, write_config

ALARMS = 500
RESTARTS = 20
WEEK_OF_EVENTS = 21_000
DEAF_SECONDS = 30
DEAF_HZ = 50
GATEWAYS = 200
PROCESSES = 10
FLEET_SECONDS = 30


def start_broker(folder, stack):
    """Start a broker and a subscriber to it, which `stack` will stop."""
    broker = Broker(folder).start()
    stack.callback(broker.stop)
    subscriber = Subscriber(broker)
    stack.callback(subscriber.close)
    return broker, subscriber


def start_gateway(config, stack):
    """Start a daemon on a simulated cable, which `stack` will stop. Return both."""
    cable = Cable(config.parent / "port")
    stack.callback(cable.unplug)
    daemon = RunningDaemon(config)
    stack.callback(daemon.kill)
    return daemon, cable


def alarms(folder, stack):
    """Time a change of state from `offer` to the subscriber, and time `offer` itself."""
    daemon, cable = start_gateway(write_config(folder), stack)
    verdicts = [feed(daemon, cable, "ok"), feed(daemon, cable, "alarm", ch4=2)]
    daemon.kill()
    broker, subscriber = start_broker(folder, stack)
    link = MqttLink(MqttSettings(url=broker.url), Site("face-1", folder, folder / "empty", False, (), ()))
    link.start()
    stack.callback(link.stop)
    eventually(lambda: link.report().state.startswith("connected"))
    offered_at = []
    offer_us = []
    for seq in range(ALARMS):
        verdict = msgspec.convert(verdicts[seq % 2] | {"seq": seq}, Verdict)
        offered_at.append(time.time())
        link.offer(verdict)
        offer_us.append(1e6 * (time.time() - offered_at[-1]))
        time.sleep(0.02)
    states = [each for each in list(subscriber.heard) if each[0].endswith("/state")]
    delays = [1000 * (at - offered_at[payload["seq"]]) for _, payload, at, _ in states]
    return (
        f"{len(delays)} of {ALARMS} changes; delay {spread(delays)}; offer takes {np.median(offer_us):.0f} µs"
    )


def restarts(folder, stack):
    """Restart the broker and kill the daemon in turn, and count the events that still arrive."""
    broker, subscriber = start_broker(folder, stack)
    daemon, cable = start_gateway(mqtt_config(folder, broker.url), stack)
    rng = random.Random(0)
    for _ in range(RESTARTS):
        feed(daemon, cable, "alarm", ch4=2)
        time.sleep(rng.uniform(0, 0.7))
        broker.stop()
        feed(daemon, cable, "ok")
        daemon.kill()
        daemon = RunningDaemon(daemon.config)
        stack.callback(daemon.kill)
        broker.start()
    feed(daemon, cable, "ok")
    daemon.process.terminate()
    daemon.process.wait()
    written = [event["seq"] for event in daemon.events()]
    eventually(lambda: written[-1] in [event["seq"] for event in subscriber.events()])
    arrived = [event["seq"] for event in subscriber.events()]
    duplicates = len(subscriber.on("events")) - len(arrived)
    return f"{len(arrived)} of {len(written)} events, in order: {arrived == written}; {duplicates} duplicates"


def week(folder, stack):
    """Bring the broker back to a week of unsent events, and time the live alarm and the backlog."""
    broker, subscriber = start_broker(folder, stack)
    broker.stop()
    add_events(folder / "state", WEEK_OF_EVENTS)
    daemon, cable = start_gateway(mqtt_config(folder, broker.url), stack)
    feed(daemon, cable, "ok")
    feed(daemon, cable, "alarm", ch4=2)
    returned = time.time()
    broker.start()
    while len(subscriber.on("events")) <= WEEK_OF_EVENTS and time.time() < returned + 120:
        cable.send(SAFE | {"ch4": 2})
        time.sleep(0.5)
    heard = list(subscriber.heard)
    place = next(n for n, (topic, payload, *_) in enumerate(heard) if payload.get("state") == "alarm")
    arrived = [event["seq"] for event in subscriber.events()]
    return (
        f"the alarm showed after {heard[place][2] - returned:.2f} s, as message {place + 1}; {len(arrived)} events "
        f"took {heard[-1][2] - returned:.0f} s, in order: {arrived == list(range(1, len(arrived) + 1))}"
    )


def deaf(folder, stack):
    """Compare a daemon whose broker never reads with one that has no link.

    They run at once and get frames in turn, so that they share the machine's noise.
    """
    broker = DeafBroker()
    gateways = {}
    stack.callback(broker.close)
    for name, configure in ("no link", write_config), ("deaf broker", lambda at: mqtt_config(at, broker.url)):
        (folder / name).mkdir()
        add_events(folder / name / "state", WEEK_OF_EVENTS)
        gateways[name] = start_gateway(configure(folder / name), stack)
        feed(*gateways[name], "ok")
    eventually(lambda: len(broker.clients) > 1)
    before = {name: resident_mb(daemon.process.pid) for name, (daemon, _) in gateways.items()}
    for frame in range(DEAF_SECONDS * DEAF_HZ):
        for _, cable in gateways.values():
            cable.send(SAFE | {"ch4": 2 if frame // DEAF_HZ % 2 else 0.25})
            time.sleep(0.5 / DEAF_HZ)
    lines = []
    for name, (daemon, _) in gateways.items():
        verdicts = [daemon.verdicts.get() for _ in range(daemon.verdicts.qsize())]
        latencies = [verdict["latency_ms"] for verdict in verdicts if verdict["latency_ms"] is not None]
        lines.append(
            f"{name}: {spread(latencies)}; {before[name]:.1f} to {resident_mb(daemon.process.pid):.1f} MB"
        )
    return "\n  ".join([f"{len(broker.clients)} connections", *lines])


def simulated_gateways(folder, url, verdict, began, numbers):
    """Run real links, and offer each a real daemon's verdict anew every second, out of step with the others."""
    sites = {n: Site(f"face-{n}", folder, folder / str(n), True, (), ()) for n in numbers}
    links = {n: MqttLink(MqttSettings(url=url), site) for n, site in sites.items()}
    time.sleep(max(0, began - 2 - time.monotonic()))
    for link in links.values():
        link.start()
    for second in range(FLEET_SECONDS):
        for n, link in links.items():
            time.sleep(max(0, began + second + n / GATEWAYS - time.monotonic()))
            stamp = {"seq": second * GATEWAYS + n, "time": round(time.time(), 3), "simulated": True}
            link.offer(msgspec.structs.replace(verdict, **stamp))
    time.sleep(1)
    for link in links.values():
        link.stop()


def fleet(folder, stack):
    """Measure the delay and the traffic of many gateways on one broker."""
    # In one process, 400 threads and the subscriber would queue for one interpreter lock.
    pool = stack.enter_context(multiprocessing.get_context("fork").Pool(PROCESSES))
    daemon, cable = start_gateway(write_config(folder), stack)
    verdict = msgspec.convert(feed(daemon, cable, "ok"), Verdict)
    daemon.kill()
    broker, subscriber = start_broker(folder, stack)
    share = partial(simulated_gateways, folder, broker.url, verdict, time.monotonic() + 3)
    pool.map(share, [range(first, GATEWAYS, PROCESSES) for first in range(PROCESSES)], chunksize=1)
    eventually(lambda: time.time() - subscriber.heard[-1][2] > 1)
    heard = list(subscriber.heard)
    delays = {
        payload["seq"]: 1000 * (at - payload["time"])
        for topic, payload, at, _ in heard
        if "readings" in topic
    }
    # A PUBLISH adds its topic and 8 bytes, and its PUBACK is 4.
    size = sum(size + len(topic) + 12 for topic, payload, _, size in heard if payload["state"] != "offline")
    daily = size / GATEWAYS / FLEET_SECONDS * 86_400 / 1e6
    arrived = f"{len(delays)} of {GATEWAYS * FLEET_SECONDS} readings"
    return f"{arrived}; delay {spread(list(delays.values()))}; {daily:.0f} MB a day each"


def spread(milliseconds):
    return "median {:.2f}, p99 {:.2f}, worst {:.1f} ms".format(*np.percentile(milliseconds, [50, 99, 100]))


def main():
    trials = {trial.__name__: trial for trial in (alarms, restarts, week, deaf, fleet)}
    for name in sys.argv[1:] or trials:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            print(f"{name}: {trials[name](Path(folder), stack)}", flush=True)


if __name__ == "__main__":
    main()
