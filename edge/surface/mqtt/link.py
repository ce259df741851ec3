"""The link's thread: connect, publish, and connect again."""

import re
import socket
import threading
import time
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from edge.control import LinkReport
from edge.errors import UserError
from edge.monitor.verdict import Verdict
from edge.surface.link import Link, Site
from edge.surface.mqtt.messages import Messages, topic
from edge.surface.mqtt.outbox import Outbox
from edge.surface.mqtt.sender import EchoRetries, Offered, Refusals, Sender
from edge.surface.mqtt.settings import NO_PAHO, MqttSettings, check_settings, load_access
from edge.worker import Worker

if TYPE_CHECKING:
    from edge.surface.mqtt.connection import Connection

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
RETRY_S = 0.5  # with no back-off, as an alarm may be waiting
REFUSED_RETRY_S = 1.0
LOOK_EVERY_S = 0.2
STOP_STEP_S = 0.3
# Connecting is one call. It can wait out every name server, and then each of the host's addresses and TLS.
LOOKUP_PATIENCE_S = 120.0
TIMEOUTS_TO_CONNECT = 20


class MqttLink(Link[MqttSettings]):
    settings_type = MqttSettings

    def __init__(self, settings: MqttSettings, site: Site) -> None:
        """Check the settings. An unreadable file is not refused, as it is no reason to leave the air unwatched."""
        super().__init__(settings, site)
        _check_name(site.name)
        self._address = check_settings(settings)
        self._messages = Messages(site)
        self._outbox = Outbox(self._messages, f"{self._address}/{site.name}", self._wake)
        patience_s = LOOKUP_PATIENCE_S + TIMEOUTS_TO_CONNECT * settings.timeout_s
        self._worker = Worker("MQTT link", self._run, patience_s)
        self._stopping = threading.Event()
        self._offered = Offered(None, time.monotonic())
        self._woken_at = 0.0
        self._waker: socket.socket | None = None
        self._sender: Sender | None = None  # while connected
        self._refusals, self._retries = Refusals(), EchoRetries()
        self._trouble = ""

    def describe(self) -> list[str]:
        lines = [f"MQTT to {self._address}: {topic(self.site, 'state')}, /events and /readings"]
        if find_spec("paho") is None:
            lines.append(f"MQTT will not run: {NO_PAHO}")
        try:
            load_access(self.settings, self.site.folder)
        except UserError as error:
            lines.append(f"MQTT cannot connect from here: {error}")
        return lines

    def start(self) -> None:
        if not self._outbox.worker.is_running():  # it is, if an earlier start failed halfway
            self._outbox.worker.start()
        self._worker.start()

    def offer(self, verdict: Verdict) -> None:
        now = time.monotonic()
        before, self._offered = self._offered.verdict, Offered(verdict, now)
        changed = before is None or (before.state, before.levels) != (verdict.state, verdict.levels)
        if changed or now - self._woken_at >= LOOK_EVERY_S:  # a fast sensor need not wake it for each frame
            self._woken_at = now
            self._wake()

    def report(self) -> LinkReport:
        sender, outbox = self._sender, self._outbox
        state = f"{'connected' if sender else 'not connected'} to {self._address}"
        if outbox.lost:
            state += f"; the journal's cap dropped {outbox.lost} unsent events"
        troubles = (
            "" if sender else self._trouble,
            self._refusals.trouble,
            _unconfirmed(self.site) if outbox.has_unconfirmed() else "",
            outbox.read_trouble,
            outbox.save_trouble,
            *(worker.trouble() for worker in self.workers()),
        )
        trouble = "; ".join(filter(None, troubles))
        return LinkReport("mqtt", state, trouble, outbox.backlog())

    def workers(self) -> list[Worker]:
        return [self._worker, self._outbox.worker]

    def stop(self) -> None:
        if self._outbox.worker.is_running():
            self._outbox.look_now(0.2)  # for the daemon's last events
            self._stopping.set()
            self._wake()
            self._worker.join(2 * STOP_STEP_S + 0.1)
            self._outbox.close(0.3)

    def _wake(self) -> None:
        if waker := self._waker:
            with suppress(OSError):  # already full of wake-ups, or just closed
                waker.send(b".")

    def _run(self) -> None:
        try:
            from edge.surface.mqtt.connection import Connection, OldBroker, Unreachable
        except ImportError:
            self._trouble = NO_PAHO
            return
        # The same id ends an earlier, half-dead session, whose will would otherwise come after our state.
        client_id = topic(self.site, "link").replace("/", ":")
        # Only MQTT 5 says when the broker throws a message away, so it is tried first.
        access, mqtt5 = None, True
        while not self._stopping.is_set():
            self._worker.beat()
            began, pause_s = time.monotonic(), REFUSED_RETRY_S
            try:
                access = access or load_access(self.settings, self.site.folder)
                with closing(Connection(access, client_id, mqtt5=mqtt5)) as connection:
                    self._serve(connection)
            except Unreachable as error:
                self._trouble, pause_s = str(error), RETRY_S
            except OldBroker as error:
                self._trouble, pause_s, mqtt5 = str(error), RETRY_S, not mqtt5
            except UserError as error:
                self._trouble, access = str(error), None  # the files may have been fixed by then
            except OSError as error:  # from a socket, so the fault is not the gateway's own
                self._trouble = f"the connection failed ({error.strerror}); check the network"
            finally:
                sender, self._sender = self._sender, None
                if sender:
                    sender.end()
            self._stopping.wait(began + pause_s - time.monotonic())

    def _serve(self, connection: "Connection") -> None:
        connection.open(will=(topic(self.site, "state"), self._messages.offline("the connection was lost")))
        woken, waker = socket.socketpair()
        with woken, waker:
            woken.setblocking(False)
            waker.setblocking(False)
            self._waker = waker
            self._sender = sender = Sender(
                connection, self._messages, self._outbox, self._refusals, self._retries
            )
            while not self._stopping.is_set():
                self._worker.beat()
                sender.send(self._offered)
                connection.exchange(LOOK_EVERY_S, woken)
                with suppress(BlockingIOError):
                    woken.recv(4096)
        self._disconnect(connection, sender)

    def _disconnect(self, connection: "Connection", sender: Sender) -> None:
        deadline = time.monotonic() + STOP_STEP_S
        while self._outbox.waiting and time.monotonic() < deadline:
            sender.send(self._offered)
            connection.exchange(0.02)
        number, deadline = sender.send_stopped(self._offered.verdict), time.monotonic() + STOP_STEP_S
        while number not in connection.answers and time.monotonic() < deadline:
            connection.exchange(0.02)
        if number in connection.answers:  # or else the will must speak
            connection.disconnect()


def _check_name(name: str | None) -> None:
    if name is None:
        raise UserError('the gateway needs a name; put name = "face-1" above the first [section]')
    if not NAME.fullmatch(name):
        raise UserError(
            f"the name '{name}' cannot go in a topic; use up to 64 of A-Z, a-z, 0-9, '.', '_' "
            "and '-', starting with a letter or digit"
        )


def _unconfirmed(site: Site) -> str:
    return (
        "delivery of events cannot be confirmed, as the MQTT 3.1.1 broker does not echo them and may be refusing them; "
        f"in its access list, let this gateway write and read {topic(site, 'events')}"
    )
