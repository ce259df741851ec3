import subprocess
from pathlib import Path

import pytest

import firmware_bridge
from firmware_bridge.protocols.node_frames import NodeFrameFinder
from tests.support import program

FIRMWARE = Path(firmware_bridge.__file__).with_name("node_firmware")
HOST = Path(__file__).with_name("host")
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-I", FIRMWARE, "-I", HOST]


def emitted(folder, compiler, standard, main):
    for command in (
        [program("gcc"), "-std=c99", "-Wconversion", *STRICT, "-c", FIRMWARE / "firedamp_node.c"],
        [program(compiler), f"-std={standard}", *STRICT, HOST / main, "firedamp_node.o", "-o", "node"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    frames, discarded = NodeFrameFinder().feed(subprocess.check_output([folder / "node"]))
    assert not discarded
    return frames


def test_the_c_encoder(tmp_path):
    readings = [0.7, -12.5, "warming", "sensor_fault", "under_range", "over_range"]
    assert [frame[:4] for frame in emitted(tmp_path, "gcc", "c99", "run_encoder.c")] == [
        (200, 0xBEEF, 2**32 - 1, readings),
        (200, 0xBEEF, 0, readings + ["missing"] * 26),
    ]


def test_the_sketch(tmp_path):
    cold, warm, wrapped, rebooted = emitted(tmp_path, "g++", "c++17", "run_sketch.cpp")
    assert cold[:4] == (1, 0, 0, ["warming", "warming"])
    assert warm[:4] == (1, 0, 1, [pytest.approx(2.5, abs=0.01), "sensor_fault"])
    assert wrapped.readings == warm.readings
    assert rebooted.boot == 1
