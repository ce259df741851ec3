"""Signed updates through a real mosquitto: a simulated fleet, the verdict's latency, and the daemon's memory.

python -m benchmarks.updates [--gateways 200] [--only fleet|latency|memory]
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np

from benchmarks.gateway import latency, subjects
from benchmarks.gateway.row import Row
from benchmarks.measure import resident_mb
from edge import load_model
from edge.client import DaemonDown, ask
from edge.control import Request
from edge.deploy.install import remove_candidate
from edge.model.summary import short_checksum
from edge.surface.mqtt.connection import Connection
from edge.surface.mqtt.fleet import decode_facts
from edge.surface.mqtt.messages import MAX_UPDATE_BYTES, SIMULATED_ROOT, update_topic
from edge.surface.mqtt.settings import MqttSettings, load_access
from tests.broker import Broker, eventually, peak_mb
from tests.support import CHANNELS, GAS_OPTIONS, GAS_TABLE, export, installed, write_config
from trainer.pipeline.signing import make_key, prepare_release

AWAY_SHARE = 0.1
STARTS_AT_ONCE = 4
FLEET_PATIENCE_S = 1800
ROUNDS = 20
FRAMES_A_PHASE = 50
FRAMES_AFTER = 10  # an update goes on a little after its serial is saved
MOST_TIMES = 1.2
OVERSIZED_BYTES = 100_000_000
MOST_GROWTH_MB = 2


class Mine:
    """A broker, a key and two models, for any number of gateways."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.old = export(GAS_TABLE, folder / "old", *GAS_OPTIONS)
        self.new = export(GAS_TABLE, folder / "new", *GAS_OPTIONS, "--gamma", 9, "--sigma2", 3)
        self.key, self.public, _ = make_key(str(folder / "mine"))
        self.broker = Broker(folder).start()
        stack.callback(self.broker.stop)

    def config(self, name):
        """Write a gateway's config and its model in a new folder, and return the config's path."""
        folder = self.folder / name
        folder.mkdir()
        shutil.copy(self.old, folder / "live.lssvm")
        links = f'[mqtt]\nurl = "{self.broker.url}"\n[updates]\ntrust = ["{self.public}"]\n'
        top = f'name = "{name}"\nlimits = "cn"\nplace = "face"'
        return write_config(folder, top, "live.lssvm", rest=CHANNELS + links)

    def connect(self):
        connection = Connection(load_access(MqttSettings(url=self.broker.url, timeout_s=60), self.folder))
        connection.open()
        return closing(connection)

    def message(self, name, model, stage):
        return prepare_release(model, self.key, stage).signed_for((name,))


def is_listening(config):
    with suppress(DaemonDown):
        return ask(config.with_name("state"), Request()).links[-1].state.startswith("listening")
    return False


def start_daemons(configs, stack):
    """Start simulated gateways, and return their processes.

    They get the lowest priority. A check runs below its daemon's, and 200 daemons would leave it no processor.
    """
    processes = []
    for config in configs:
        command = ["nice", "-n", "19", installed("edge-daemon"), "run", config, "--simulate"]
        with config.with_name("log").open("w") as log:
            processes.append(subprocess.Popen(command, stderr=log))
        stack.callback(processes[-1].wait)
        stack.callback(processes[-1].kill)
    return processes


def wait_for_model(connection, names, model):
    """Wait until each gateway's state names the model, and return the time."""
    wanted, waiting = short_checksum(load_model(model)), set(names)
    deadline = time.monotonic() + FLEET_PATIENCE_S
    while waiting:
        assert time.monotonic() < deadline, f"these never ran the new model: {sorted(waiting)}"
        connection.wait(0.2)
        for message in connection.take_received():
            facts = decode_facts(message.payload)
            assert not (facts.update and facts.update.refusal), f"{message.topic}: {facts.update.refusal}"
            if facts.model == wanted:
                waiting.discard(message.topic.split("/")[1])
    return time.monotonic()


