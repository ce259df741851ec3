"""Commissioning: ports, raw frames and relays. Nothing here probes a device, as a probe can calibrate one."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from serial.tools import list_ports

from edge.client import DaemonDown
from edge.config.gateway import read_config
from edge.console.display import power_lines, show_answer
from edge.console.names import folded
from edge.console.session import Session
from edge.control import Request, Snapshot
from edge.durations import parse_duration
from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.monitor.plan.output import UNSWITCHED
from edge.monitor.verdict import Verdict

SWITCH_S = 2.5  # for a relay to be read back, or to fail
LOOK_EVERY_S = 0.2


class Switched(NamedTuple):
    """How a relay answered a test."""

    snapshot: Snapshot
    wanted: bool
    moved: bool | None  # as it was read back; None if it had no need to


def ports(session: Session) -> None:
    """Show the gateway's serial ports, and whether each device is present."""
    devices = read_config(session.config_path).devices
    users = {Path(device.device_file()).resolve(): name for name, device in devices.items()}
    lines = _port_lines(users) or ["No serial port was found."]
    rows = [["device", "driver", "present", "at"]]
    for name, device in devices.items():
        rows.append([name, device.driver, _presence(device.device_file()), device.location()])
    notes = []
    with suppress(DaemonDown):
        if session.ask().verdict.simulated:
            notes.append("The daemon is reading SIMULATED devices, and none of these.")
    session.terminal.show([*lines, "", rows, *notes])


def _presence(file: str) -> str:
    if not file:
        return "network"
    return "yes" if Path(file).exists() else "NO"


def _port_lines(users: dict[Path, str]) -> list[str]:
    """Describe each serial port, with the device that uses it and its stable name."""
    links = sorted(Path("/dev/serial/by-path").glob("*"), reverse=True)
    stable_names = {link.resolve(): link for link in links}
    lines = []
    for port in sorted(list_ports.comports()):
        file = Path(port.device).resolve()
        use = f"used by {users[file]}" if file in users else "free"
        lines.append(f"{port.device}: {port.description}; {use}")
        if file in stable_names:
            lines.append(f"  {stable_names[file]}")
    return lines


def raw(session: Session, device: str) -> None:
    """Show a device's last frames, beside what they decode to.

    sensors lists the devices.
    Example: raw node
    """
    snapshot = session.ask(Request("raw", name=device))
    show_answer(session, snapshot, snapshot.lines)


def outputs(session: Session) -> None:
    """Show each relay as it was read back, and what the power waits for."""
    snapshot = session.ask()
    rows = [[name, _output_text(snapshot.verdict, name)] for name in snapshot.verdict.outputs]
    rows = session.numbered("output", snapshot, rows, has_header=False)
    show_answer(session, snapshot, [rows or "There are no outputs.", *power_lines(snapshot)])


def test(session: Session, output: str, length: str = "5s") -> None:
    """Switch a relay as an alarm would, for up to 60 s, and read it back.

    A test of a trip CUTS THE POWER. outputs lists the relays.
    Example: test siren 10s
    """
    seconds = parse_duration(folded(length), "s")
    snapshot, wanted, moved = switch_for_test(session, output, seconds)
    if moved is False:
        raise UserError(f"{output} cannot be switched, so the test has ended; type why")
    done = f"{output} is {_relay_state(wanted)} for {seconds:g} s, and then returns by itself."
    if moved is None and snapshot.verdict.relays.get(output) == wanted:
        done = f"{output} was already {_relay_state(wanted)}, so the test does not move it."
    show_answer(session, snapshot, [done])


def switch_for_test(session: Session, output: str, seconds: float) -> Switched:
    """Put a relay where an alarm would, and wait until it is read back. The test ends at once if that fails."""
    snapshot = session.ask(Request("test", name=output, seconds=seconds))
    deadline = time.monotonic() + SWITCH_S
    wanted = snapshot.verdict.outputs[output]
    # A change proves that it works. One that was already there, or a heartbeat, can only fail to answer.
    can_move = snapshot.verdict.relays.get(output, wanted) != wanted
    while time.monotonic() < deadline and not _is_unswitched(snapshot.verdict, output):
        time.sleep(LOOK_EVERY_S)
        snapshot = session.ask()
        if can_move and snapshot.verdict.relays.get(output) == wanted:
            return Switched(snapshot, wanted, True)
    if not _is_unswitched(snapshot.verdict, output) and not (can_move and seconds >= SWITCH_S):
        return Switched(snapshot, wanted, None)
    session.ask(Request("test", name=output, seconds=0))  # or it would act when the board returns
    return Switched(snapshot, wanted, False)


def _output_text(verdict: Verdict, output: str) -> str:
    wanted = verdict.outputs[output]
    unswitched = _is_unswitched(verdict, output)
    if output not in verdict.relays:  # a heartbeat
        if unswitched:
            return "UNKNOWN: it cannot be switched; type why"
        if output in verdict.kept:
            return "STOPPED, until each trip is read back where it may be"
        return "beating"
    read = verdict.relays[output]
    if unswitched:
        found = "UNKNOWN" if read is None else _relay_state(read).upper()
        return f"{found}: it should be {_relay_state(wanted)}, and cannot be switched; type why"
    if read is None:
        return "UNKNOWN: it has not been read back yet"
    if read != wanted:
        return f"{_relay_state(read)}, read back; it is being {_relay_state(wanted)}"
    return f"{_relay_state(read)}, read back"


def _is_unswitched(verdict: Verdict, output: str) -> bool:
    return Cause(Source.OUTPUT, UNSWITCHED, output) in verdict.causes


def _relay_state(energised: bool) -> str:
    return "energised" if energised else "released"
