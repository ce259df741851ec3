"""Binding one of our channels to a channel of another gateway."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.errors import UserError
from edge.units import conversion
from firmware_bridge.readings import Source


@dataclass(frozen=True)
class ChannelBinder:
    """Checks that another gateway's channel can feed one of ours, and converts its unit. It is a `Binder`."""

    own: Source

    def __call__(self, source: Source) -> Callable[[float], float]:
        """Return the conversion from the source's unit to ours. Raises UserError if it measures something else."""
        own = self.own
        if source.quantity and own.quantity and source.quantity != own.quantity:
            raise UserError(
                f"its {source.name} measures {source.quantity}, and not {own.quantity}; fix `field`"
            )
        try:
            convert = conversion(source.unit, own.unit, source_lel=source.lel, target_lel=own.lel)
        except UserError:
            raise UserError(
                f"its {source.name} is in '{source.unit}', and not in '{own.unit}'; fix `unit`"
            ) from None
        return convert.__call__
