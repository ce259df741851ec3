"""The console's commands. Each is a function of the session and the words after its name."""

from typing import NamedTuple


class Command(NamedTuple):
    function: str  # in this package; imported when it is first used
    usage: str
    help: str
    changes: bool = False  # on a serial port, it needs a login


COMMANDS = {
    "status": Command("live:status", "", "the state, and its main reasons"),
    "sensors": Command("live:sensors", "", "each channel and device, with error counts"),
    "why": Command("live:why", "", "everything that sets the state"),
    "watch": Command("live:watch", "", "the readings every second, until a key"),
    "limits": Command("limits:limits", "", "where each channel sounds, cuts and restores"),
    "latency": Command("live:latency", "", "the time from a frame to its verdict"),
    "model": Command("live:model", "", "the model in use"),
    "events": Command("records:events", "[N] [--json]", "the last N events"),
    "history": Command("records:history", "[CHANNEL] [8h]", "a channel's trend"),
    "export": Command("export:export", "[WHAT] [8h]", "readings, trends, events or moments, as CSV"),
    "doctor": Command("doctor:doctor", "", "check ports, disk, clock and models"),
    "ports": Command("wiring:ports", "", "serial ports, and the configured devices"),
    "raw": Command("wiring:raw", "DEVICE", "its last frames, and what they decode to"),
    "outputs": Command("wiring:outputs", "", "each relay, as it was read back"),
    "fleet": Command("fleet:fleet", "URL", "every gateway on a broker (not on a port)"),
    "test": Command("wiring:test", "OUTPUT [5s]", "switch a relay as an alarm would", changes=True),
    "calibrate": Command(
        "calibrate:calibrate", "CHANNEL GAS [NOTE]", "zero and span; GAS is in its unit", changes=True
    ),
    "silence": Command("live:silence", "", "hush the sounder for 5 minutes; no PIN"),
    "ack": Command("live:ack", "", "hush; release alarms whose cause has gone", changes=True),
    "reset": Command("live:reset", "", "let a locked trip bring the power back", changes=True),
    "inhibit": Command(
        "live:inhibit", "CHANNEL [15m|off]", "set a channel aside for maintenance", changes=True
    ),
    "reload": Command("live:reload", "", "read the config and the model again", changes=True),
    "model receive": Command("models:receive", "", "install a model sent by XMODEM", changes=True),
    "model install": Command(
        "models:install", "FILE", "install a model (not on a serial port)", changes=True
    ),
    "rollback": Command("models:rollback", "", "bring the last model back", changes=True),
    "login": Command("access:login", "", "give the PIN, to make changes"),
    "logout": Command("access:logout", "", ""),
    "pin": Command("access:set_pin", "", "set the PIN (not on a serial port)", changes=True),
    "help": Command("basics:list_commands", "", ""),
    "quit": Command("access:logout", "", "leave the console; the daemon goes on"),
}
