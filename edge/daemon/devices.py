"""The set of running readers, kept in step with the config."""

import threading
import time
from collections.abc import Callable, Mapping

from edge.config.gateway import Gateway
from edge.daemon.readers import Heard, Lost, Reader, Station
from edge.daemon.simulation import ScriptedScene
from edge.errors import UserError, choices
from edge.link import DeviceReport
from edge.text import amount, printable
from edge.units import spellings
from firmware_bridge.device import Member, UnitSpellings
from firmware_bridge.readings import Quality
from firmware_bridge.relays import Relays


class Devices:
    def __init__(self, post: Callable[[Heard | Lost], None], simulate: bool) -> None:
        self._post, self._simulate = post, simulate
        self._running: dict[str, tuple[object, Reader]] = {}  # by line
        self._stations: dict[str, Station] = {}
        self._outputs: dict[str, dict[int, str]] = {}  # for each device, its relays' outputs

    def follow(self, gateway: Gateway) -> None:
        """A line whose devices, fields and relays are unchanged goes on, with no gap."""
        before, self._running, self._outputs = self._running, {}, {}
        for output in gateway.outputs.values():
            self._outputs.setdefault(output.device, {})[output.relay] = output.name
        for line, names in gateway.lines().items():
            fields = [{c.name: c.field for c in gateway.channels_of(name).values()} for name in names]
            wiring = (
                [(name, gateway.devices[name], set(self._outputs.get(name, ()))) for name in names],
                fields,
                [_units(gateway, name) for name in names],
            )
            if line in before and before[line][0] == wiring:
                self._running[line] = before.pop(line)
            else:
                changed = threading.Event()
                stations = [self._station(gateway, n, f, changed) for n, f in zip(names, fields, strict=True)]
                self._running[line] = wiring, Reader(stations, self._post)
        for _, reader in before.values():
            reader.stop()
        self._stations = {s.report.name: s for _, reader in self._running.values() for s in reader.stations}
        for _, reader in self._running.values():
            if reader.ident is None:
                reader.predecessors = [old for _, old in before.values()]
                reader.start()

    def switch(self, energised: Mapping[str, bool]) -> None:
        for device, outputs in self._outputs.items():
            self._stations[device].member.relays.want(
                {relay: energised[name] for relay, name in outputs.items()}
            )

    def relay_trouble(self) -> str:
        return "; ".join(
            f"{', '.join(outputs.values())} cannot be switched: {trouble}"
            for device, outputs in self._outputs.items()
            if (trouble := self._stations[device].relay_trouble)
        )

    def unswitched(self) -> list[str]:
        """The outputs whose last write failed."""
        failed = (
            outputs for device, outputs in self._outputs.items() if self._stations[device].relay_trouble
        )
        return [name for outputs in failed for name in outputs.values()]

    def reports(self) -> list[DeviceReport]:
        return [station.report for station in self._stations.values()]

    def raw_lines(self, name: str) -> list[str]:
        """A device's latest frames, beside what they decode to."""
        if name not in self._stations:
            raise UserError(f"There is no device '{name}'; {choices(name, self._stations)}")
        lines = []
        for message in self._stations[name].recent.copy():
            raw = message.raw[:120]
            text = raw.decode("ascii", "replace")
            decoded = (
                f"{f}={v if isinstance(v, Quality) else amount(v, '')}" for f, v in message.frame.items()
            )
            lines.append((text if raw.isascii() and text.isprintable() else raw.hex(" ")) or "(nothing)")
            lines.append("  -> " + printable(message.trouble or " ".join(decoded) or "not understood"))
        return lines or ["Nothing has arrived."]

    def stop(self, timeout_s: float) -> None:
        """Each driver releases its relays as it ends."""
        deadline = time.monotonic() + timeout_s
        for _, reader in self._running.values():
            reader.stop()
        for _, reader in self._running.values():
            reader.join(max(0, deadline - time.monotonic()))

    def _station(
        self, gateway: Gateway, name: str, fields: dict[str, str], changed: threading.Event
    ) -> Station:
        device, scene = gateway.devices[name], None
        if self._simulate:
            scene = ScriptedScene(gateway.keys.simulation, name, list(gateway.channels_of(name).values()))
        report = DeviceReport(name, device.driver, "simulated" if scene else device.location())
        relays = Relays(self._outputs.get(name, ()), changed)
        return Station(Member(device, relays, scene, _units(gateway, name)), fields, report)


def _units(gateway: Gateway, device: str) -> UnitSpellings:
    return {c.field: spellings(c.unit, c.quantity) for c in gateway.channels_of(device).values()}
