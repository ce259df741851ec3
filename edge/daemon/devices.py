"""The set of running readers, kept in step with the config."""

import threading
import time
from typing import NamedTuple

from edge.config.gateway import Config
from edge.control import DeviceReport
from edge.daemon.binding import ChannelBinder
from edge.daemon.boards import Boards
from edge.daemon.lines import RELEASE_FOR_S, DeviceState, LineWorker, Post
from edge.daemon.simulation import simulated_line
from edge.errors import UserError, choices
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.inputs import Incident, Input
from edge.monitor.plan.output import Output
from edge.text import amount, printable
from edge.units import spellings
from edge.worker import Worker
from firmware_bridge.device import Attachment, BadFrame, Device, DeviceFault, Measurement, Message, Skipped
from firmware_bridge.readings import Quality, Reading, SuspectReading, UnitSpellings


class Wiring(NamedTuple):
    """All that a reader takes from the config for one device. If it changes, the line is opened again."""

    device: Device
    board: str  # its signature
    fields: dict[str, str]  # by channel
    units: UnitSpellings
    binders: dict[str, ChannelBinder]  # by field
    script: object  # what a simulator of it plays


class RunningLine(NamedTuple):
    wiring: list[Wiring]
    reader: LineWorker


class Devices:
    """The readers of every line. Only the deciding loop calls it."""

    def __init__(self, post: Post, boards: Boards, simulate: bool) -> None:
        self.boards = boards
        self._post = post
        self._simulate = simulate
        self._running: dict[str, RunningLine] = {}  # by line
        self._leaving: list[LineWorker] = []  # from before a reload, and perhaps still releasing relays
        self._states: dict[str, DeviceState] = {}

    def follow(self, config: Config) -> None:
        """Start and stop readers to suit a config.

        A line whose devices and fields are unchanged goes on, with no gap. No relay that stays is dropped.
        """
        before = self._running
        self._running = {}
        fresh = []
        for line, names in config.lines().items():
            wiring = [_wiring(config, name, self._simulate) for name in names]
            if line in before and before[line].wiring == wiring:
                reader = before.pop(line).reader
                for state, name in zip(reader.states, names, strict=True):
                    state.report.name = name  # a new name alone must not drop a GPIO line
            else:
                reader = self._new_reader(config, names, wiring)
                fresh.append(reader)
            self._running[line] = RunningLine(wiring, reader)
        self._states = {state.report.name: state for reader in self._readers() for state in reader.states}
        staying = {state.board for state in self._states.values()}
        self.boards.follow(config.outputs.values(), staying)
        for _, reader in before.values():
            reader.stop([state for state in reader.states if state.board not in staying], RELEASE_FOR_S)
            reader.is_current = False
            self._leaving.append(reader)
        for reader in fresh:
            reader.predecessors = list(self._leaving)
            reader.worker.start()

    def workers(self) -> list[Worker]:
        return [reader.worker for reader in self._readers()]

    def take_inputs(self) -> list[Input]:
        """Return what the monitor has not yet been told of the relays."""
        stalled = {}
        for _, reader in self._running.values():
            if trouble := reader.worker.trouble():
                stalled.update({state.board: trouble for state in reader.states})
        found: list[Input] = [*self.boards.take_inputs(stalled)]
        for reader in list(self._leaving):
            if reader.worker.is_running() and not reader.worker.trouble():
                continue
            self._leaving.remove(reader)
            for name in self._unreleased(reader):
                reason = f"{name} left the config, and could not be released; check that it is off"
                cause = Cause(Source.OUTPUT, "unreleased", name)
                found.append(Incident(Alert(cause, "fault", reason, latching=True)))
        return found

    def reports(self) -> list[DeviceReport]:
        return [state.report for state in self._states.values()]

    def raw_lines(self, name: str) -> list[str]:
        """Return a device's latest frames, each followed by what it decodes to."""
        if name not in self._states:
            raise UserError(f"There is no device '{name}'; {choices(name, self._states)}")
        state = self._states[name]
        lines = []
        for message in state.recent.copy():
            lines.append(printable(state.attachment.device.raw_text(message.raw)) or "(nothing)")
            lines.append("  -> " + printable(_meaning(message)))
        return lines or ["Nothing has arrived."]

    def stop(self, within_s: float) -> None:
        """Have each reader end, once its relays are read back as they are wanted."""
        for reader in self._readers():
            reader.stop(reader.states, within_s)

    def is_running(self) -> bool:
        return any(reader.worker.is_running() for reader in self._all_readers())

    def join(self, deadline: float) -> None:
        """Wait for every reader to end, until that time on the monotonic clock."""
        for reader in self._all_readers():
            reader.worker.join(max(0, deadline - time.monotonic()))

    def unreleased(self) -> list[str]:
        """After a stop, return the outputs that were not read back as released."""
        return [name for reader in self._all_readers() for name in self._unreleased(reader)]

    def _unreleased(self, reader: LineWorker) -> list[str]:
        return [
            self.boards.name_of(state.board, relay) or f"relay {relay} of {state.report.name}"
            for state, relay in reader.unreleased()
        ]

    def _readers(self) -> list[LineWorker]:
        return [reader for _, reader in self._running.values()]

    def _all_readers(self) -> list[LineWorker]:
        return self._readers() + self._leaving

    def _new_reader(self, config: Config, names: list[str], wiring: list[Wiring]) -> LineWorker:
        changed = threading.Event()  # any device's relays wake the whole line
        is_simulated = self._simulate and names[0] not in config.settings.simulation.connected
        states = []
        for name, (device, board, fields, units, binders, _) in zip(names, wiring, strict=True):
            attachment = Attachment(
                device, self.boards.relays(board, changed), units, binders, self._simulate
            )
            report = DeviceReport(name, device.driver, "simulated" if is_simulated else device.location())
            states.append(DeviceState(attachment, fields, report, board))
        open_line = (
            simulated_line(config, names, self._is_energised) if is_simulated else wiring[0].device.open
        )
        return LineWorker(states, open_line, self._post)

    def _is_energised(self, output: Output) -> bool:
        """Say whether a relay was last read back as energised. A simulated contactor asks, from its own thread."""
        state = self._states.get(output.device)
        return bool(state and state.read_back and state.read_back.energised.get(output.relay))


def _wiring(config: Config, name: str, simulate: bool) -> Wiring:
    channels = config.channels_of(name).values()
    fields = {channel.name: channel.field for channel in channels}
    units = {channel.field: spellings(channel.unit, channel.quantity) for channel in channels}
    binders = {
        each.field: ChannelBinder(each.as_source(each.field)) for each in channels if not each.is_local
    }
    simulation = config.settings.simulation
    script = ([*map(simulation.values.get, fields)], simulation.unplugged.get(name)) if simulate else None
    return Wiring(config.devices[name], config.board_signature(name), fields, units, binders, script)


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


def _shown(reading: Reading | SuspectReading) -> str:
    if isinstance(reading, SuspectReading):
        return f"{reading.quality}({amount(reading.value, '')})"
    return reading if isinstance(reading, Quality) else amount(reading, "")
