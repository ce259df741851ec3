"""The registers that other gateways read: the directory of our sensors, and a record for each."""

import math

from edge.monitor.causes import Source
from edge.monitor.verdict import ChannelVerdict, Verdict
from edge.surface.link import HUNG_AFTER_S, Site
from edge.surface.scada.registers import UNDECIDED, UNHEARD
from firmware_bridge.protocols.gateway_map import QUALITY_CODES, VERSION, Directory, Record, checksum
from firmware_bridge.readings import Quality


class Records:
    """Makes one site's registers for its neighbours."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.directory = Directory(VERSION, site.name, site.sources).words()
        self._checksum = checksum(self.directory)

    def registers(self, verdict: Verdict | None, age_s: float) -> list[int]:
        """Return the registers of every record, for a verdict of that age."""
        verdict = verdict or UNDECIDED
        # A sensor that reads well but is at fault, such as a dead one that reads zero, must not pass for fresh air.
        distrusted = {
            cause.name
            for cause, level in zip(verdict.causes, verdict.levels, strict=True)
            if cause.source is Source.SENSOR and level != "warning"
        }
        registers = []
        for source in self._site.sources:
            channel = verdict.channels.get(source.name, UNHEARD)
            quality, number = _reading(channel, source.name in distrusted, age_s > HUNG_AFTER_S)
            heard_s = math.nan if channel.age_s is None else channel.age_s + age_s
            record = Record(self._checksum, QUALITY_CODES[quality], self._site.simulated, heard_s, number)
            registers += record.words()
        return registers


def _reading(channel: ChannelVerdict, is_distrusted: bool, is_hung: bool) -> tuple[Quality, float]:
    """Return the quality and the number to pass on. Test gas has no number."""
    if is_hung:
        return Quality.STALE, math.nan
    if channel.quality is Quality.INHIBITED:
        return Quality.SENSOR_FAULT if channel.fault else channel.quality, math.nan
    number = channel.doubted if channel.value is None else channel.value
    quality = Quality.SENSOR_FAULT if is_distrusted and channel.quality is Quality.GOOD else channel.quality
    return quality, number if isinstance(number, int | float) else math.nan
