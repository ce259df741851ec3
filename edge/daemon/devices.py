"""The set of running readers, kept in step with the config."""

import threading
import time

from edge.config.gateway import Config
from edge.control import DeviceReport
from edge.daemon.boards import Boards
from edge.daemon.lines import RELEASE_FOR_S, DeviceState, LineWorker, Post
from edge.daemon.simulation import simulated_line
from edge.errors import UserError, choices
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.inputs import Incident, Input
from edge.text import amount, printable
from edge.units import spellings
from edge.worker import Worker
from firmware_bridge.device import Attachment, BadFrame, DeviceFault, Measurement, Message, Skipped
from firmware_bridge.readings import Doubted, Quality, Reading, UnitSpellings


class Devices:
    def __init__(self, post: Post, boards: Boards, simulate: bool) -> None:
        self.boards = boards
        self._post, self._simulate = post, simulate
        self._running: dict[str, tuple[object, LineWorker]] = {}  # by line
        self._leaving: list[LineWorker] = []  # from before a reload, and perhaps still releasing relays
        self._states: dict[str, DeviceState] = {}

    def follow(self, config: Config) -> None:
        """A line whose devices and fields are unchanged goes on, with no gap. No relay that stays is dropped."""
        before, self._running, fresh = self._running, {}, []
        for line, names in config.lines().items():
            fields = [{c.name: c.field for c in config.channels_of(name).values()} for name in names]
            wiring = (
                [(config.devices[name], config.board(name)) for name in names],
                fields,
                [_units(config, name) for name in names],
            )
            if line in before and before[line][0] == wiring:
                _, reader = self._running[line] = before.pop(line)
                for state, name in zip(reader.states, names, strict=True):
                    state.report.name = name  # a new name alone must not drop a GPIO line
            else:
                changed = threading.Event()
                states = [self._new_state(config, n, f, changed) for n, f in zip(names, fields, strict=True)]
                open_line = simulated_line(config, names) if self._simulate else config.devices[names[0]].open
                fresh.append(LineWorker(states, open_line, self._post))
                self._running[line] = wiring, fresh[-1]
        self._states = {s.report.name: s for reader in self._readers() for s in reader.states}
        staying = {state.board for state in self._states.values()}
        self.boards.follow(config.outputs.values(), staying)
        for _, reader in before.values():
            reader.stop([state for state in reader.states if state.board not in staying], RELEASE_FOR_S)
            self._leaving.append(reader)
        for reader in fresh:
            reader.predecessors = list(self._leaving)
            reader.worker.start()

    def is_current(self, reader: LineWorker) -> bool:
        return reader in self._readers()

    def workers(self) -> list[Worker]:
        return [reader.worker for reader in self._readers()]

    def news(self) -> list[Input]:
        """Return what the monitor has not yet been told of the relays."""
        stalled = {
            state.board: trouble
            for reader in self._readers()
            if (trouble := reader.worker.trouble())
            for state in reader.states
        }
        found: list[Input] = [*self.boards.news(stalled)]
        for reader in [r for r in self._leaving if not r.worker.is_running() or r.worker.trouble()]:
            self._leaving.remove(reader)
            for name in self._unreleased(reader):
                reason = f"{name} left the config, and could not be released; check that it is off"
                found.append(
                    Incident(Alert(Cause(Source.OUTPUT, "unreleased", name), "fault", reason, latching=True))
                )
        return found

    def reports(self) -> list[DeviceReport]:
        return [state.report for state in self._states.values()]

    def raw_lines(self, name: str) -> list[str]:
        """Return a device's latest frames, each followed by what it decodes to."""
        if name not in self._states:
            raise UserError(f"There is no device '{name}'; {choices(name, self._states)}")
        lines = []
        for message in self._states[name].recent.copy():
            lines.append(_raw_text(message.raw[:120]) or "(nothing)")
            lines.append("  -> " + printable(_meaning(message)))
        return lines or ["Nothing has arrived."]

    def stop(self, within_s: float) -> None:
        """Have each reader end, once its relays are read back as they are wanted."""
        for reader in self._readers():
            reader.stop(reader.states, within_s)

    def is_running(self) -> bool:
        return any(reader.worker.is_running() for reader in [*self._readers(), *self._leaving])

    def join(self, deadline: float) -> None:
        for reader in [*self._readers(), *self._leaving]:
            reader.worker.join(max(0, deadline - time.monotonic()))

    def unreleased(self) -> list[str]:
        """After a stop, return the outputs that were not read back as released."""
        return [name for reader in [*self._readers(), *self._leaving] for name in self._unreleased(reader)]

    def _unreleased(self, reader: LineWorker) -> list[str]:
        return [
            self.boards.name_of(state.board, relay) or f"relay {relay} of {state.report.name}"
            for state, relay in reader.unreleased()
        ]

    def _readers(self) -> list[LineWorker]:
        return [reader for _, reader in self._running.values()]

    def _new_state(
        self, config: Config, name: str, fields: dict[str, str], changed: threading.Event
    ) -> DeviceState:
        device = config.devices[name]
        report = DeviceReport(name, device.driver, "simulated" if self._simulate else device.location())
        board = config.board(name)
        attachment = Attachment(device, self.boards.relays(board, changed), _units(config, name))
        return DeviceState(attachment, fields, report, board)


def _raw_text(raw: bytes) -> str:
    text = raw.decode("ascii", "replace")
    return text if raw.isascii() and text.isprintable() else raw.hex(" ")


def _meaning(message: Message) -> str:
    match message:
        case Measurement():
            return " ".join(f"{field}={_shown(reading)}" for field, reading in message.frame.items())
        case DeviceFault():
            return message.trouble
        case Skipped():
            return f"not taken: {message.reason}"
        case BadFrame():
            return "not understood"


def _shown(reading: Reading | Doubted) -> str:
    if isinstance(reading, Doubted):
        return f"{reading.quality}({amount(reading.value, '')})"
    return reading if isinstance(reading, Quality) else amount(reading, "")


def _units(config: Config, device: str) -> UnitSpellings:
    return {c.field: spellings(c.unit, c.quantity) for c in config.channels_of(device).values()}
