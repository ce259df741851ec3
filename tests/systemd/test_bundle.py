"""The parts of making a bundle that need no network. `.ci/check-install` makes a whole one."""

import os
import subprocess
import sys
import time

import pytest

from systemd import bundle

LOCK = """\
# A comment
everywhere==1 \\
    --hash=sha256:aa \\
    --hash=sha256:bb
old-python==1 ; python_full_version < '3.12' \\
    --hash=sha256:cc
new-python==1 ; python_full_version >= '3.12' \\
    --hash=sha256:dd
arm==1 ; platform_machine == 'aarch64' and sys_platform == 'linux' \\
    --hash=sha256:ee
windows==1 ; sys_platform == 'win32' \\
    --hash=sha256:ff
"""


@pytest.mark.parametrize(
    ("arch", "python", "expected"),
    [
        ("x86_64", "3.11", ["old-python==1 --hash=sha256:cc"]),
        ("aarch64", "3.13", ["new-python==1 --hash=sha256:dd", "arm==1 --hash=sha256:ee"]),
    ],
)
def test_markers_are_judged_for_the_gateway_and_not_for_the_laptop(arch, python, expected):
    first, *others = bundle.pins_for_gateway(LOCK, arch, python)
    assert first.split() == ["everywhere==1", "--hash=sha256:aa", "--hash=sha256:bb"]
    assert others == expected


@pytest.mark.parametrize("wrong", ["onxx", "train"])
def test_an_unknown_extra_is_refused_with_the_choices(tmp_path, wrong):
    command = [sys.executable, bundle.__file__, "--extras", f"mqtt,{wrong}", "--output", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert f"no extra '{wrong}'; use any of: gpio, mqtt, onnx, scada" in result.stderr


def test_the_same_files_give_the_same_archive(tmp_path, monkeypatch):
    archives = []
    for now, mode, names in [(1e9, 0o600, "ab"), (2e9, 0o664, "ba")]:
        monkeypatch.setattr(time, "time", lambda now=now: now)
        folder = tmp_path / names / "firedamp"
        folder.mkdir(parents=True)
        for name in names:
            (folder / name).write_text(name)
            (folder / name).chmod(mode)
            os.utime(folder / name, (now, now))
        path = folder.with_suffix(".tar.gz")
        bundle.pack(folder, path)
        archives.append(path.read_bytes())
    assert archives[0] == archives[1]
