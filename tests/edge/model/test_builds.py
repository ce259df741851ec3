"""Which build of the row routine runs, and what happens with none."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import edge
from edge.model.builds import AVX2, SSE2, best_build
from tests.support import feed, program, run, write_config

pytestmark = pytest.mark.skipif(
    not best_build() and os.environ.get("CI") != "true", reason="the row routine is not compiled"
)
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's builds")


@on_x86
@pytest.mark.parametrize(
    ("build", "vector_sum", "too_new"),
    [
        (SSE2, r"\taddpd", r"\t(v[a-z]|round|blend|movddup|hadd)"),
        (AVX2, r"vfmadd\w+pd .*ymm", r"zmm|%k\d|mm[23]\d"),
    ],
    ids=["sse2", "avx2"],
)
def test_a_build_has_vector_instructions_and_no_later_ones(build, vector_sum, too_new):
    code = subprocess.check_output([program("objdump"), "--disassemble", build.path()], text=True)
    assert re.search(vector_sum, code)
    assert not re.search(too_new, code)


def remove(routine):
    for build in routine.glob("*.so"):
        build.unlink()


def cut_short(routine):
    for build in routine.glob("*.so"):
        build.write_bytes(build.read_bytes()[:20])


def edit_source(routine):
    with (routine / "rules.py").open("a") as file:
        file.write("# an edit\n")


def environment_with(change, folder):
    """Return the variables with which a command runs on a copy of the package, with a changed routine."""
    shutil.copytree(Path(edge.__file__).parent, folder / "edge")
    change(folder / "edge/model/routine")
    return os.environ | {"PYTHONPATH": str(folder)}


def doctor(config, env=None):
    return " ".join(run("edge-console", "--config", config, "doctor", env=env).stdout.split())


@pytest.mark.parametrize("change", [remove, cut_short, edit_source])
def test_with_no_build_that_fits_the_model_runs_on_numpy(tmp_path, gas_model, change):
    shown = doctor(write_config(tmp_path, model=gas_model), environment_with(change, tmp_path))
    assert "ok model" in shown
    assert "note inference: numpy, as no compiled routine" in shown


def test_doctor_says_which_code_the_daemon_runs(tmp_path, gas_model, cable, start_daemon):
    config = write_config(tmp_path, model=gas_model)
    assert f"ok inference: compiled, for {best_build().name}" in doctor(config)
    daemon = start_daemon(config, env=environment_with(remove, tmp_path))
    feed(daemon, cable, lambda verdict: verdict["class"] == "1")
    assert "note inference: numpy" in doctor(config)
