"""One thread for each line, so that a slow device delays none on another."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.link import DeviceReport
from edge.monitor.events import Event
from edge.monitor.inputs import Garbled, Input, Offline, Readings
from firmware_bridge.device import Member, Message
from firmware_bridge.readings import Reading

RETRY_S = 0.5
RECENT_MESSAGES = 5
GARBLED = "data arrives but is not understood; check the baud rate, the format and the field names"


@dataclass
class Station:
    """One device, as the daemon sees it."""

    member: Member
    fields: dict[str, str]  # by channel
    report: DeviceReport
    relay_trouble: str = ""
    bad_in_a_row: int = 0
    recent: deque[Message] = field(default_factory=lambda: deque(maxlen=RECENT_MESSAGES))


class Heard(NamedTuple):
    reader: "Reader"
    at: float
    readings: dict[str, Reading]
    rebooted: str = ""  # the device's name, if it has

    def inputs(self) -> list[Input | Event]:
        if not self.rebooted:
            return [Readings(self.readings)]
        event = Event("device", f"{self.rebooted} has rebooted", tuple(self.readings))
        return [Offline(self.readings, ""), event, Readings(self.readings)]  # so that they warm up again


class Lost(NamedTuple):
    reader: "Reader"
    channels: list[str]
    trouble: str
    offline: bool = True  # or else connected, and not understood

    def inputs(self) -> list[Input | Event]:
        return [(Offline if self.offline else Garbled)(self.channels, self.trouble)]


class Reader(threading.Thread):
    def __init__(self, stations: list[Station], post: Callable[[Heard | Lost], None]) -> None:
        super().__init__(name=stations[0].report.name, daemon=True)
        self.stations, self.stopping, self._post = stations, threading.Event(), post
        self.predecessors: list[Reader] = []  # readers from before a reload, which may still hold our port

    def stop(self) -> None:
        self.stopping.set()
        self.stations[0].member.relays.changed.set()

    def run(self) -> None:
        while self.predecessors:
            self.predecessors.pop().join(4 * RETRY_S)
        members = [station.member for station in self.stations]
        while not self.stopping.is_set():
            try:
                with closing(members[0].device.connect(members)) as messages:
                    for message in messages:
                        if self.stopping.is_set():
                            return
                        if message is not None:
                            self._pass_on(self.stations[message.member], message)
            except Exception as error:  # a bug in a driver is one more fault, and is tried again
                trouble = str(error) if isinstance(error, OSError) else f"its driver failed: {error!r}"
                for station in self.stations:
                    station.report.link_errors += 1
                    station.bad_in_a_row = 0
                    self._relays_failed(station, trouble)
                    self._tell_once(station, list(station.fields), trouble)
            self.stopping.wait(RETRY_S)

    def _pass_on(self, station: Station, message: Message) -> None:
        report, frame = station.report, message.frame
        if message.switched is not None:
            self._relays_failed(station, "" if message.switched else message.trouble)
            report.link_errors += not message.switched
            report.trouble = report.trouble if station.fields else message.trouble
            return
        station.recent.append(message)
        readings = {name: frame[field] for name, field in station.fields.items() if field in frame}
        if message.trouble:
            report.link_errors += 1
            report.trouble = message.trouble
            self._post(Lost(self, list(readings), message.trouble))
        elif readings:
            self._post(Heard(self, time.monotonic(), readings, report.name * message.rebooted))
            report.frames += 1
            report.lost_frames += message.lost_frames
            report.reboots += message.rebooted
            report.trouble, station.bad_in_a_row = "", 0
        elif not frame.keys() & station.member.device.fields().keys():
            report.bad_frames += 1
            station.bad_in_a_row += 1
            if message.raw and station.bad_in_a_row > 1:  # a port that opens in mid-frame gives one
                self._tell_once(station, list(station.fields), GARBLED, offline=False)

    def _tell_once(self, station: Station, channels: list[str], trouble: str, offline: bool = True) -> None:
        if trouble != station.report.trouble:
            station.report.trouble = trouble
            self._post(Lost(self, channels, trouble, offline))

    def _relays_failed(self, station: Station, trouble: str) -> None:
        if station.member.relays.off and trouble != station.relay_trouble:
            station.relay_trouble = trouble
            self._post(Lost(self, [], trouble))  # wakes the deciding loop
