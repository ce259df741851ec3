"""The installer's checks, one function at a time, on simulated machines. `make trials` runs it whole."""

import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cards import with_card
from tests.support import write_config

SYSTEMD = Path(__file__).parents[2] / "systemd"
INSTALLER = (SYSTEMD / "install.sh").read_text()
FUNCTIONS = "\n".join(re.findall(r"^\w+\(\) \{.*?^\}", INSTALLER, re.MULTILINE | re.DOTALL))
PYTHON = "{}.{}".format(*sys.version_info)
WHEEL = b"stands in for a wheel"


@pytest.fixture
def bundle(tmp_path):
    """An unpacked bundle for arm64 with the extras mqtt and onnx. Two small files stand in for its wheels."""
    shutil.copytree(SYSTEMD / "locks", tmp_path / "systemd/locks")
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    (wheels / "target").write_text(f"aarch64 {PYTHON}")
    (wheels / "extras").write_text("mqtt,onnx")
    for name, lock in {
        "firedamp": wheels / "firedamp.txt",
        "pip": tmp_path / "systemd/locks/pip.txt",
    }.items():
        content = WHEEL + name.encode()
        (wheels / f"{name}-1.whl").write_bytes(content)
        lock.write_text(f"{name}==1 --hash=sha256:{hashlib.sha256(content).hexdigest()}")
    return tmp_path


def call(bundle, commands, extras="", kernel="aarch64", bits=64):
    """Run some of the installer's functions in the bundle, and nothing else of it."""
    script = f"""
        set -euo pipefail
        here=systemd wheels=wheels home=opt extras='{extras}'
        uname() {{ echo {kernel}; }}
        getconf() {{ echo {bits}; }}
        python3() {{ "{sys.executable}" "$@"; }}
        {FUNCTIONS}
        {commands}
    """
    return subprocess.run(["bash", "-c", script], cwd=bundle, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("kernel", "bits", "complaint"),
    [
        ("aarch64", 64, ""),
        ("aarch64", 32, "install the 64-bit"),
        ("armv7l", 32, "install the 64-bit"),
        ("x86_64", 64, f"make bundle ARCH=x86_64 PY={PYTHON}"),
    ],
)
def test_a_bundle_is_judged_by_the_system_and_not_by_its_kernel(bundle, kernel, bits, complaint):
    result = call(bundle, "check_64_bits; check_bundle", kernel=kernel, bits=bits)
    assert result.returncode == bool(complaint) and complaint in result.stderr


@pytest.mark.parametrize(
    ("extras", "complaint"),
    [
        ("onnx", ""),
        ("onnx, mqtt", ""),
        ("onnx,mqt", "no extra 'mqt'; give --extras with any of gpio,mqtt,onnx,scada"),
        ("train", "no extra 'train'"),
        ("onnx,scada", "lacks the extra 'scada'; on the laptop, run: make bundle EXTRAS=onnx,scada"),
    ],
)
def test_an_extra_must_be_locked_and_in_the_bundle(bundle, extras, complaint):
    result = call(bundle, "check_extras; check_bundle", extras)
    assert result.returncode == bool(complaint) and complaint in result.stderr


@pytest.mark.parametrize(
    ("installed", "bundled", "expected"),
    [
        (None, None, ""),
        (None, "onnx", "onnx"),
        ("onnx\n", None, "onnx"),
        ("\n", "mqtt", "mqtt"),
        ("onnx\n", "mqtt,onnx", "mqtt,onnx"),
    ],
)
def test_an_upgrade_keeps_its_extras_and_gains_those_of_the_bundle(tmp_path, installed, bundled, expected):
    for folder, extras in {"opt/current": installed, "wheels": bundled}.items():
        if extras is not None:
            (tmp_path / folder).mkdir(parents=True)
            (tmp_path / folder / "extras").write_text(extras)
    result = call(tmp_path, "default_extras")
    assert (result.returncode, result.stdout.strip()) == (0, expected)


@pytest.mark.parametrize("name", ["firedamp-1.whl", "pip-1.whl", "added-1.whl"])
def test_a_changed_wheel_is_refused_by_name(bundle, name):
    assert call(bundle, "check_wheels").returncode == 0
    (bundle / "wheels" / name).write_bytes(b"something else")
    result = call(bundle, "check_wheels")
    assert result.returncode == 1 and f"{name} is damaged or was changed" in result.stderr


def check_config(config, next_config, check_only="false"):
    """Run the installer's check of a config, with this environment as the new version."""
    folder, release = config.parent, Path(sys.executable).parents[1]
    places = f"config='{config}' next_config='{next_config}' state='{folder}/state' release='{release}'"
    commands = f"{places} check_only={check_only}; check_next_config_path; check_config"
    return call(folder, f'runuser() {{ "${{@:4}}"; }}; {commands}')


def test_a_poor_model_stops_the_installer_with_its_cure(tmp_path, gas_model):
    config = write_config(
        tmp_path, model=with_card(gas_model, tmp_path / "poor.lssvm", distrust="no_better_than_guessing")
    )
    result = check_config(config, config)
    assert result.returncode == 1 and "accept_poor = [" in result.stderr
    assert f"run this again with: --config {tmp_path}/next.toml" in result.stderr


def test_the_next_config_is_checked_in_place_of_the_one_in_use(tmp_path):
    next_config = write_config(tmp_path).rename(tmp_path / "next.toml")
    result = check_config(write_config(tmp_path, top="mistake = 1"), next_config, check_only="true")
    assert result.returncode == 0 and "ch4" in result.stdout, result.stderr


@pytest.mark.parametrize("name", ["missing.toml", "elsewhere/gateway.toml"])
def test_the_next_config_must_be_beside_the_one_in_use(tmp_path, name):
    (tmp_path / "elsewhere").mkdir()
    write_config(tmp_path / "elsewhere")
    result = check_config(write_config(tmp_path), tmp_path / name)
    assert result.returncode == 1 and f"--config needs a file in {tmp_path}" in result.stderr


def test_a_replaced_config_keeps_its_mode(tmp_path):
    config = tmp_path / "gateway.toml"
    config.write_text("old")
    config.chmod(0o660)
    (tmp_path / "next.toml").write_text("new")
    assert call(tmp_path, "config=gateway.toml next_config=next.toml; put_config next.toml").returncode == 0
    assert (config.read_text(), config.stat().st_mode & 0o777) == ("new", 0o660)
