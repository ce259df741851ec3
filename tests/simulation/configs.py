"""The simulated gateway's config, and the edits that a reload or a restart brings."""

from typing import NamedTuple

LIMITS = {
    "cn": "",
    "warning": ', limits = { warning = ">= 1.0", alarm = ">= 1.5" }, waiver = "simulated"',
    "loose": ', limits = { warning = ">= 3", alarm = ">= 4" }, waiver = "simulated"',
}


class Config(NamedTuple):
    limits: str
    head: str = "ch4"
    name: str = "power"
    trips_on_methane: bool = True
    lamp: bool = False
    baud: int = 9600

    def edited(self, edit, site):
        """Return the config after one of the histories' edits. Any other word changes nothing."""
        changes = {
            "lamp": {"lamp": not self.lamp},
            "head": {"head": "spare" if self.head == "ch4" else "ch4"},
            "limits": {"limits": site.limits if self.limits == "loose" else "loose"},
            "name": {"name": "breaker" if self.name == "power" else "power"},
            "channels": {"trips_on_methane": not self.trips_on_methane},
            "baud": {"baud": 19_200 if self.baud == 9600 else 9600},
        }
        return self._replace(**changes.get(edit, {}))

    def text(self, site):
        trip = ', reset = "manual"' if site.manual else ""
        trip += "" if self.trips_on_methane else ', channels = ["co"]'
        return f"""
limits = "cn"
place = "face"
hold_s = {site.hold_s}
devices.node = {{ driver = "lines", port = "node" }}
devices.board = {{ driver = "modbus", port = "board", baud = {self.baud}, echo = {str(site.echo).lower()} }}

[channels]
ch4 = {{ device = "node", field = "{self.head}", unit = "%vol", range = [0, 5]{LIMITS[self.limits]} }}
co = {{ device = "node", unit = "ppm", range = [0, 2000] }}
rh = {{ device = "node", unit = "%", range = [0, 100] }}
n = {{ device = "node", unit = "count", range = [0, 1e6] }}

[outputs]
{self.name} = {{ device = "board", relay = 0, role = "trip"{trip} }}
siren = {{ device = "board", relay = 1, role = "sounder" }}
{'beat = { device = "board", relay = 2, role = "heartbeat" }' if site.heartbeat else ""}
{'lamp = { device = "board", relay = 3, role = "beacon" }' if self.lamp else ""}
"""
