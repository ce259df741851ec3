"""The units and the installer, read but not run. `make trials` runs them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import installed, run

SYSTEMD = Path(__file__).parents[2] / "systemd"
GATEWAY_UNITS = ["firedamp.service", "firedamp-console@.service"]
BOARD_UNIT = "firedamp-board.service"


def tool(name, *arguments):
    """Run an outside program, or skip the test if it is missing."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def complaints(folder, name, text):
    """Return what systemd says against the unit. It only warns of an unknown key or value, so any word counts."""
    path = folder / name.replace("@.", "@ttyS0.")
    path.write_text(re.sub(r"/opt/\S+/bin/", installed("x").removesuffix("x"), text))
    result = tool("systemd-analyze", "verify", "--man=no", path)
    return result.stdout if result.returncode or path.name in result.stdout else ""


def settings(name):
    lines = (SYSTEMD / name).read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))


@pytest.mark.parametrize("name", [*GATEWAY_UNITS, BOARD_UNIT])
def test_systemd_accepts_the_unit_and_would_not_accept_a_typo(name, tmp_path):
    text = (SYSTEMD / name).read_text()
    assert complaints(tmp_path, name, text) == ""
    assert complaints(tmp_path, name, text.replace("ProtectHome=", "ProtectHomes="))
    assert complaints(tmp_path, name, text.replace("/bin/edge-", "/bin/edgy-"))


@pytest.mark.parametrize("name", GATEWAY_UNITS)
def test_unit_never_gives_up_and_can_reach_its_devices(name):
    unit = settings(name)
    assert (unit["StartLimitIntervalSec"], unit["Restart"], unit["User"]) == ("0", "always", "firedamp")
    assert set(unit["SupplementaryGroups"].split()) == {"dialout", "i2c", "gpio"}
    assert not unit.keys() & {"PrivateDevices", "PrivateUsers", "DeviceAllow", "DevicePolicy", "ProtectClock"}


def test_the_board_never_gives_up_and_has_every_guard_of_the_daemon():
    board, daemon = settings(BOARD_UNIT), settings("firedamp.service")
    kept = (
        "Capability",
        "Lock",
        "NoNew",
        "Private",
        "Protect",
        "Restart",
        "Restrict",
        "StartLimit",
        "SystemCall",
    )
    assert {key: value for key, value in daemon.items() if key.startswith(kept)}.items() <= board.items()
    assert board["DynamicUser"] == board["PrivateDevices"] == "yes"


def test_first_config_is_valid():
    result = run("edge-daemon", "check", SYSTEMD / "gateway.toml")
    assert "state_dir is /var/lib/firedamp" in result.stdout, result.stderr


@pytest.mark.parametrize("checker", [("bash", "-n"), ("shellcheck",)], ids=lambda checker: checker[0])
def test_installer_is_sound(checker):
    result = tool(*checker, SYSTEMD / "install.sh")
    assert result.returncode == 0, result.stdout
    assert os.access(SYSTEMD / "install.sh", os.X_OK)
