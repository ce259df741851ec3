"""The thread that listens for signed models. It has its own connection, so a download holds up no alarm."""

import threading
import time
from typing import TYPE_CHECKING

from edge.errors import UserError
from edge.limited import KB, size_text
from edge.surface.link import Site
from edge.surface.mqtt.link import patience_s
from edge.surface.mqtt.messages import MAX_UPDATE_BYTES, topic, update_topic
from edge.surface.mqtt.settings import NO_PAHO, MqttSettings, load_access
from edge.surface.updates.checker import Checker, Message
from edge.updates.signed_file import file_id
from edge.worker import Worker

if TYPE_CHECKING:  # it needs paho, which may be missing, so only the thread imports it
    from edge.surface.mqtt.connection import Connection

MAX_PACKET_BYTES = MAX_UPDATE_BYTES + KB  # with its topic
WAIT_S = 1.0
FIRST_PAUSE_S = 1.0
LONGEST_PAUSE_S = 15.0
FLOOD = "messages came faster than they can be checked, and some were dropped; check who may write its topic"


class Flooded(UserError):
    """More has come than can wait for a check."""


class Listener:
    """Hands each message to the checker.

    It hangs up on one that is too large, or on too many. Nothing is lost by that, since the broker retains the
    last message, and gives it again on the next connection.
    """

    def __init__(self, broker: MqttSettings, site: Site, checker: Checker) -> None:
        self.worker = Worker("update listener", self._run, patience_s(broker))
        self.topic = update_topic(site.name or "")
        self.is_listening = False
        self.trouble = ""
        self._broker = broker
        self._site = site
        self._checker = checker
        self._stopping = threading.Event()
        self._connection: Connection | None = None

    def stop(self) -> None:
        self._stopping.set()
        if connection := self._connection:
            connection.wake()
        self.worker.join(0.3)

    def _run(self) -> None:
        try:
            from edge.surface.mqtt.connection import Connection, OldBroker, Oversized, Unreachable
        except ImportError:
            self.trouble = NO_PAHO
            return
        client_id = topic(self._site, "updates").replace("/", ":")
        # In MQTT 5, any sender could add megabytes of properties, which paho would parse in Python.
        mqtt5 = False
        access = None
        pause_s = FIRST_PAUSE_S
        while not self._stopping.is_set():
            self.worker.note_progress()
            began = time.monotonic()
            is_down = False
            try:
                access = access or load_access(self._broker, self._site.folder)
                self._serve(Connection(access, client_id, mqtt5=mqtt5, limit_bytes=MAX_PACKET_BYTES))
            except Oversized as error:
                self._refuse(
                    f"it is too large: {error.size_bytes:,} bytes, and the limit is {size_text(MAX_UPDATE_BYTES)}; "
                    "publish a smaller model, or withdraw it"
                )
            except Flooded:
                self._refuse(FLOOD)
            except (Unreachable, OSError) as error:
                self.trouble = str(error)
                is_down = True
            except OldBroker as error:
                self.trouble = str(error)
                mqtt5 = not mqtt5
            except UserError as error:
                self.trouble = str(error)
                access = None  # the files may have been fixed by the next try
            if is_down or time.monotonic() - began > LONGEST_PAUSE_S:
                pause_s = FIRST_PAUSE_S
            self._stopping.wait(pause_s)
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def _refuse(self, why: str) -> None:
        self.trouble = f"a message was refused: {why}"
        self._checker.put(Message(file_id(why.encode()), refusal=why))

    def _serve(self, connection: "Connection") -> None:
        self._connection = connection
        try:
            connection.open()
            subscription = connection.subscribe(self.topic)
            while not self._stopping.is_set():
                self.worker.note_progress()
                if self._checker.wants_again.is_set():
                    self._checker.wants_again.clear()
                    subscription = connection.subscribe(self.topic)  # which brings the retained one again
                try:
                    connection.wait(WAIT_S)
                finally:
                    self._hand_over(connection)  # even what came just before the connection ended
                if subscription.refusal:
                    raise UserError(f"the broker refuses to share {self.topic}; check its access list")
                if subscription.answered:
                    self.is_listening = True
                    self.trouble = ""
            connection.disconnect()
        finally:
            self._connection = None
            self.is_listening = False
            connection.close()

    def _hand_over(self, connection: "Connection") -> None:
        for message in connection.take_received():
            data = bytes(message.payload)
            if not self._checker.put(Message(file_id(data), data, bool(message.retain))):
                raise Flooded
