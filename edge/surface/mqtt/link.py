"""The MQTT link, and its thread: connect, publish, and connect again."""

import threading
import time
from importlib.util import find_spec
from typing import TYPE_CHECKING

from edge.control import LinkReport
from edge.errors import UserError
from edge.monitor.verdict import Verdict
from edge.surface.link import Link, Site
from edge.surface.mqtt.delivery import EchoRetries, Refusals
from edge.surface.mqtt.messages import Messages, check_name, topic
from edge.surface.mqtt.outbox import Outbox
from edge.surface.mqtt.sender import Offered, Sender
from edge.surface.mqtt.settings import NO_PAHO, MqttSettings, check_settings, load_access
from edge.worker import Worker

if TYPE_CHECKING:  # it needs paho, which may be missing, so only the link's thread imports it
    from edge.surface.mqtt.connection import Connection
    from edge.surface.mqtt.reports import ShiftReports

RETRY_S = 0.5  # with no back-off, as an alarm may be waiting
REFUSED_RETRY_S = 1.0
SEND_EVERY_S = 0.2  # and at once for a change of state, an event or an answer
STOP_STEP_S = 0.3  # for the last events, and again for the offline state
# Connecting is one call. It can wait out every name server, and then each of the host's addresses and TLS.
LOOKUP_PATIENCE_S = 120.0
TIMEOUTS_TO_CONNECT = 20