def fleet_rows(mine, count):
    """Yield the time from one `publish` until every gateway runs the model. The absent start after the rest have it."""
    names = [f"face-{number}" for number in range(count)]
    configs = [mine.config(name) for name in names]
    present = count - round(count * AWAY_SHARE)
    with ExitStack() as stack:
        for first in range(0, present, STARTS_AT_ONCE):
            some = configs[first : min(first + STARTS_AT_ONCE, present)]
            start_daemons(some, stack)
            eventually(lambda some=some: all(map(is_listening, some)))
        connection = stack.enter_context(mine.connect())
        connection.subscribe(f"{SIMULATED_ROOT}/+/state")
        began = time.monotonic()
        options = ["--key", mine.key, "--to", ",".join(names), "--stage", "live", "--wait", "0"]
        command = [installed("edge-train"), "publish", mine.new, mine.broker.url, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        returned = wait_for_model(connection, names[:present], mine.new)
        start_daemons(configs[present:], stack)
        ended = wait_for_model(connection, names[present:], mine.new)
    yield Row(f"From `publish` until {present} simulated gateways run the model", f"{returned - began:.1f} s")
    yield Row(f"From the start of the other {count - present} until they run it", f"{ended - returned:.1f} s")
    yield Row(f"All {count}, on one machine", f"{ended - began:.1f} s", target="all reach it")


def latency_rows(mine):
    """Yield the latency in each phase, beside the quiet one's. One daemon goes through the phases in turn."""
    config = mine.config("timed")
    record = config.with_name("state") / "updates.json"
    stamps = config.with_name("stamps")
    daemon = subjects.Subject(
        config.parent, [sys.executable, "-m", "benchmarks.gateway.timed_daemon", config, stamps, "0"]
    )
    lines = itertools.cycle(map(subjects.air_line, subjects.air_samples(1000)))
    sent, phases = [], []

    def send(phase, frames):
        for line in itertools.islice(lines, frames):
            phases.append(phase)
            sent.append(time.monotonic())
            daemon.send(line)
            time.sleep(latency.PAUSE_S)

    def update(connection, model, stage):
        before = record.exists() and record.read_bytes()
        connection.publish(update_topic("timed"), mine.message("timed", model, stage), retain=True)
        connection.wait(0)
        deadline = time.monotonic() + 60
        while (record.exists() and record.read_bytes()) == before:
            assert time.monotonic() < deadline, "the update was not taken"
            send("update", 1)
        send("update", FRAMES_AFTER)

    with daemon, mine.connect() as connection:
        eventually(lambda: is_listening(config))
        for live, candidate in itertools.islice(
            itertools.cycle([(mine.new, mine.old), (mine.old, mine.new)]), ROUNDS
        ):
            send("quiet", FRAMES_A_PHASE)
            update(connection, live, "live")
            send("quiet", FRAMES_A_PHASE)
            update(connection, candidate, "shadow")
            send("shadow", 2 * FRAMES_A_PHASE)
            remove_candidate(config, "benchmark")
            send("between", 3 * FRAMES_A_PHASE)  # so that no check has to wait its turn
        time.sleep(latency.SETTLE_S)
    times = defaultdict(list)
    for phase, milliseconds in zip(phases, latency.frame_ms(daemon, np.array(sent)), strict=True):
        times[phase].append(milliseconds)
    what = "Frame to output call during an update: median / p90 / p99"
    yield latency.row(what, times["update"], times["quiet"], most_times=MOST_TIMES)
    yield latency.row(
        "The same with a candidate in shadow", times["shadow"], times["quiet"], most_times=MOST_TIMES
    )


def memory_rows(mine):
    """Yield the daemon's memory at rest, and its peak after a message that is too large, and after the largest."""
    config = mine.config("large")
    with ExitStack() as stack:
        (process,) = start_daemons([config], stack)
        eventually(lambda: is_listening(config))
        time.sleep(2)
        yield Row(
            "Resident memory with `[mqtt]` and `[updates]`, simulated", f"{resident_mb(process.pid):.1f} MB"
        )
        before_mb = peak_mb(process.pid)

        def peak_after(size_bytes, why):
            mine.broker.retain(update_topic("large"), bytes(size_bytes))
            state = config.with_name("state")
            eventually(lambda: (update := ask(state, Request()).facts.update) and why in update.refusal)
            return peak_mb(process.pid)

        after_mb = peak_after(OVERSIZED_BYTES, "too large")
        target, met = f"grows by ≤ {MOST_GROWTH_MB} MB", after_mb - before_mb <= MOST_GROWTH_MB
        yield Row(
            "Its peak after a message of 100 MB", f"{after_mb:.1f} MB", f"{before_mb:.1f} MB", target, met
        )
        after_mb = peak_after(MAX_UPDATE_BYTES, "not signed")
        yield Row("Its peak after the largest that it reads", f"{after_mb:.1f} MB", f"{before_mb:.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gateways", type=int, default=200, help="each needs about 70 MB while it updates")
    parser.add_argument("--only", choices=["fleet", "latency", "memory"])
    options = parser.parse_args()
    print("| What | Measured | Without | Target | Result |\n|---|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        mine = Mine(Path(folder), stack)
        parts = {
            "latency": latency_rows(mine),
            "memory": memory_rows(mine),
            "fleet": fleet_rows(mine, options.gateways),
        }
        for name in [options.only] if options.only else parts:
            for row in parts[name]:
                print(row.markdown(), flush=True)
                missed |= not row.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
