"""A gateway's whole config: reading it, and checking that its parts fit together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from edge.config.channels import build_channel, build_derived
from edge.config.convert import typed
from edge.config.document import read_toml
from edge.config.naming import unify_channel_names
from edge.config.schema import FileSettings, OutputSettings
from edge.config.signature import digest, signature
from edge.errors import UserError, at, choices
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.output import Output
from edge.surface import LINKS, link_class
from edge.surface.link import Link, LinkSettings, Site
from firmware_bridge.device import Device
from firmware_bridge.registry import DRIVERS, driver_class

MAX_CHANNELS = 1024


@dataclass(frozen=True)
class Config:
    """A config file, read and checked. Its model and calibrations are not loaded."""

    path: Path
    settings: FileSettings
    devices: dict[str, Device]
    channels: dict[str, Channel]
    outputs: dict[str, Output]
    links: dict[str, LinkSettings]  # by the name of the table

    @property
    def state_dir(self) -> Path:
        return self.path.parent / self.settings.state_dir

    @cached_property
    def digest(self) -> str:
        """Return a short hash that changes with any setting, and not with comments or layout."""
        return digest(self.digests)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Return a digest for each top-level key."""
        values = msgspec.to_builtins(self.settings) | self.links
        return {key: digest(value) for key, value in values.items()}

    def edited_since(self, digests: dict[str, str]) -> list[str]:
        """Return the top-level keys that differ from those of an earlier reading of the file."""
        return sorted({key for key, _ in self.digests.items() ^ digests.items()})

    @cached_property
    def sensed(self) -> dict[str, Channel]:
        """Return the channels that a device feeds, and not a formula."""
        return {name: channel for name, channel in self.channels.items() if channel.device}

    def lines(self) -> dict[str, list[str]]:
        """Return the names of the devices on each port or at each address."""
        lines: dict[str, list[str]] = {}
        for name, device in self.devices.items():
            lines.setdefault(device.line(), []).append(name)
        return lines

    def board_signature(self, device: str) -> str:
        """Return a device's signature, which tells whether two configs mean the same relay board."""
        return signature(self.devices[device], self.settings.devices[device])

    def make_links(self, labels: tuple[str, ...] = (), simulated: bool = False) -> dict[str, Link[Any]]:
        """Return a new link, not yet started, for each link's table. A mistake in one raises UserError."""
        channels = tuple((name, channel.unit) for name, channel in self.channels.items())
        site = Site(
            self.settings.name, self.path.parent, self.state_dir, simulated, channels, labels, self.path
        )
        links = {}
        for name, settings in self.links.items():
            kind = link_class(name)
            broker = self.links.get("mqtt") if kind.uses_broker else None
            with at(f"{self.path}: {name}"):
                links[name] = kind(settings, replace(site, broker=broker))
        return links

    def channels_of(self, device: str) -> dict[str, Channel]:
        return {name: channel for name, channel in self.channels.items() if channel.device == device}


def read_config(path: Path) -> Config:
    """Read and check a config file. A mistake raises UserError, with the file and the key."""
    with at(path):
        document = read_toml(path)
        settings = typed(document, FileSettings, other_keys=LINKS)
        links = {
            name: typed(document[name], link_class(name).settings_type, name)
            for name in LINKS
            if name in document
        }
        if len(settings.channels) > MAX_CHANNELS:
            raise UserError(f"a gateway has at most {MAX_CHANNELS} channels; split them between gateways")
        unify_channel_names(settings)
        devices = {name: build_device(name, table, path.parent) for name, table in settings.devices.items()}
        _refuse_clashes(devices)
        channels = _channels(settings, devices)
        outputs = _outputs(settings, devices, channels)
        used = {channel.device for channel in channels.values()}
        used |= {output.device for output in outputs.values()}
        _require_known("devices", devices, used, "no channel or output uses it")
        _require_known(
            "simulation.values", settings.simulation.values, settings.channels, "there is no such channel"
        )
        _require_known(
            "simulation.unplugged", settings.simulation.unplugged, devices, "there is no such device"
        )
    return Config(path, settings, devices, channels, outputs, links)


def heartbeat_advice(config: Config) -> str:
    """Say which trips no heartbeat backs up, or return nothing."""
    roles = {name: output.role for name, output in config.outputs.items()}
    trips = [name for name, role in roles.items() if role == "trip"]
    if not trips or "heartbeat" in roles.values():
        return ""
    return (
        f"There is no heartbeat, so {', '.join(trips)} can stay energised if the gateway freezes or loses the "
        "relay board. Add one, with a watchdog relay, as docs/power.md shows"
    )


