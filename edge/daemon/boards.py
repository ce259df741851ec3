"""Passing the monitor's wishes to the relay boards, and their read-backs to the monitor."""

import math
import threading
import time
from collections.abc import Iterable, Mapping

from edge.config.gateway import Config
from edge.daemon.lines import RelaysReadBack
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import Details, Event
from edge.monitor.inputs import Incident, Input, RelaysRead
from edge.monitor.plan.output import Output, Place
from edge.monitor.verdict import Verdict
from firmware_bridge.relays import ReadBack, Relays, Wish

UNREAD = ReadBack({}, {})
EDGE_DUE_S = 1.3  # with the gap between two edges, that is less than the watchdog relay's 3 s
LATE_EDGES = "its edges are late; give it a quicker line, such as GPIO"


class HeartbeatEdges:
    """Turns each heartbeat into edges at its board, and sees that each arrives in time."""

    def __init__(self) -> None:
        self._levels: dict[Place, bool] = {}  # as last read
        self._beats: dict[Place, bool] = {}  # as the last verdict had them
        self._due: dict[Place, float] = {}  # the edges that are on their way
        self._came_late: set[Place] = set()

    def level_for(self, place: Place, beat: bool) -> bool:
        """Return the level to write. An edge is never taken back, or on a slow line two would cancel out."""
        has_changed = beat != self._beats.get(place)
        self._beats[place] = beat
        if place not in self._levels:
            return beat
        if has_changed:
            self._due.setdefault(place, time.monotonic() + EDGE_DUE_S)
        level = self._levels[place]
        return not level if place in self._due else level

    def pause(self, place: Place) -> None:
        """Expect no edge while the heartbeat is stopped."""
        self._due.pop(place, None)
        self._beats.pop(place, None)

    def hear(self, place: Place, level: bool) -> None:
        """Note the level that was read back."""
        if level != self._levels.get(place):
            due = self._due.pop(place, math.inf)
            if time.monotonic() > due:
                self._came_late.add(place)
        self._levels[place] = level

    def late(self) -> set[Place]:
        """Return the heartbeats whose edge is overdue, or was since the last call."""
        if not self._came_late and not self._due:
            return set()
        found = self._came_late
        self._came_late = set()
        return found | {place for place, due in self._due.items() if time.monotonic() > due}


