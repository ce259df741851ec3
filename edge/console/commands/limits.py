"""The limits that are in force."""

from edge.config.gateway import read_config
from edge.config.limit_table import limit_lines
from edge.console.client import DaemonDown
from edge.console.commands.live import answer
from edge.console.session import Session
from edge.control import Request


def limits(session: Session) -> None:
    try:
        snapshot = session.ask(Request("limits"))
    except DaemonDown:
        lines = limit_lines(read_config(session.config).channels.values())
        session.terminal.show(["The daemon does not answer, so these are from the config file.", *lines])
    else:
        answer(session, snapshot, snapshot.lines)
