"""The trainer on a laptop with no Unix modules, as on Windows."""

import os

from tests.support import GAS_OPTIONS, GAS_TABLE, SIX_HEADERS, run, saved, write_config

# A None in sys.modules makes the import fail. Worker processes read this file too.
NO_UNIX = (
    "import sys\nsys.modules.update(dict.fromkeys(['fcntl', 'termios', 'tty', 'pty', 'grp', 'resource']))\n"
)


def test_every_step_runs_without_fcntl_and_termios(tmp_path):
    saved(tmp_path, NO_UNIX, "sitecustomize.py")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert "fcntl" in run("python", "-c", "import fcntl", env=env).stderr
    model = tmp_path / "mine.lssvm"
    log = saved(tmp_path, f"time,{SIX_HEADERS}\n0,2,1,20.8,1,20,2\n1,2,1,20.8,1,20,2\n")
    for command in (
        ["export", GAS_TABLE, *GAS_OPTIONS, "--folds", 2, "--budget", 4, "-o", model.with_suffix("")],
        ["predict", model.with_suffix(".onnx"), GAS_TABLE],
        ["inspect", model],
        ["replay", write_config(tmp_path, model=model), log],
    ):
        result = run("edge-train", *command, env=env)
        assert result.returncode == 0 and result.stdout, result.stderr
