"""One thread for each line, so that a slow device delays none on another."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.control import DeviceReport
from edge.monitor.events import Event
from edge.monitor.inputs import Garbled, Input, Offline, Readings
from edge.worker import Worker
from firmware_bridge.device import Attachment, Message
from firmware_bridge.readings import Frame
from firmware_bridge.relays import ReadBack
from firmware_bridge.serial_device import SerialDevice

RETRY_S = 0.5
RELEASE_FOR_S = 3.0  # how long a stop or a reload goes on trying to release a relay
RECENT_MESSAGES = 5
GARBLED = "data arrives but is not understood; check the baud rate, the format and the field names"


@dataclass
class DeviceState:
    """One device, as the daemon sees it."""

    member: Attachment
    fields: dict[str, str]  # by channel
    report: DeviceReport
    board: str = ""  # its signature
    read_back: ReadBack | None = None  # the latest
    bad_in_a_row: int = 0
    recent: deque[Message] = field(default_factory=lambda: deque(maxlen=RECENT_MESSAGES))


class Heard(NamedTuple):
    reader: "LineWorker"
    at: float
    readings: Frame
    rebooted: str = ""  # the device's name, if it has
    sender: str = ""
    heading: Mapping[str, str] = {}

    def frame(self) -> Readings:
        return Readings(self.readings, 0.0, self.sender, self.heading)

    def inputs(self) -> list[Input | Event]:
        if not self.rebooted:
            return [self.frame()]
        event = Event("device", f"{self.rebooted} has rebooted", tuple(self.readings))
        return [Offline(self.readings, ""), event, self.frame()]  # so that they warm up again


class Lost(NamedTuple):
    reader: "LineWorker"
    channels: list[str]
    trouble: str
    offline: bool = True  # or else connected, and not understood
    lost_power: bool = False

    def inputs(self) -> list[Input | Event]:
        if self.offline:
            return [Offline(self.channels, self.trouble, self.lost_power)]
        return [Garbled(self.channels, self.trouble)]


class Switched(NamedTuple):
    board: str
    read_back: ReadBack


Post = Callable[[Heard | Lost | Switched], None]


class LineWorker:
    def __init__(self, stations: list[DeviceState], post: Post) -> None:
        self.stations, self.stopping, self._post = stations, threading.Event(), post
        self.predecessors: list[
            LineWorker
        ] = []  # readers from before a reload, which may still hold our port
        patience_s = max(station.member.device.longest_wait_s() for station in stations)
        self.worker = Worker(f"reader of {stations[0].report.name}", self._run, patience_s)
        self._to_release: list[DeviceState] = []
        self._give_up_at = math.inf

    def stop(self, to_release: list[DeviceState], within_s: float) -> None:
        """It ends once those stations' relays are read back as they are wanted, or it has tried long enough."""
        self._to_release, self._give_up_at = to_release, time.monotonic() + within_s
        self.stopping.set()
        self.stations[0].member.relays.changed.set()

    def unreleased(self) -> list[tuple[DeviceState, int]]:
        return [
            (station, relay) for station in self._to_release for relay in station.member.relays.unconfirmed()
        ]

    def _is_done(self) -> bool:
        self.worker.beat()
        return self.stopping.is_set() and (not self.unreleased() or time.monotonic() > self._give_up_at)

    def _run(self) -> None:
        while self.predecessors:
            self.predecessors.pop().worker.join(RELEASE_FOR_S + RETRY_S)
            self.worker.beat()
        members = [station.member for station in self.stations]
        while not self._is_done():
            try:
                with closing(members[0].device.connect(members)) as messages:
                    for message in messages:
                        if isinstance(message, ReadBack):
                            self._pass_on_relays(self.stations[message.member], message)
                        elif message is not None and not self.stopping.is_set():
                            self._pass_on(self.stations[message.member], message)
                        if self._is_done():
                            return
            except Exception as error:  # a bug in a driver is one more fault, and is tried again
                self._lose_line(str(error) if isinstance(error, OSError) else f"its driver failed: {error!r}")
            if self.stopping.wait(RETRY_S) and self.unreleased():
                time.sleep(RETRY_S / 2)

    def _lose_line(self, trouble: str) -> None:
        for station in self.stations:
            station.member.relays.forget()
            self._tell_of_relays(station, station.member.relays.unknown(trouble))
            station.report.link_errors += 1
            station.bad_in_a_row = 0
            # A chip on a bus has only stopped answering, but a serial adapter may power its sensor.
            lost_power = isinstance(station.member.device, SerialDevice)
            self._tell_once(station, Lost(self, list(station.fields), trouble, lost_power=lost_power))

    def _pass_on_relays(self, station: DeviceState, read_back: ReadBack) -> None:
        station.report.link_errors += bool(read_back.troubles)
        if not station.fields:
            station.report.frames += bool(read_back.energised)
            station.report.trouble = next(iter(read_back.troubles.values()), "")
        self._tell_of_relays(station, read_back)

    def _tell_of_relays(self, station: DeviceState, read_back: ReadBack) -> None:
        if read_back != station.read_back:
            station.read_back = read_back
            self._post(Switched(station.board, read_back))

    def _pass_on(self, station: DeviceState, message: Message) -> None:
        report, frame = station.report, message.frame
        station.recent.append(message)
        readings = {name: frame[field] for name, field in station.fields.items() if field in frame}
        if message.trouble:
            report.link_errors += 1
            report.trouble = message.trouble
            self._post(Lost(self, list(readings), message.trouble))
        elif readings:
            rebooted = report.name if message.rebooted else ""
            self._post(Heard(self, time.monotonic(), readings, rebooted, message.sender, message.heading))
            report.frames += 1
            report.lost_frames += message.lost_frames
            report.reboots += message.rebooted
            report.trouble, station.bad_in_a_row = "", 0
        elif not message.skipped and not frame.keys() & station.member.device.fields().keys():
            report.bad_frames += 1
            station.bad_in_a_row += 1
            if message.raw and station.bad_in_a_row > 1:  # a port that opens in mid-frame gives one
                self._tell_once(station, Lost(self, list(station.fields), GARBLED, offline=False))

    def _tell_once(self, station: DeviceState, lost: Lost) -> None:
        if lost.trouble != station.report.trouble:
            station.report.trouble = lost.trouble
            self._post(lost)
