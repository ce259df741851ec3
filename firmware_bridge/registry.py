"""The registry of drivers. A driver is imported only when a config names it."""

from pkgutil import resolve_name

from firmware_bridge.device import Device

DRIVERS = {
    "ads1115": "ads1115:Ads1115",
    "bmp280": "bmp280:Bmp280",
    "dfrobot": "dfrobot:Dfrobot",
    "dfrobot-i2c": "dfrobot_i2c:DfrobotI2c",
    "fs3000": "fs3000:Fs3000",
    "gpio": "gpio:Gpio",
    "lines": "lines:Lines",
    "modbus": "modbus:Modbus",
    "node": "node:Node",
    "pcf8574": "pcf8574:Pcf8574",
    "scd4x": "scd4x:Scd4x",
    "sht3x": "sht3x:Sht3x",
    "sht4x": "sht4x:Sht4x",
    "winsen-mh-441d": "winsen_mh_441d:WinsenMh441d",
    "winsen-mh-z19": "winsen_mh_z19:WinsenMhZ19",
    "winsen-ze03": "winsen_ze03:WinsenZe03",
    "winsen-ze07-co": "winsen_ze07_co:WinsenZe07Co",
}


def driver_class(name: str) -> type[Device]:
    return resolve_name(f"firmware_bridge.drivers.{DRIVERS[name]}")
