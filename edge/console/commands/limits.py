"""The limits in force. It stands apart from `status`, which is a tenth quicker for not importing the config."""

from edge.client import DaemonDown
from edge.config.gateway import read_config
from edge.config.limit_table import limit_lines
from edge.console.display import show_answer
from edge.console.session import Session
from edge.control import Request


def limits(session: Session) -> None:
    """Show the limits in force, or those in the config file if the daemon is down."""
    try:
        snapshot = session.ask(Request("limits"))
    except DaemonDown:
        lines = limit_lines(read_config(session.config_path).channels.values())
        session.terminal.show(["The daemon does not answer, so these are from the config file.", *lines])
    else:
        show_answer(session, snapshot, snapshot.lines)