def build_device(name: str, table: dict[str, Any], folder: Path) -> Device:
    """Return the driver for an entry of [devices]. Its relative paths start at `folder`."""
    driver = str(table.get("driver", ""))
    if driver not in DRIVERS:
        raise UserError(f"devices.{name}: there is no `driver` '{driver}'; {choices(driver, DRIVERS)}")
    device = typed(table, driver_class(driver), f"devices.{name}")
    device.resolve_paths(folder)
    return device


def _refuse_clashes(devices: dict[str, Device]) -> None:
    """Refuse two devices at one address, and devices that share a line but disagree about it."""
    first_at_address: dict[tuple[Path, str], str] = {}
    first_on_line: dict[Path, str] = {}
    for name, device in devices.items():
        line = Path(device.line()).resolve()
        address = device.location().removeprefix(device.line())
        holder = first_at_address.setdefault((line, address), name)
        first_name = first_on_line.setdefault(line, name)
        first = devices[first_name]
        if holder != name or first.driver != device.driver:
            other = first_name if holder == name else holder
            raise UserError(
                f"devices.{name}: {device.location()} is taken by devices.{other}; give each its own"
            )
        if first.line() != device.line() or first.line_settings() != device.line_settings():
            raise UserError(
                f"devices.{name} shares a line with devices.{first_name}; give both the same port and settings, "
                "and the same keys in any `match`"
            )


def _channels(settings: FileSettings, devices: dict[str, Device]) -> dict[str, Channel]:
    """Return the channels that devices feed, and then the derived ones."""
    sensed = {}
    for name, given in settings.channels.items():
        with at(f"channels.{name}"):
            sensed[name] = build_channel(name, given, settings, devices)
    _refuse_shared_fields(sensed.values())
    derived = {}
    for name, formula in settings.derived.items():
        with at(f"derived.{name}"):
            derived[name] = build_derived(name, formula, settings, sensed)
    return sensed | derived


def _refuse_shared_fields(channels: Iterable[Channel]) -> None:
    """Refuse two channels that read one field of a device as different quantities."""
    first_of_field: dict[tuple[str, str], Channel] = {}
    for channel in channels:
        first = first_of_field.setdefault((channel.device, channel.field), channel)
        if first.quantity != channel.quantity:
            raise UserError(
                f"channels.{channel.name}: '{channel.field}' is already {first.name}; fix `field`"
            )


def _outputs(
    settings: FileSettings, devices: dict[str, Device], channels: dict[str, Channel]
) -> dict[str, Output]:
    outputs: dict[str, Output] = {}
    with_limits = [name for name, channel in channels.items() if channel.limits]
    for name, given in settings.outputs.items():
        with at(f"outputs.{name}"):
            _check_relay(given, devices, outputs.values())
            _require_known("channels", given.channels or (), channels, "there is no such channel")
            if given.reset == "manual" and given.role != "trip":
                raise UserError("`reset` is for a trip; remove it, or fix `role`")
        by_default = with_limits if given.role == "trip" and with_limits else list(channels)
        watched = given.channels or by_default
        sources: set[str] = set()
        for each in watched:
            if derivation := channels[each].derivation:
                sources.update(derivation.names)
        outputs[name] = Output(
            name=name,
            role=given.role,
            device=given.device,
            board=signature(devices[given.device], settings.devices[given.device]),
            relay=given.relay,
            channels=frozenset(watched),
            sources=frozenset(sources),
            by_default=not given.channels,
            manual=given.reset == "manual",
        )
    return outputs


def _check_relay(given: OutputSettings, devices: dict[str, Device], others: Iterable[Output]) -> None:
    """Refuse a relay that does not exist, or that another output has."""
    if given.device not in devices:
        raise UserError(f"there is no device '{given.device}'; {choices(given.device, devices)}")
    count = devices[given.device].relay_count
    if given.relay >= count:
        raise UserError(
            f"device '{given.device}' has {count} relays, counted from 0; fix `relay` or `device`"
        )
    for other in others:
        if other.device == given.device and other.relay == given.relay:
            raise UserError(f"that relay is already {other.name}; give each output its own")


def _require_known(place: str, names: Iterable[str], known: Iterable[str], problem: str) -> None:
    if unknown := sorted(set(names) - set(known)):
        raise UserError(f"{place}.{unknown[0]}: {problem}; fix the name, or remove it")
