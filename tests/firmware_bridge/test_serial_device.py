import msgspec
import pytest
from click.testing import CliRunner

from edge.daemon.cli import main
from firmware_bridge.registry import driver_class
from firmware_bridge.serial_device import SerialDevice
from tests.firmware_bridge.rig import SAMPLES

TABLES = {
    sample["device"]["driver"]: sample["device"]
    for sample in SAMPLES.values()
    if issubclass(driver_class(sample["device"]["driver"]), SerialDevice)
}


def check(folder, port):
    config = folder / "gateway.toml"
    config.write_text(
        f'limits = "cn"\ndevices.cell = {{ driver = "winsen-ze07-co", port = "{port}" }}\n'
        'channels.co = { device = "cell", unit = "ppm", range = [0, 500] }'
    )
    return CliRunner().invoke(main, ["check", str(config)])


@pytest.mark.parametrize(
    "port",
    ["tcp://10.0.0.7:502", "socket://moxa:4001", "RFC2217://moxa", "moxa:4001", "[::1]:502", "10.0.0.7"],
)
def test_check_refuses_a_network_address_by_name(tmp_path, port):
    result = check(tmp_path, port)
    assert result.exit_code == 1
    assert all(part in result.output for part in ("devices.cell", port, "/dev/serial/by-path"))


@pytest.mark.parametrize("port", ["/dev/serial/by-path/pci-0000:00:14.0-usb-0:2:1", "COM3", "ports/a:1"])
def test_check_takes_a_files_name(tmp_path, port):
    assert check(tmp_path, port).exit_code == 0


@pytest.mark.parametrize("driver", sorted(TABLES.keys()))
def test_each_driver_refuses_a_url(driver):
    with pytest.raises(msgspec.ValidationError, match="cannot be a URL"):
        msgspec.convert(TABLES[driver] | {"port": "tcp://10.0.0.7:502"}, driver_class(driver))