class MqttLink(Link[MqttSettings]):
    """Publishes the state, readings and events to a broker."""

    settings_type = MqttSettings

    def __init__(self, settings: MqttSettings, site: Site) -> None:
        """Check the settings. An unreadable file is not refused, as it is no reason to leave the air unwatched."""
        super().__init__(settings, site)
        check_name(site.name)
        self._address = check_settings(settings)
        self._messages = Messages(site)
        destination = f"{self._address}/{site.name}"
        self._outbox = Outbox(self._messages, destination, self._wake)
        self._reports = _shift_reports(site, destination)
        self._worker = Worker("MQTT link", self._run, patience_s(settings))
        self._stopping = threading.Event()
        self._offered = Offered(None, time.monotonic())
        self._woken_at = 0.0
        self._connection: Connection | None = None  # while connected
        self._refusals = Refusals()
        self._retries = EchoRetries()
        self._trouble = ""  # why the last connection ended or failed

    def describe(self) -> list[str]:
        lines = [f"MQTT to {self._address}: {topic(self.site, 'state')}, /events and /readings"]
        if self._reports:
            lines.append(f"MQTT publishes each shift's report at {topic(self.site, 'report')}")
        if find_spec("paho") is None:
            lines.append(f"MQTT will not run: {NO_PAHO}")
        try:
            load_access(self.settings, self.site.folder)
        except UserError as error:
            lines.append(f"MQTT cannot connect from here: {error}")
        return lines

    def start(self) -> None:
        for worker in reversed(self.workers()):
            if not worker.is_running():  # it is, if an earlier start failed halfway
                worker.start()

    def offer(self, verdict: Verdict) -> None:
        now = time.monotonic()
        before = self._offered.verdict
        self._offered = Offered(verdict, now)
        changed = before is None or (before.state, before.levels) != (verdict.state, verdict.levels)
        if changed or now - self._woken_at >= SEND_EVERY_S:  # a fast sensor need not wake it for each frame
            self._woken_at = now
            self._wake()

    def report(self) -> LinkReport:
        outbox = self._outbox
        if self._connection:
            state = f"connected to {self._address}"
            troubles = []
        else:
            state = f"not connected to {self._address}"
            troubles = [self._trouble]
        if outbox.lost:
            state += f"; the journal's cap dropped {outbox.lost} unsent events"
        troubles.append(self._refusals.trouble)
        if outbox.has_unconfirmed():
            troubles.append(_unconfirmed_trouble(self.site))
        troubles += [outbox.read_trouble, outbox.save_trouble]
        if reports := self._reports:
            if reports.is_waiting():
                state += "; a shift report is not yet delivered"
            troubles += [reports.make_trouble, reports.save_trouble]
        troubles += [worker.trouble() for worker in self.workers()]
        return LinkReport("mqtt", state, "; ".join(text for text in troubles if text), outbox.backlog())

    def workers(self) -> list[Worker]:
        workers = [self._worker, self._outbox.worker]
        return [*workers, self._reports.worker] if self._reports else workers

    def stop(self) -> None:
        if self._outbox.worker.is_running():
            self._outbox.read_now(0.2)  # for the daemon's last events
            self._stopping.set()
            self._wake()
            self._worker.join(2 * STOP_STEP_S + 0.1)
            self._outbox.close(0.3)
        if self._reports:
            self._reports.close(0.2)

    def _wake(self) -> None:
        if connection := self._connection:
            connection.wake()

    def _run(self) -> None:
        try:
            from edge.surface.mqtt.connection import Connection, OldBroker, Unreachable
        except ImportError:
            self._trouble = NO_PAHO
            return
        # The same id ends an earlier, half-dead session, whose will would otherwise come after our state.
        client_id = topic(self.site, "link").replace("/", ":")
        mqtt5 = True  # only MQTT 5 says when the broker throws a message away, so it is tried first
        access = None
        while not self._stopping.is_set():
            self._worker.note_progress()
            began = time.monotonic()
            pause_s = REFUSED_RETRY_S
            connection = None
            try:
                access = access or load_access(self.settings, self.site.folder)
                connection = Connection(access, client_id, mqtt5=mqtt5)
                self._serve(connection)
            except Unreachable as error:
                self._trouble = str(error)
                pause_s = RETRY_S
            except OldBroker as error:
                self._trouble = str(error)
                pause_s = RETRY_S
                mqtt5 = not mqtt5
            except UserError as error:
                self._trouble = str(error)
                access = None  # the files may have been fixed by the next try
            except OSError as error:  # from a socket, so the fault is not the gateway's own
                self._trouble = f"the connection failed ({error.strerror}); check the network"
            finally:
                self._connection = None
                if connection:
                    connection.close()  # last, so that the trouble shows even if this hangs
            self._stopping.wait(began + pause_s - time.monotonic())

    def _serve(self, connection: "Connection") -> None:
        connection.open(will=(topic(self.site, "state"), self._messages.offline("the connection was lost")))
        sender = Sender(
            connection, self._messages, self._outbox, self._refusals, self._retries, self.facts, self._reports
        )
        self._connection = connection
        try:
            while not self._stopping.is_set():
                self._worker.note_progress()
                sender.send(self._offered)
                connection.wait(SEND_EVERY_S)
            self._disconnect(connection, sender)
        finally:
            sender.end()

    def _disconnect(self, connection: "Connection", sender: Sender) -> None:
        """Send the last events and the offline state, as far as a short wait allows."""
        deadline = time.monotonic() + STOP_STEP_S
        while self._outbox.waiting and time.monotonic() < deadline:
            sender.send(self._offered)
            connection.wait(0.02)
        offline = sender.send_stopped(self._offered.verdict)
        deadline = time.monotonic() + STOP_STEP_S
        while not offline.answered and time.monotonic() < deadline:
            connection.wait(0.02)
        if offline.answered:  # or else the broker must send the will
            connection.disconnect()


def patience_s(settings: MqttSettings) -> float:
    """Return how long a thread that connects may go without progress."""
    return LOOKUP_PATIENCE_S + TIMEOUTS_TO_CONNECT * settings.timeout_s


def _shift_reports(site: Site, destination: str) -> "ShiftReports | None":
    if not site.shifts:
        return None
    from edge.surface.mqtt.reports import ShiftReports  # a gateway with no shifts spends no memory on it

    return ShiftReports(site, destination)


def _unconfirmed_trouble(site: Site) -> str:
    return (
        "delivery of events cannot be confirmed, as the MQTT 3.1.1 broker does not echo them and may be refusing them; "
        f"in its access list, let this gateway write and read {topic(site, 'events')}"
    )
