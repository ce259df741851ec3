"""Where each relay really is, as its board says, and the record of each change."""

from collections.abc import Collection, Iterable, Mapping

from edge.monitor.causes import Alert
from edge.monitor.events import Details, Event
from edge.monitor.inputs import RelaysRead
from edge.monitor.plan.output import LET_GO, REMOVED, RESTARTED, Output, Place


class ReadBacks:
    """The state of each relay as it was last read back."""

    def __init__(self, events: list[Event], were_energised: Collection[Place]) -> None:
        self._events = events
        self._boards: dict[str, RelaysRead] = {}
        self._outputs: dict[Place, Output] = {}  # including those that left the config
        self._current: set[Place] = set()
        self._held: set[Place] = set()
        self._recorded = dict.fromkeys(were_energised, True)  # as the journal has them
        # Why each is next to change to on, or to off.
        self._why: dict[tuple[Place, bool], Alert | None] = {
            (place, False): RESTARTED for place in were_energised
        }

    def configure(self, outputs: Iterable[Output]) -> None:
        current = {output.place: output for output in outputs}
        for place in self._current - current.keys():
            self._why[place, False] = REMOVED
        self._outputs |= current
        self._current = set(current)

    def expect(self, output: Output, energised: bool, why: Alert | None) -> None:
        """Note why a relay is to change, for the event that is written once it has."""
        self._why[output.place, energised] = why

    def hear(self, read: RelaysRead) -> None:
        """Take what a board says, and record each relay that has changed."""
        self._boards[read.board] = read
        for relay, energised in read.energised.items():
            place = read.board, relay
            output = self._outputs.get(place)
            is_heartbeat = output is not None and output.role == "heartbeat"
            if is_heartbeat or energised == self._recorded.get(place, False):
                continue
            self._recorded[place] = energised
            unasked = None if energised else LET_GO
            why = self._why.pop((place, energised), unasked)
            name = output.name if output else f"relay {relay}"
            self._record(name, place, energised, why)

    def note_held(self, output: Output, why: Alert) -> None:
        """Record, once in a run, what keeps off a trip that has had no power since the start."""
        if output.place not in self._held and self.is_energised(output) is False:
            self._held.add(output.place)
            data = Details(why.cause, output=output.name, place=output.place, energised=False)
            self._events.append(
                Event("held", f"{output.name} stays off: {why.reason}", why.channels, data=data)
            )

    def is_energised(self, output: Output) -> bool | None:
        """Return the state that was read back, or None if it is not known."""
        read = self._boards.get(output.board)
        return read.energised.get(output.relay) if read else None

    def troubles(self) -> Mapping[Output, str]:
        """Return each output that its board cannot read or switch, with the reason."""
        return {
            self._outputs[board, relay]: trouble
            for board, read in self._boards.items()
            for relay, trouble in read.troubles.items()
            if (board, relay) in self._outputs
        }

    def _record(self, name: str, place: Place, energised: bool, why: Alert | None) -> None:
        text = f"{name} is {'energised' if energised else 'released'}"
        cause = None
        channels: tuple[str, ...] = ()
        if why:
            text += f": {why.reason}"
            cause, channels = why.cause, why.channels
        data = Details(cause, output=name, place=place, energised=energised)
        self._events.append(Event("output", text, channels, data=data))
