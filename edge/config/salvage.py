"""Keeping the sound entries of a config that has mistakes, so that one run can check them too."""

import sys
from contextlib import suppress
from typing import Any, ClassVar

import msgspec

from edge.config.convert import typed
from edge.config.presets import check_place, load_preset
from edge.config.schema import FileSettings
from edge.errors import Mistakes, UserError, closest
from edge.surface import LINKS
from firmware_bridge.device import Device

ENTRY_TABLES = ("devices", "channels", "derived", "outputs")
# An entry can be checked without these keys, since no other key needs them.
LOOSE_KEYS = (
    "bump_days",
    "response_s",
    "calibration_days",
    "decimals",
    "drift",
    "frozen_s",
    "hold_s",
    "hysteresis",
    "latch",
    "plausible",
    "reset",
)


class StandIn(Device, kw_only=True):
    """Takes the place of a broken device. It has every field and relay, so it causes no second mistake."""

    relay_count: ClassVar[int] = sys.maxsize

    driver: str = ""

    def device_file(self) -> str:
        return ""

    def channel_mistake(self, field: str, unit: str, low: float, high: float) -> None:
        return None


def sound_settings(document: dict[str, Any], mistakes: Mistakes) -> FileSettings:
    """Return the file's settings, without the keys and entries that add to `mistakes`."""
    with mistakes.at():
        return typed(document, FileSettings, other_keys=LINKS)
    kinds = {field.name: field.type for field in msgspec.structs.fields(FileSettings)}
    kept: dict[str, Any] = {}
    for key, value in document.items():
        if key in ENTRY_TABLES and isinstance(value, dict) and value:
            kept[key] = _sound_entries(key, value, kinds[key], mistakes)
        elif key in kinds:
            with suppress(msgspec.ValidationError):
                kept[key] = msgspec.convert(value, kinds[key])
    meant = {closest(key, [*kinds, *LINKS]) for key in document.keys() - LINKS.keys()}
    lost = {key for key in meant if key and key not in kept}
    mistakes.broken |= lost
    if not {"devices", "channels"} <= kept.keys():
        raise UserError  # all the rest depends on those two
    if lost & {"limits", "place", "ambient"}:
        kept["limits"] = "none"  # the preset's limits are not known, so no channel is held to them
    return FileSettings(**kept)


def _sound_entries(table: str, entries: dict[str, Any], kind: Any, mistakes: Mistakes) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name, entry in entries.items():
        for version in (entry, _without_loose_keys(entry)):
            with suppress(msgspec.ValidationError):
                kept |= msgspec.convert({name: version}, kind)
                break
        else:
            mistakes.broken.add(f"{'channels' if table == 'derived' else table}.{name}")
    return kept


def _without_loose_keys(entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    return {key: value for key, value in entry.items() if not closest(key, LOOSE_KEYS)}


def correct_place(settings: FileSettings, mistakes: Mistakes) -> None:
    """Note a top-level `place` that the preset lacks, and go on with the one that was probably meant."""
    users = [each for each in settings.channels.values() if each.place is None and each.limits is None]
    if not users or settings.place is None or settings.limits is None or settings.limits == "none":
        return
    with mistakes.at("place"):
        check_place(settings.limits, settings.place)
    settings.place = closest(settings.place, load_preset(settings.limits).places) or settings.place


def devices_in_use(document: dict[str, Any]) -> set[str]:
    """Return the `device` of each channel and output, broken ones too. One that names none gives ''."""
    entries: list[object] = []
    for table in (document.get("channels"), document.get("outputs", {})):
        entries += table.values() if isinstance(table, dict) else [None]
    return {str(entry.get("device", "")) if isinstance(entry, dict) else "" for entry in entries}
