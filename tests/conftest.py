import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.relay_bench import Bench
from tests.support import GAS_OPTIONS, GAS_TABLE, Cable, RunningDaemon, export, saved

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import onnxruntime themselves
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def gas_model(tmp_path_factory):
    return export(GAS_TABLE, tmp_path_factory.mktemp("model") / "mine", *GAS_OPTIONS)


@pytest.fixture(scope="session")
def mild_model(tmp_path_factory):
    """A model that has level 5, and gives the table's worst air level 4."""
    folder = tmp_path_factory.mktemp("mild")
    header, *rows = GAS_TABLE.read_text("utf-8").splitlines()
    milder = [row[:-1] + "4" if row.endswith("5") else row for row in rows]
    at = header.split(",").index("CH4 (%)")
    worse = []
    for row in (row.split(",") for row in rows if row.endswith("5")):
        row[at] = str(float(row[at]) * 3)
        worse.append(",".join(row))
    return export(saved(folder, "\n".join([header, *milder, *worse])), folder / "mild", *GAS_OPTIONS)


@pytest.fixture(params=[".lssvm", ".onnx"])
def either_format(request, gas_model):
    return gas_model.with_suffix(request.param)


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


@pytest.fixture
def cable(tmp_path):
    cable = Cable(tmp_path / "port")
    yield cable
    cable.unplug()


@pytest.fixture
def start_daemon():
    started = []

    def start(*arguments, **options):
        started.append(RunningDaemon(*arguments, **options))
        return started[-1]

    yield start
    for daemon in started:
        daemon.kill()
