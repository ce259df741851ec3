"""Telling whether two configs mean the same sensor or relay board."""

import hashlib
import unicodedata
from typing import Any

import msgspec

from firmware_bridge.device import Device

# They change how a device is reached, and not which one it is or what its numbers mean.
TIMING_KEYS = {"stale_s", "warmup_s", "period_s", "timeout_s", "baud", "parity", "stop_bits", "echo"}
# These tables are about the whole device. Any other has an entry for each field.
WHOLE_TABLES = {"match"}
# Saved signatures hold the usual unit for these spellings, and any other as it was written. Never add one.
SIGNED_AS_USUAL = frozenset(
    "% %vol vol% vol.% vol-% vol.-% %v/v %v %obj. %lel lel% lel ppm ppmv ppb m/s m/sec ft/min fpm m3/s m3/min"
    " cfm °c oc degc c celsius °f of degf".split()
)


def signed_unit(written: str, usual: str) -> str:
    """Return a unit as a signature holds it, so that learning a spelling does not make a sensor a new one."""
    written = unicodedata.normalize("NFKC", written).strip()
    return usual if written.replace(" ", "").lower() in SIGNED_AS_USUAL else written


def digest(value: object) -> str:
    """Return a short hash of anything that can be written as JSON."""
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def signature(device: Device, table: dict[str, Any], field: str = "", unit: str = "") -> str:
    """Digest what a device's settings say about one field, or with none about the device itself.

    `table` is the device as it was written, so its port is the same from any working folder.
    """
    settings = msgspec.to_builtins(device) | {"port": table.get("port")}
    about = {}
    for key, value in settings.items():
        if isinstance(value, dict) and key not in WHOLE_TABLES:
            about[key] = value.get(field)
        elif isinstance(value, list | tuple):
            about[key] = value.index(field) if field in value else None
        elif key not in TIMING_KEYS:
            about[key] = value
    # A key that a later release adds must not make every sensor a new one.
    defaults = {each.encode_name: each.default for each in msgspec.structs.fields(device)}
    chosen = {key: value for key, value in about.items() if value not in (None, defaults.get(key))}
    return digest([sorted(chosen.items()), field, unit])
