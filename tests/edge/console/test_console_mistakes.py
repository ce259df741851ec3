import os
import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from edge.console.terminal import Cancelled, Terminal
from tests.edge.console.screens import sending
from tests.edge.console.test_console import daemon  # noqa: F401 (a fixture)
from tests.support import feed, run, saved, train, write_config

ASKED = "press Enter: "
FORECAST = '[forecast]\npath = "ahead.lssvm"\n'


@pytest.fixture
def running(request):
    return request.getfixturevalue("daemon")


@pytest.fixture
def screen(request, running):
    """On the serial port, and logged in."""
    running.console("pin", input="4711\n4711\n")
    screen = request.getfixturevalue("open_screen")(running.config)
    screen.log_in("4711")
    return screen


@pytest.fixture(scope="module")
def forecast(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    noise = np.random.default_rng(0).normal(0, 0.003, 900)
    lines = (f"{1_700_000_000 + at},{0.4 + 0.2 * np.sin(at / 9) + noise[at]:.3f}" for at in range(900))
    log = saved(folder, "\n".join(["time,ch4 (%vol)", *lines]))
    result = train("forecast", log, "-o", folder / "ahead", "--target", "ch4", "--horizon", "2s")
    assert result.exit_code == 0, result.output
    return folder / "ahead.lssvm"


def said(text):
    return " ".join(text.split())


def test_a_cancelled_calibration_saves_nothing_and_ends_its_inhibit(tmp_path, cable, start_daemon, request):
    running = start_daemon(write_config(tmp_path, device="stale_s = 60"))
    feed(running, cable, "ok", ch4=0)
    running.console("pin", input="4711\n4711\n")
    screen = request.getfixturevalue("open_screen")(running.config)
    screen.log_in("4711")
    for key in "\x03\x04":
        assert "ch4 is inhibited" in said(screen.type("calibrate ch4 2\r", until=ASKED))
        shown = screen.type(key)
        assert "NOT calibrated" in shown and "monitored again" in shown
    screen.type("calibrate ch4 2\r", until=ASKED)
    with sending(cable, ch4=0):
        screen.type("\r", until=ASKED)
    feed(running, cable, lambda verdict: verdict["channels"]["ch4"]["value"] == 2, ch4=2)
    shown = screen.type("\r\x03")  # while it takes the span sample
    assert "NOT calibrated" in shown and "inhibit runs on" in shown
    assert not (tmp_path / "state" / "calibration.json").exists()


@pytest.mark.parametrize("keys", ["\x04\x04", "\x03\x03", "4711\n4711\x04\n"])
def test_a_cancelled_pin_is_not_set(tmp_path, keys):
    result = run("edge-console", "--config", write_config(tmp_path), "pin", input=keys)
    assert result.returncode == 1 and "Cancelled" in result.stdout
    assert not (tmp_path / "state" / "pin.json").exists()


def test_silence_cancels_a_question(cable):
    with pytest.raises(Cancelled):
        Terminal(cable.near, cable.near).read_answer("? ", within_s=0.01)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("ModuleNotFoundError(name='paho.mqtt')", "pip install '.[mqtt]'"),
        ("ModuleNotFoundError(name='xmodem')", "xmodem is not installed"),
        ("OSError(28, 'No space left')", "No space left"),
        ("ZeroDivisionError()", "rollback failed: ZeroDivisionError"),
    ],
)
def test_the_prompt_outlives_a_broken_command(tmp_path, failure, message):
    saved(tmp_path, f"raise {failure}", "xmodem.py")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = run("edge-console", "--config", write_config(tmp_path), input="rollback\nhelp\n", env=env)
    assert message in said(result.stdout) and "leave the console" in result.stdout and not result.stderr


@pytest.mark.parametrize(
    ("edit", "commands"),
    [
        ("DELETE FROM chain", ["doctor", "events"]),
        ("UPDATE events SET time = 1e18 WHERE seq = 2", ["export events", "events"]),
        ("DROP TABLE events", ["events"]),
    ],
)
def test_an_edited_journal_is_called_that(tmp_path, running, edit, commands):
    running.process.terminate()
    running.process.wait()
    with closing(sqlite3.connect(tmp_path / "state" / "journal.db")) as db, db:
        db.execute(edit)
    for command in commands:
        result = running.console(*command.split())
        assert result.returncode == 1 and "edited or damaged" in said(result.stdout) and not result.stderr


