"""A real mosquitto on loopback, a subscriber to it, and a simulated broker that never reads."""

import getpass
import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import CallbackAPIVersion, Client

from edge.daemon.storage.saved_state import AlarmsFile, SavedState
from edge.journal.records import StoredEvent
from edge.journal.writer import Journal
from edge.monitor.memory import Memory
from tests.support import CHANNELS, PATIENCE_S, program, write_config


def free_port():
    """Return a port for a server that sets SO_REUSEADDR.

    It is left in TIME_WAIT, so for a minute the kernel gives it to no test that runs beside this one.
    """
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        server.accept()[0].close()
        return server.getsockname()[1]


def eventually(test, meanwhile=lambda: None):
    """Return the first true result of `test`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := test()):
        assert time.monotonic() < deadline, "it never happened"
        meanwhile()
        time.sleep(0.02)
    return found


def peak_mb(pid):
    """Return the most memory that a process has had resident."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6


def stop_fully(link):
    """Stop a link and wait for its threads, which `stop` gives up on when the machine is busy."""
    link.stop()
    eventually(lambda: not any(worker.is_running() for worker in link.workers()))


def mqtt_config(folder, url, keys="", name='name = "face-1"'):
    top = f'{name}\nlimits = "cn"\nplace = "face"'
    return write_config(folder, top=top, rest=f'{CHANNELS}\n[mqtt]\nurl = "{url}"\n{keys}')


def add_events(state_dir, count, cap_bytes=1 << 30):
    """Write a simulated history, at 3,000 events a day."""
    state_dir.mkdir(exist_ok=True)
    alarms = state_dir / "alarms.json"
    if not alarms.exists():  # a journal without it is a fault
        AlarmsFile(alarms).write(SavedState(1, Memory()), 0)
    journal = Journal(state_dir / "journal.db", cap_bytes)
    now = time.time()
    text = "ch4 is 1.05 %vol, at or above the simulated limit"
    journal.write(
        [StoredEvent(0, now - 28.8 * (count - n), n, "warning", "ch4", text, "") for n in range(count)], []
    )
    while journal.is_over_cap() and journal.make_room():
        pass
    journal.close()


class Broker:
    """`guarded` holds the settings of a second listener, on `guarded_port`. The first is open to all."""

    def __init__(self, folder, guarded=""):
        self.port = free_port()
        self.guarded_port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.config = folder / "mosquitto.conf"
        self.log = folder / "mosquitto.log"
        self.process = None
        self.config.write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\nmax_queued_messages 0\nset_tcp_nodelay true\n"
            f"persistence true\npersistence_location {folder}/\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            + (f"listener {self.guarded_port} 127.0.0.1\n{guarded}\n" if guarded else "")
        )

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen([program("mosquitto"), "-c", self.config], stderr=log)
        eventually(self._listens)
        return self

    def reload(self):
        """Have it read its access list again. It has one thread, so whatever is sent next meets the new list."""
        before = self.log.read_text().count("Reloading config")
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.log.read_text().count("Reloading config") > before)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def retain(self, topic, payload):
        command = [program("mosquitto_pub"), "-h", "127.0.0.1", "-p", str(self.port), "-r", "-q", "1", "-s"]
        subprocess.run([*command, "-t", topic], input=payload, check=True)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Subscriber:
    """Its session lasts, so the broker keeps what it misses."""

    def __init__(self, broker, name="surface"):
        self.heard = []  # topic, payload, arrival time and size
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.reconnect_delay_set(0.05, 0.05)
        self.client.on_message = lambda _, __, m: self.heard.append(
            (m.topic, json.loads(m.payload), time.time(), len(m.payload))
        )
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe("#", qos=1)
        self.client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def on(self, leaf, root="firedamp/face-1"):
        return [payload for topic, payload, *_ in list(self.heard) if topic == f"{root}/{leaf}"]

    def state(self, root="firedamp/face-1"):
        return (self.on("state", root) or [{}])[-1].get("state")

    def events(self):
        """Return the events in order of arrival, without duplicates."""
        return list({(event["journal"], event["seq"]): event for event in self.on("events")}.values())

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class DeafBroker:
    """Answers each connection's first bytes with a greeting, and never reads."""

    def __init__(self, greeting=b"\x20\x03\x00\x00\x00"):  # CONNACK, in MQTT 5
        self.greeting = greeting
        self.server = socket.create_server(("127.0.0.1", 0))
        self.clients = []
        self.url = f"mqtt://127.0.0.1:{self.server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.server.accept()
                self.clients.append(client)
                with suppress(OSError):
                    client.recv(1, socket.MSG_PEEK)
                    client.send(self.greeting)

    def close(self):
        self.server.shutdown(socket.SHUT_RDWR)
        for each in (self.server, *self.clients):
            each.close()
