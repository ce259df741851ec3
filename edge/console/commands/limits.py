"""The limits in force. It stands apart from `status`, which is a tenth quicker for not importing the config."""

from edge.client import DaemonDown
from edge.config.gateway import read_config
from edge.config.limit_table import limit_lines
from edge.console.display import show_answer
from edge.console.session import Session
from edge.control import Request


def limits(session: Session) -> None:
    """Show where each channel sounds, cuts the power and lets it return.

    If the daemon is down, these limits come from the config file.
    """
    try:
        snapshot = session.ask(Request("limits"))
    except DaemonDown:
        lines = limit_lines(read_config(session.config_path).channels.values())
        session.terminal.show(["The daemon does not answer, so these are from the config file.", *lines])
    else:
        show_answer(session, snapshot, snapshot.lines)