class Boards:
    """Every relay board, by its signature. A board's `Relays` outlive a reload, so that none of them drops."""

    def __init__(self, were_energised: Iterable[tuple[str, int]]) -> None:
        """Take over the relays that the last run left on. One that has left the config is released too."""
        self._relays: dict[str, Relays] = {}
        for board, relay in were_energised:
            self._relays.setdefault(board, Relays()).inherit(relay)
        self._outputs: dict[str, list[Output]] = {}
        self._read: dict[str, ReadBack] = {}
        self._told: dict[str, RelaysRead] = {}
        self._stalled: Mapping[str, str] = {}
        self._edges = HeartbeatEdges()
        self._late: set[Place] = set()
        self._powered: set[Place] = set()  # the trips that the last verdict did not release
        self._has_news = self._stopping = False

    def relays(self, board: str, changed: threading.Event) -> Relays:
        """Return the board's relays, for a new reader."""
        relays = self._relays.setdefault(board, Relays())
        relays.changed = changed
        return relays

    def follow(self, outputs: Iterable[Output], boards: Iterable[str]) -> None:
        """Take a config's outputs, and the boards of all its devices. The relays of any other board are released."""
        self._outputs = {board: [] for board in boards}
        for output in sorted(outputs, key=lambda output: output.role != "trip"):  # a trip is written first
            self._outputs[output.board].append(output)
        for board in self._relays.keys() - self._outputs.keys():
            self._relays.pop(board).want({})
        for board, outputs in self._outputs.items():
            if not outputs:
                self._relays[board].want({})
        self._has_news = True

    def switch(self, verdict: Verdict) -> bool:
        """Hand the verdict's wishes to the boards' threads, with no wait. Say whether they cut the power."""
        was_powered = self._powered
        self._powered = set()
        for board, outputs in self._outputs.items():
            if outputs:
                wishes = {}
                beats = []
                for output in outputs:
                    wish = _wish(verdict, output.name)
                    if output.role == "heartbeat":
                        beats.append(output.relay)
                        wish = self._next_edge(output.place, wish)
                    elif output.role == "trip" and wish is not Wish.RELEASE:
                        self._powered.add(output.place)
                    wishes[output.relay] = wish
                self._relays[board].want(wishes, beats)
        return not was_powered <= self._powered

    def release_all(self) -> None:
        """Release every relay but a heartbeat, which only a verdict can know that it is safe to move."""
        self._stopping = True
        for board, outputs in self._outputs.items():
            beats = _heartbeats(outputs)
            wishes = {
                output.relay: Wish.KEEP if output.relay in beats else Wish.RELEASE for output in outputs
            }
            self._relays[board].want(wishes, beats)

    def are_confirmed(self) -> bool:
        """Tell whether every relay has been read back as it is wanted."""
        return not any(relays.unconfirmed() for relays in self._relays.values())

    def name_of(self, board: str, relay: int) -> str | None:
        """Return the name of the output on that relay, if there is one."""
        return next((output.name for output in self._outputs.get(board, ()) if output.relay == relay), None)

    def hear(self, switched: RelaysReadBack) -> None:
        """Note a read-back, for the next `take_inputs`."""
        for relay, level in switched.read_back.energised.items():
            self._edges.hear((switched.board, relay), level)
        self._read[switched.board] = switched.read_back
        self._has_news = True

    def take_inputs(self, stalled: Mapping[str, str]) -> list[RelaysRead]:
        """Return what the monitor has not yet been told. `stalled` has the boards whose reader is not working."""
        was_late = self._late
        self._late = self._edges.late()
        if not self._has_news and stalled == self._stalled and was_late == self._late:
            return []
        self._has_news = False
        self._stalled = stalled
        found = []
        removed = [board for board in self._read if board not in self._outputs]
        for board in [*self._outputs, *removed]:
            read = self._current(board)
            if read != self._told.get(board, RelaysRead(board, {})):
                self._told[board] = read
                found.append(read)
        return found

    def _next_edge(self, place: Place, wish: Wish) -> Wish:
        if wish is Wish.KEEP or self._stopping:
            self._edges.pause(place)
            return wish
        return Wish.ENERGISE if self._edges.level_for(place, wish is Wish.ENERGISE) else Wish.RELEASE

    def _current(self, board: str) -> RelaysRead:
        read = self._read.get(board, UNREAD)
        outputs = self._outputs.get(board, [])
        if trouble := self._stalled.get(board):
            return RelaysRead(board, {}, {output.relay: trouble for output in outputs})
        beats = _heartbeats(outputs)  # a heartbeat's edge is not a change
        energised = {relay: on for relay, on in read.energised.items() if relay not in beats}
        late = {relay: LATE_EDGES for relay in beats if (board, relay) in self._late}
        troubles = {**late, **read.troubles} if board in self._outputs else {}
        troubles = {relay: text for relay, text in troubles.items() if self._is_wanted(board, relay)}
        return RelaysRead(board, energised, troubles)

    def _is_wanted(self, board: str, relay: int) -> bool:
        return self.name_of(board, relay) is not None or relay in self._relays[board].wishes()


def out_of_reach(were_energised: Iterable[tuple[str, int]], config: Config) -> list[Input | Event]:
    """Report the relays that the last run left on, on a board that the config no longer has."""
    boards = set(map(config.board_signature, config.devices))
    found: list[Input | Event] = []
    for board, relay in were_energised:
        if board not in boards:
            text = f"relay {relay} of a board that left the config was last seen energised"
            cause = Cause(Source.OUTPUT, "unreleased", f"relay {relay}")
            # With this event, the journal forgets the relay.
            found.append(Event("setting", text, data=Details(place=(board, relay))))
            found.append(Incident(Alert(cause, "fault", f"{text}; check that it is off", latching=True)))
    return found


def _heartbeats(outputs: Iterable[Output]) -> list[int]:
    return [output.relay for output in outputs if output.role == "heartbeat"]


def _wish(verdict: Verdict, name: str) -> Wish:
    if name in verdict.kept:
        return Wish.KEEP
    return Wish.ENERGISE if verdict.outputs[name] else Wish.RELEASE
