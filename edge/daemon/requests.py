"""A console's request. Its slow parts run in the asker's own thread, and the rest in the deciding loop."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from edge.config.setup import Setup, load_setup
from edge.errors import UserError
from edge.link import Request, Snapshot
from edge.monitor.events import Event
from edge.monitor.inputs import Acknowledge, Inhibit, Input, RelayTest

ANSWER_TIMEOUT_S = 2.0


class Asked(NamedTuple):
    request: Request
    reply: Future[Snapshot]
    loaded: Setup | str = ""  # for a reload: the new setup, or why there is none


def ask(request: Request, post: Callable[..., None], running: Setup, simulate: bool) -> Snapshot:
    """Raises TimeoutError if the loop is not deciding."""
    asked = Asked(request, Future(), _load_again(running, simulate) if request.command == "reload" else "")
    try:
        post(asked, timeout=ANSWER_TIMEOUT_S)
    except queue.Full:
        raise TimeoutError from None
    return asked.reply.result(ANSWER_TIMEOUT_S)


def inputs_of(request: Request) -> list[Input | Event]:
    match request.command:
        case "ack":
            return [Acknowledge(request.by)]
        case "inhibit":
            return [Inhibit(request.name, request.seconds, request.by)]
        case "test":
            return [RelayTest(request.name, request.seconds, request.by)]
        case "note":
            return [Event("setting", request.text, by=request.by)]
    return []


def _load_again(running: Setup, simulate: bool) -> Setup | str:
    try:
        setup = load_setup(running.gateway.path, simulate)
    except (UserError, OSError) as error:
        return str(error)
    if setup.gateway.state_dir != running.gateway.state_dir:
        return "a new state_dir needs a restart"
    for trouble in setup.troubles.keys() - running.troubles.keys():  # never swap what works for what does not
        return setup.troubles[trouble]
    return setup
