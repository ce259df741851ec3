"""Commissioning: ports, raw frames and relays. Nothing here probes a device, as a probe can calibrate one."""

import time
from contextlib import suppress
from pathlib import Path

from serial.tools import list_ports

from edge.config.gateway import load_gateway
from edge.console.client import DaemonDown
from edge.console.commands.basics import duration_s
from edge.console.commands.live import answer
from edge.console.session import Session
from edge.errors import UserError
from edge.link import Request, Snapshot
from edge.text import columns

WRITE_S = 1.0  # for a relay's write to succeed or fail


def ports(session: Session) -> None:
    devices = load_gateway(session.config).devices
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
    answer(session, snapshot, snapshot.lines)


def outputs(session: Session) -> None:
    snapshot = session.ask()
    rows = [[name, _position(snapshot, name)] for name in snapshot.verdict.outputs]
    answer(session, snapshot, columns(rows) or ["There are no outputs."])


def test(session: Session, output: str, length: str = "5s") -> None:
    seconds = duration_s(length + "s" * length[-1].isdigit())
    position = _position(session.ask(Request("test", name=output, seconds=seconds)), output)
    time.sleep(WRITE_S)
    if output in (snapshot := session.ask()).unswitched:
        session.ask(Request("test", name=output, seconds=0))  # or it would act when the board returns
        raise UserError(f"{output} cannot be switched, so the test has ended; type why")
    answer(session, snapshot, [f"{output} is {position} for {seconds:g} s, and then returns by itself."])


def _position(snapshot: Snapshot, output: str) -> str:
    wanted = "energised" if snapshot.verdict.outputs[output] else "released"
    return (
        f"UNKNOWN: it should be {wanted}, and cannot be switched; type why"
        if output in snapshot.unswitched
        else wanted
    )