def test_doctor_fails_on_a_fault_and_a_damaged_forecast(tmp_path, cable, start_daemon):
    config = write_config(tmp_path)
    config.write_text(config.read_text("utf-8") + FORECAST, "utf-8")
    saved(tmp_path, "damaged", "ahead.lssvm")
    running = start_daemon(config)
    feed(running, cable, "alarm", ch4=3)
    result = running.console("doctor")
    assert result.returncode == 1 and "FAIL forecast" in result.stdout
    assert "FAIL daemon" in result.stdout and "the forecast is not running" in said(result.stdout)


@pytest.mark.parametrize("keys", ["\x01\x01\x18\x18", "\x01\x01", "\x03"])
def test_a_transfer_that_goes_wrong_frees_the_port(screen, keys):
    screen.type("model receive\r", until="cancels.\r\n")
    start = time.monotonic()
    assert ("went quiet" if keys == "\x01\x01" else "Cancelled") in screen.type(keys)
    assert time.monotonic() - start < 20


def test_a_forecast_is_not_installed_as_the_model(running, forecast):
    result = running.console("model", "install", forecast)
    assert result.returncode == 1 and "is a forecast" in said(result.stdout)
    assert "mine.lssvm" not in result.stdout


def test_model_tells_of_a_running_forecast(tmp_path, forecast, cable, start_daemon):
    shutil.copy(forecast, tmp_path)
    config = write_config(tmp_path)
    config.write_text(config.read_text("utf-8") + FORECAST, "utf-8")
    running = start_daemon(config)
    feed(running, cable, lambda verdict: verdict["forecast"])
    shown = running.console("model").stdout
    assert "forecast" in shown and "work alone" not in shown


def test_calibrate_applies_no_edit_that_was_never_reloaded(tmp_path, cable, start_daemon):
    feed(running := start_daemon(write_config(tmp_path)), cable, "ok")
    write_config(tmp_path, top='limits = "none"')
    assert "reload first" in said(running.console("calibrate", "ch4", "2.5").stdout)
    feed(running, cable, "alarm", ch4=2)


def test_doctor_refuses_a_link_that_the_daemon_would_refuse(tmp_path):
    config = write_config(tmp_path)
    config.write_text(config.read_text("utf-8") + '\n[modbus_server]\nlisten = "nowhere"\n', "utf-8")
    shown = said(run("edge-console", "--config", config, "doctor").stdout)
    assert "FAIL config:" in shown and "is not an IP address and a port" in shown


def test_a_new_model_puts_no_other_edit_into_force(running, gas_model):
    text = running.config.read_text("utf-8")
    running.config.write_text(text.replace('limits = "cn"', 'limits = "none"'), "utf-8")
    refused = running.console("model", "install", gas_model)
    assert refused.returncode == 1 and "(limits); reload first" in said(refused.stdout)
    assert "edits to limits are not in force" in said(running.console("doctor").stdout)
    running.config.write_text(text.replace('["3", "4"]', '["4"]'), "utf-8")
    assert running.console("model", "install", gas_model).returncode == 0


def test_a_typo_in_the_config_locks_nobody_out(tmp_path, cable, start_daemon):
    running = start_daemon(write_config(tmp_path, 'limits = "cn"\nstate_dir = "kept"  # on the card'))
    feed(running, cable, "alarm", ch4=2)
    text = running.config.read_text("utf-8")
    running.config.write_text(text + 'oops\nstate_dir = "astray"', "cp1252")
    assert "State: ALARM" in running.console("ack").stdout and running.events("ack")
    assert "FAIL config" in running.console("doctor").stdout
    running.config.write_text(text.replace('"kept"', "kept"), "utf-8")
    assert "line 3" in running.console("status").stderr


def test_one_cut_line_does_not_blame_the_baud_rate(tmp_path, cable, start_daemon):
    running = start_daemon(write_config(tmp_path, device="stale_s = 0.5"))
    feed(running, cable, "ok")
    os.write(cable.far, b"\xff\xfe\n")
    stale = running.until("fault")
    assert "baud" not in str(stale["reasons"])
    running.until(
        lambda verdict: "baud" in str(verdict["reasons"]), lambda: os.write(cable.far, b"\xff\xfe\n")
    )
