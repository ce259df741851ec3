"""Commissioning: ports, raw frames and relays. Nothing here probes a device, as a probe can calibrate one."""

import time
from contextlib import suppress
from pathlib import Path

from serial.tools import list_ports

from edge.config.gateway import read_config
from edge.console.client import DaemonDown
from edge.console.display import power_lines, show_answer
from edge.console.session import Session
from edge.control import Request
from edge.durations import parse_duration
from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.monitor.output import UNSWITCHED
from edge.monitor.verdict import Verdict
from edge.text import columns

SWITCH_S = 2.5  # for a relay to be read back, or to fail
LOOK_EVERY_S = 0.2


def ports(session: Session) -> None:
    devices = read_config(session.config_path).devices
    used = {Path(device.device_file()).resolve(): name for name, device in devices.items()}
    stable = {link.resolve(): link for link in sorted(Path("/dev/serial/by-path").glob("*"), reverse=True)}
    lines = []
    for port in sorted(list_ports.comports()):
        file = Path(port.device).resolve()
        lines.append(
            f"{port.device}: {port.description}; " + (f"used by {used[file]}" if file in used else "free")
        )
        lines += [f"  {stable[file]}"] if file in stable else []
    rows = [["device", "driver", "present", "at"]]
    for name, device in devices.items():
        rows.append(
            [name, device.driver, "yes" if Path(device.device_file()).exists() else "NO", device.location()]
        )
    lines = [*(lines or ["No serial port was found."]), "", *columns(rows)]
    with suppress(DaemonDown):
        if session.ask().verdict.simulated:
            lines.append("The daemon is reading SIMULATED devices, and none of these.")
    session.terminal.show(lines)


def raw(session: Session, device: str) -> None:
    snapshot = session.ask(Request("raw", name=device))
    show_answer(session, snapshot, snapshot.lines)


def outputs(session: Session) -> None:
    snapshot = session.ask()
    rows = [[name, _position(snapshot.verdict, name)] for name in snapshot.verdict.outputs]
    show_answer(session, snapshot, [*(columns(rows) or ["There are no outputs."]), *power_lines(snapshot)])


def test(session: Session, output: str, length: str = "5s") -> None:
    seconds = parse_duration(length, "s")
    snapshot = session.ask(Request("test", name=output, seconds=seconds))
    wanted, deadline = snapshot.verdict.outputs[output], time.monotonic() + SWITCH_S
    before = snapshot.verdict.relays.get(output)
    # A change proves that it works. One that was already there, or a heartbeat, can only fail to answer.
    while time.monotonic() < deadline and not _is_unswitched(snapshot.verdict, output):
        time.sleep(LOOK_EVERY_S)
        snapshot = session.ask()
        if snapshot.verdict.relays.get(output) == wanted != before:
            break
    if _is_unswitched(snapshot.verdict, output):
        session.ask(Request("test", name=output, seconds=0))  # or it would act when the board returns
        raise UserError(f"{output} cannot be switched, so the test has ended; type why")
    done = f"{output} is {_word(wanted)} for {seconds:g} s, and then returns by itself."
    if before == wanted:
        done = f"{output} was already {_word(wanted)}, so the test does not move it."
    show_answer(session, snapshot, [done])


def _position(verdict: Verdict, output: str) -> str:
    wanted, unswitched = verdict.outputs[output], _is_unswitched(verdict, output)
    if output not in verdict.relays:  # a heartbeat
        if unswitched:
            return "UNKNOWN: it cannot be switched; type why"
        return (
            "STOPPED, until each trip is read back where it may be" if output in verdict.kept else "beating"
        )
    read = verdict.relays[output]
    if unswitched:
        found = "UNKNOWN" if read is None else _word(read).upper()
        return f"{found}: it should be {_word(wanted)}, and cannot be switched; type why"
    if read is None:
        return "UNKNOWN: it has not been read back yet"
    return f"{_word(read)}, read back" + ("" if read == wanted else f"; it is being {_word(wanted)}")


def _is_unswitched(verdict: Verdict, output: str) -> bool:
    return Cause(Source.OUTPUT, UNSWITCHED, output) in verdict.causes


def _word(energised: bool) -> str:
    return "energised" if energised else "released"
