"""Choosing the channels that feed a model's input: those that the config names, or else the one that fits."""

from collections.abc import Mapping, Sequence

from edge.config.naming import all_places, places_in
from edge.config.schema import InputSettings
from edge.errors import SharedMistake, UserError, choices
from edge.model.card import Input
from edge.monitor.plan.channel import Channel
from edge.quantities import QUANTITIES, channel_name, mentions, quantity_in, spelled_as
from edge.units import gas_of_unit


class Binder:
    """Finds each input's channels: by name, or else as the one channel of the input's quantity.

    `entries` has the settings of every input. `section` is "model" or "forecast", for errors.
    """

    def __init__(
        self,
        inputs: Sequence[Input],
        entries: Mapping[str, InputSettings],
        channels: Mapping[str, Channel],
        section: str,
    ) -> None:
        self._inputs = inputs
        self._entries = entries
        self._channels = channels
        self._section = section

    def channels_for(self, wanted: Input) -> list[Channel]:
        """Return the channels that feed an input, or raise UserError if there is none, or a choice."""
        entry = self._entries[wanted.name]
        found = []
        for name in self._names_for(wanted):
            channel = self._named(name)
            if not channel and not (entry.channel or entry.worst_of):
                channel = self._by_quantity(wanted)
            if not channel:
                raise SharedMistake(
                    f"there is no channel '{name}'; add it, or bind one under [{self._section}.inputs]: "
                    f"{choices(name, self._channels)}",
                    f"channels.{quantity_in(name) or name}",
                )
            found.append(channel)
        return found

    def _names_for(self, wanted: Input) -> list[str]:
        entry = self._entries[wanted.name]
        if entry.constant is not None:
            return []
        return entry.worst_of or [entry.channel or wanted.name]

    def _named(self, name: str) -> Channel | None:
        """Return the channel of that name, or else the one that a table would call so."""
        if channel := self._channels.get(spelled_as(name, self._channels)):
            return channel
        alike = [channel for channel in self._channels.values() if channel_name(channel.name) == name]
        return alike[0] if len(alike) == 1 else None

    def _by_quantity(self, wanted: Input) -> Channel | None:
        """Return the channel that measures the input's quantity, among those that no other input names."""
        quantity = _taken_by(wanted)
        if not quantity:
            return None
        taken = [self._named(name) for other in self._inputs for name in self._names_for(other)]
        candidates = [
            channel
            for channel in self._channels.values()
            if _measured_by(channel) == quantity and channel not in taken
        ]
        if not candidates:
            return None
        rivals = [other for other in self._inputs if _taken_by(other) == quantity and self._is_unbound(other)]
        if len(candidates) > 1 or len(rivals) > 1 or _are_apart(wanted.name, candidates[0].name):
            names = " or ".join(f"'{channel.name}'" for channel in candidates)
            raise UserError(
                f"it may be the channel {names}; name the right one under [{self._section}.inputs], "
                f'as "{wanted.name}" = "{candidates[0].name}"'
            )
        return candidates[0]

    def _is_unbound(self, wanted: Input) -> bool:
        return not all(map(self._named, self._names_for(wanted)))


def _taken_by(wanted: Input) -> str | None:
    """Return the quantity that an input takes, if its name or its unit tells."""
    if wanted.categories or wanted.derivation:
        return None
    return quantity_in(wanted.name) or gas_of_unit(wanted.unit)


def _measured_by(channel: Channel) -> str | None:
    """Return the quantity that a channel is a reading of. ch4_setpoint has methane's limits, but is not one."""
    if channel.derivation:
        return None
    is_settled = not channel.guessed or channel.quantity not in mentions(channel.name).quantities
    if channel.quantity in QUANTITIES and is_settled:
        return channel.quantity
    return quantity_in(channel.name if channel.guessed else channel.quantity)


def _are_apart(first: str, second: str) -> bool:
    """Say whether two names mention different places, as ch4_return and ch4_intake do."""
    here, there = (set(places_in(name, all_places())) for name in (first, second))
    return bool(here and there and here != there)
