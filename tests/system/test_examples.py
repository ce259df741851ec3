import shutil

import pytest

from tests.support import CHANNELS, EXAMPLES, write_config


@pytest.mark.parametrize("name", ["gateway.toml", "modbus.toml"])
def test_an_example_config_runs_on_simulated_devices(tmp_path, gas_model, start_daemon, name):
    shutil.copy(gas_model, tmp_path)
    shutil.copy(EXAMPLES / name, tmp_path)
    assert start_daemon(tmp_path / name, "--simulate").until("ok")["simulated"]


def test_a_reload_plays_a_changed_simulation(tmp_path, start_daemon):
    config = write_config(tmp_path, rest=f"{CHANNELS}\n[simulation.values]\nch4 = 0.25\n")
    daemon = start_daemon(config, "--simulate")
    daemon.until("ok")
    config.write_text(config.read_text("utf-8").replace("ch4 = 0.25", "ch4 = 1.8"), "utf-8")
    assert daemon.console("reload").returncode == 0
    assert daemon.until("alarm")["channels"]["ch4"]["value"] == 1.8
