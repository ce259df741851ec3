"""The installer's check that a bundle suits the gateway, on simulated machines."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

INSTALLER = (Path(__file__).parents[2] / "systemd" / "install.sh").read_text()
FUNCTIONS = "\n".join(re.findall(r"^(?:fail|check_bundle)\(\) \{.*?^\}", INSTALLER, re.MULTILINE | re.DOTALL))
PYTHON = "{}.{}".format(*sys.version_info)


@pytest.mark.parametrize(
    ("kernel", "bits", "complaint"),
    [
        ("aarch64", 64, ""),
        ("aarch64", 32, "install the 64-bit"),
        ("armv7l", 32, "install the 64-bit"),
        ("x86_64", 64, f"make bundle ARCH=x86_64 PY={PYTHON}"),
    ],
)
def test_a_bundle_is_judged_by_the_system_and_not_by_its_kernel(tmp_path, kernel, bits, complaint):
    (tmp_path / "wheels").mkdir()
    (tmp_path / "wheels" / "target").write_text(f"aarch64 {PYTHON}")
    machine = f'uname() {{ echo {kernel}; }}; getconf() {{ echo {bits}; }}; python3() {{ "{sys.executable}" "$@"; }}'
    script = f"set -eu; source=.; {machine}\n{FUNCTIONS}\ncheck_bundle"
    result = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == bool(complaint) and complaint in result.stderr
