"""The console's commands. A new one is a function in this package, and a line in COMMANDS.

The function takes the session, and then each word after the command's name. It fails by raising UserError.
Its docstring is what `help COMMAND` shows.
"""

from collections.abc import Callable
from enum import Enum, auto
from pkgutil import resolve_name
from typing import NamedTuple

from edge.console.names import Kind, folded
from edge.errors import UserError, choices

OTHER_NAMES = {"exit": "quit", "?": "help"}


class Effect(Enum):
    LOOKS = auto()  # it may be shortened
    ACTS = auto()  # it must be typed in full
    CHANGES = auto()  # it must be typed in full, and on a serial port it needs a login


class Command(NamedTuple):
    function: str  # "module:name" in this package
    usage: str
    summary: str
    effect: Effect = Effect.LOOKS
    subject: Kind | None = None  # what its first word names
    words: tuple[str, ...] = ()  # what else Tab offers as its first word

    def load(self) -> Callable[..., None]:
        """Return the function. It is imported late, so that the prompt starts fast and outlives a broken command."""
        return resolve_name(f"{__name__}.{self.function}")


LOOKS, ACTS, CHANGES = Effect
EXPORTS = ("readings", "trends", "events", "moments")

# fmt: off
COMMANDS = {
    "status": Command("status:status", "", "the state, and its main reasons"),
    "sensors": Command("status:sensors", "", "each channel and device, with error counts"),
    "why": Command("status:why", "", "everything that sets the state"),
    "watch": Command("status:watch", "", "the readings every second, until a key"),
    "limits": Command("limits:limits", "", "where channels sound, cut and restore"),
    "latency": Command("status:latency", "", "the time from a frame to its verdict"),
    "model": Command("status:model", "", "the model in use, and its candidate"),
    "events": Command("records:events", "[N|WHEN] [--json]", "the last N events, or those of a time"),
    "history": Command("records:history", "[CHANNEL] [WHEN]", "a channel's trend", LOOKS, "channel"),
    "export": Command("export:export", "[WHAT] [WHEN]", "CSV of readings, trends, events or moments", words=EXPORTS),
    "report": Command("report:report", "[WHEN] [--json|--html]", "the shift report", words=("last",)),
    "doctor": Command("doctor:doctor", "", "check ports, disk, clock and models"),
    "ports": Command("wiring:ports", "", "serial ports, and the configured devices"),
    "raw": Command("wiring:raw", "DEVICE", "its last frames, and what they decode to", LOOKS, "device"),
    "outputs": Command("wiring:outputs", "", "each relay, as it was read back"),
    "fleet": Command("fleet:fleet", "URL", "every gateway on a broker (not on a port)"),
    "test": Command("wiring:test", "OUTPUT [5s]", "switch a relay as an alarm would", CHANGES, "output"),
    "calibrate": Command("calibrate:calibrate", "CHANNEL GAS [NOTE]", "set zero and span with gas", CHANGES, "channel"),
    "bump": Command("bump:bump", "CHANNEL GAS [NOTE]", "test with gas; it adjusts nothing", CHANGES, "channel"),
    "silence": Command("actions:silence", "", "stop the sounder for 5 minutes; no PIN", ACTS),
    "ack": Command("actions:ack", "[NOTE]", "silence; end alarms whose cause has gone", CHANGES),
    "reset": Command("actions:reset", "[NOTE]", "let a locked trip bring the power back", CHANGES),
    "inhibit": Command("actions:inhibit", "CHANNEL [15m|off] [NOTE]", "set a channel aside", CHANGES, "channel"),
    "reload": Command("actions:reload", "", "read the config and the model again", CHANGES),
    "model receive": Command("models:receive", "[shadow]", "install a model sent by XMODEM", CHANGES),
    "model install": Command("models:install", "FILE", "install a model (not on a serial port)", CHANGES),
    "model shadow": Command("models:shadow", "FILE|off", "try a candidate beside the live model", CHANGES),
    "model promote": Command("models:promote", "", "make the candidate live", CHANGES),
    "rollback": Command("models:rollback", "", "bring the last model back", CHANGES),
    "login": Command("people:login", "[NAME]", "give a PIN, to make changes", ACTS),
    "logout": Command("people:logout", "", "end the login", ACTS),
    "pin": Command("people:pin", "[NAME] [off]", "set or remove a PIN (not on a port)", CHANGES),
    "people": Command("people:people", "", "who has a PIN (not on a port)"),
    "help": Command("help:show_help", "[COMMAND]", "this list, or more about one command"),
    "quit": Command("people:leave", "", "leave the console; the daemon goes on", ACTS),
}
# fmt: on
FIRST_WORDS = [name for name in COMMANDS if " " not in name]


def second_words(name: str) -> list[str]:
    """Return the words that make a longer command of this one, as `promote` does of `model`."""
    return [other.split()[1] for other in COMMANDS if other.startswith(f"{name} ")]


def find_command(words: list[str], *, to_run: bool = True) -> tuple[str, list[str]]:
    """Return the name of the command that the words begin with, and its arguments.

    Raises UserError if they mean none or several. To be run, a command that does not only look must be in full.
    """
    first = OTHER_NAMES.get(folded(words[0]), folded(words[0]))
    name = _only_match(first, FIRST_WORDS)
    if not name:
        raise UserError(f"There is no command '{first}'; {choices(first, COMMANDS)}")
    typed = [first]
    if len(words) > 1 and (longer := _only_match(f"{name} {folded(words[1])}", list(COMMANDS))):
        name = longer
        typed.append(folded(words[1]))
    if to_run and name.split() != typed and COMMANDS[name].effect is not LOOKS:
        raise UserError(f"Nothing was done. Only a command that looks can be shortened, so type: {name}")
    return name, words[len(typed) :]


def _only_match(start: str, names: list[str]) -> str | None:
    if start in names:
        return start
    found = [name for name in names if start and name.startswith(start)]
    if len(found) > 1:
        raise UserError(f"'{start}' could be {' or '.join(found)}. Type more of it.")
    return found[0] if found else None
