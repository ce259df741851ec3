"""The gateway on arm64 Python, with models trained on x86: its tests, and one long history beside x86."""

import collections
import json
import math
import os
import random
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from systemd.bundle import wheel_options
from tests.support import BAD, SAFE, installed, write_config
from trials.product import KERNELS, output

ROWS = 10_000
HISTORY = Path(__file__).with_name("history.py")
TEST_TOOLS = """
chardet gpiod greenlet hypothesis onnx paho-mqtt pandas pyarrow pymodbus pynacl pytest pytest-xdist scipy tqdm
""".split()
GATEWAY_TESTS = [
    *("tests/edge", "tests/firmware_bridge", "tests/system"),
    *("--ignore", "tests/edge/board"),  # it runs at the surface
    # Most of these two is the trainer's.
    *("--ignore", "tests/system/test_manual.py", "--ignore", "tests/system/test_tutorial.py"),
    # The emulator crashes onnxruntime, and has a thread of its own.
    *("--ignore", "tests/edge/monitor/test_shortcuts.py"),  # its random configs name .onnx files
    *("-k", "not onnx and not starts_a_thread"),
]


@pytest.fixture(scope="module")
def arm_python(product, debian_root, tmp_path_factory):
    """The Python of a virtual environment with the arm64 bundle's wheels. Its trainer and board are x86's."""
    root = debian_root("arm64")
    venv = tmp_path_factory.mktemp("arm64")
    packages = venv / "lib/python3.11/site-packages"
    python = venv / "bin/python"
    tools = [f"{name}=={version(name)}" for name in TEST_TOOLS]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", packages]
    output(*pip, *wheel_options("aarch64", "3.11"), *tools)
    output("tar", "-xf", product.bundle("aarch64"), "-C", venv)
    for wheel in venv.glob("*/wheels/*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(packages)
    product.take_builds_from(packages)
    (venv / "pyvenv.cfg").write_text(f"home = {root}/usr/bin\n")
    # With GLib's own allocator, the emulator can deadlock when a process with threads forks.
    emulator = "env G_SLICE=always-malloc qemu-aarch64 -cpu cortex-a53"
    scripts = {
        "python": f"{emulator} -L {root} -0 {python} {root}/usr/bin/python3.11",
        "edge-daemon": f"{python} {installed('edge-daemon')}",
        "edge-console": f"{python} {installed('edge-console')}",
        "edge-train": installed("edge-train"),
        "edge-board": installed("edge-board"),
    }
    python.parent.mkdir()
    for name, command in scripts.items():
        python.with_name(name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        python.with_name(name).chmod(0o755)
    return python


def build_in_use(python_command, model):
    """Return the name of the build that runs a model, in a Python that does not import the clone."""
    script = "import edge, sys; print(edge.load_model(sys.argv[1]).build.name)"
    return output(*python_command, "-c", script, model, cwd=model.parent).strip()


def test_the_bundle_runs_the_compiled_routine(product, arm_python):
    assert [build_in_use([arm_python], model) for model in product.models.values()] == ["neon"] * len(KERNELS)


@pytest.mark.parametrize(
    ("processor", "build"), [("Nehalem", "sse2"), ("SandyBridge", "sse2"), ("Haswell", "avx2")]
)
def test_an_older_x86_gets_a_build_that_it_can_run(product, processor, build):
    # That variable would make numpy's BLAS use the instructions of the real processor.
    python = ["qemu-x86_64", "-U", "OPENBLAS_CORETYPE", "-cpu", processor, product.install_here() / "python"]
    assert {build_in_use(python, model) for model in product.models.values()} == {build}


def test_the_gateways_tests(product, arm_python):
    options = ["-p", "trials.on_arm", "--quiet", "-n", str(os.cpu_count()), "--dist", "worksteal"]
    command = [arm_python, "-m", "pytest", *options, *GATEWAY_TESTS]
    assert subprocess.run(command, cwd=product.clone).returncode == 0


def simulated_history():
    """Yield the time, the readings, and whether someone acknowledges, for each row.

    The air drifts across every class boundary and beyond the table, with gaps, NaN and over-range.
    """
    rng = random.Random(0)
    for second in range(ROWS):
        badness = 0.45 - 0.75 * math.cos(second / 90)
        readings = {
            name: abs(safe + (BAD[name] - safe) * (badness + rng.gauss(0, 0.05)))
            for name, safe in SAFE.items()
        }
        if second < ROWS / 2:
            readings.update(o2=SAFE["o2"], h2s=SAFE["h2s"])  # their limits alarm before the model warns
        if rng.random() < 0.01:
            readings[rng.choice(list(SAFE))] = rng.choice([math.nan, math.inf, -50.0, 5000.0])
        if second % 1000 > 980:
            del readings["co"]
        yield second, readings, second % 60 == 0


@pytest.mark.parametrize("kernel", KERNELS)
def test_same_verdicts(product, arm_python, tmp_path, kernel):
    history = tmp_path / "history.json"
    config = write_config(tmp_path, model=product.models[kernel])
    history.write_text(json.dumps(list(simulated_history())))

    here, *expected = output(product.install_here() / "python", HISTORY, config, history).splitlines()
    there, *got = output(arm_python, HISTORY, config, history).splitlines()

    differing = [pair for pair in zip(expected, got, strict=True) if pair[0] != pair[1]]
    counts = {
        key: collections.Counter(json.loads(line)[key] for line in got)
        for key in ("state", "class", "model_status")
    }
    print(f"\n{len(differing)} of {len(got)} verdicts differ; {counts}")
    assert (here, there, len(got)) == ("x86_64", "aarch64", ROWS)
    assert len(counts["state"]) == 4 and len(counts["class"]) == 6, "the history must reach them all"
    assert not differing
