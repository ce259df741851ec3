"""One simulated history through the monitor on x86 and on arm64, with models trained on x86."""

import collections
import json
import math
import random
import zipfile
from pathlib import Path

import pytest

from tests.support import BAD, SAFE, write_config
from trials.product import KERNELS, output

ROWS = 10_000
HISTORY = Path(__file__).with_name("history.py")


def simulated_history():
    """The air drifts across every class boundary and beyond the table, with gaps, NaN and over-range."""
    chance = random.Random(0)
    for second in range(ROWS):
        badness = 0.45 - 0.75 * math.cos(second / 90)
        readings = {
            name: abs(safe + (BAD[name] - safe) * (badness + chance.gauss(0, 0.05)))
            for name, safe in SAFE.items()
        }
        if second < ROWS / 2:
            readings.update(o2=SAFE["o2"], h2s=SAFE["h2s"])  # their limits alarm before the model warns
        if chance.random() < 0.01:
            readings[chance.choice(list(SAFE))] = chance.choice([math.nan, math.inf, -50.0, 5000.0])
        if second % 1000 > 980:
            del readings["co"]
        yield second, readings, second % 60 == 0


@pytest.mark.parametrize("kernel", KERNELS)
def test_same_verdicts(product, debian_root, tmp_path, kernel):
    root, packages, history = debian_root("arm64"), tmp_path / "packages", tmp_path / "history.json"
    output("tar", "-xf", product.bundle("aarch64"), "-C", tmp_path)
    for wheel in tmp_path.glob("*/wheels/*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(packages)
    config = write_config(tmp_path, model=product.models[kernel])
    history.write_text(json.dumps(list(simulated_history())))

    emulated = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", root, root / "usr/bin/python3.11"]
    settings = {"PYTHONHOME": f"{root}/usr", "PYTHONPATH": str(packages), "PATH": "/usr/bin"}
    here, *expected = output(product.install_here() / "python", HISTORY, config, history).splitlines()
    there, *got = output(*emulated, HISTORY, config, history, env=settings).splitlines()

    differing = [pair for pair in zip(expected, got, strict=True) if pair[0] != pair[1]]
    tallies = {
        key: collections.Counter(json.loads(line)[key] for line in got)
        for key in ("state", "class", "model_status")
    }
    print(f"\n{len(differing)} of {len(got)} verdicts differ; {tallies}")
    assert (here, there, len(got)) == ("x86_64", "aarch64", ROWS)
    assert len(tallies["state"]) == 4 and len(tallies["class"]) == 6, "the history must reach them all"
    assert not differing
