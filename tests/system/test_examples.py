import shutil

import pytest

from tests.support import EXAMPLES


@pytest.mark.parametrize("name", ["gateway.toml", "modbus.toml"])
def test_an_example_config_runs_on_simulated_devices(tmp_path, gas_model, start_daemon, name):
    shutil.copy(gas_model, tmp_path)
    shutil.copy(EXAMPLES / name, tmp_path)
    assert start_daemon(tmp_path / name, "--simulate").until("ok")["simulated"]
