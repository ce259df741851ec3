"""A model or a forecast that says not to rely on it, at every way into a gateway."""

import json
import shutil
import signal

import pytest
from click.testing import CliRunner

from edge import load_model
from edge.daemon.cli import main as edge_daemon
from edge.model.card import Trigger
from tests.cards import with_card
from tests.support import BAD, CHANNELS, SAFE, SIX_HEADERS, feed, run, saved, train, write_config
from trainer.encoding import encode_checked

DO_NOT_RELY = "Do not rely on it."
TRIP = """
[devices.board]
driver = "pcf8574"
[outputs]
power = { device = "board", relay = 0, role = "trip" }
"""


def acceptance(*paths):
    return f"accept_poor = {json.dumps([load_model(path).checksum[:16] for path in paths])}"


def add_line(config, section, line):
    config.write_text(config.read_text("utf-8").replace(f"[{section}]\n", f"[{section}]\n{line}\n"), "utf-8")


def check(config):
    return CliRunner().invoke(edge_daemon, ["check", str(config)], catch_exceptions=False)


def said(result):
    return " ".join(result.stdout.split())


@pytest.fixture
def poor(tmp_path, gas_model):
    return with_card(gas_model, tmp_path / "poor.lssvm", distrust="no_better_than_guessing")


@pytest.fixture
def other_poor(tmp_path, gas_model):
    return with_card(gas_model, tmp_path / "other.lssvm", distrust="not_shown_better_than_guessing")


@pytest.fixture(scope="module")
def poor_forecast(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    rows = (f"{30 * row},{0.5 + row % 17 / 20}" for row in range(400))  # simulated
    log = saved(folder, "\n".join(["time,ch4 (%)", *rows]))
    options = ["--target", "ch4", "--horizon", "3min", "--budget", 4, "--max-vectors", 10]
    assert train("forecast", log, *options, "-o", folder / "f").exit_code == 0
    return with_card(folder / "f.lssvm", folder / "poor.lssvm", distrust="no_better_than_threshold")


@pytest.mark.parametrize("section", ["model", "forecast"])
def test_check_fails_until_the_line_that_it_prints_is_added(tmp_path, poor, poor_forecast, section):
    if section == "model":
        config = write_config(tmp_path, model=poor)
    else:
        config = write_config(tmp_path, rest=f'{CHANNELS}[forecast]\npath = "{poor_forecast}"')
    refused = check(config)
    assert refused.exit_code == 1 and DO_NOT_RELY in refused.output
    add_line(config, section, refused.output.partition(f"under [{section}]: ")[2])
    accepted = check(config)
    assert accepted.exit_code == 0 and f"{DO_NOT_RELY} It runs only because" in accepted.output


def test_an_acceptance_is_of_one_file_and_not_of_its_path(tmp_path, poor, other_poor, gas_model):
    config = write_config(tmp_path, model=shutil.copy(poor, tmp_path / "mine.lssvm"))
    add_line(config, "model", acceptance(poor))
    shutil.copy(other_poor, tmp_path / "mine.lssvm")
    refused = check(config)
    assert refused.exit_code == 1 and acceptance(poor, other_poor) in refused.output
    shutil.copy(gas_model, tmp_path / "mine.lssvm")
    sound = check(config)
    assert sound.exit_code == 0 and DO_NOT_RELY not in sound.output


def test_a_poor_onnx_model_is_refused_too(tmp_path, poor):
    model = load_model(poor)
    rows = model.envelope.floor[None] / 2 + model.envelope.ceiling[None] / 2
    (tmp_path / "poor.onnx").write_bytes(encode_checked(model, rows, {})[".onnx"])
    refused = check(write_config(tmp_path, model="poor.onnx"))
    assert refused.exit_code == 1 and acceptance(tmp_path / "poor.onnx") in refused.output


def test_inspect_leads_with_the_verdict(poor, gas_model):
    first, second, *_ = train("inspect", poor).stdout.splitlines()
    assert first.startswith("verdict:") and first.endswith(DO_NOT_RELY) and second.endswith(acceptance(poor))
    assert DO_NOT_RELY not in train("inspect", gas_model).stdout


def test_inspect_shows_a_forecasts_verdict_and_its_trigger(tmp_path, poor_forecast):
    tuned = with_card(poor_forecast, tmp_path / "tuned.lssvm", trigger=Trigger(1, 0.93, 0.91))
    shown = said(train("inspect", tuned))
    assert shown.startswith("verdict: As a warning") and "[forecast] accepts it" in shown
    assert "trigger: on at 0.93 and off below 0.91, for a limit of 1 %vol" in shown
    assert "trigger: none" in said(train("inspect", with_card(tuned, tuned, trigger=None)))


def test_a_start_gives_a_fault_and_leaves_the_power_to_the_limits(
    tmp_path, poor, poor_forecast, start_daemon
):
    rest = f'{CHANNELS}{TRIP}[forecast]\npath = "{poor_forecast}"\n[simulation.values]\n'
    config = write_config(tmp_path, model=poor, rest=rest + "ch4 = 0.3")
    # If the model ran, any class would cut the power.
    text = config.read_text("utf-8").replace('["3", "4"]', "[]").replace('["5"]', "[1, 2, 3, 4, 5]")
    config.write_text(text, "utf-8")
    daemon = start_daemon(config, "--simulate")
    verdict = daemon.until(lambda verdict: verdict["relays"]["power"])
    assert (verdict["state"], verdict["class"]) == ("fault", None)
    model_reason, forecast_reason = verdict["reasons"]
    assert model_reason.startswith("the model is refused") and model_reason.endswith(acceptance(poor))
    assert forecast_reason.startswith("the forecast is refused")
    assert said(daemon.console("doctor")).count("Then type reload") == 1

    config.write_text(text.replace("100] }", "100], limits = { alarm = 0.2, cutoff = 0.2 } }", 1), "utf-8")
    daemon.process.send_signal(signal.SIGHUP)
    verdict = daemon.until(lambda verdict: verdict["relays"]["power"] is False)
    assert verdict["alarm"] and verdict["class"] is None


def test_a_running_gateway_takes_a_poor_model_only_once_it_is_accepted(
    tmp_path, gas_model, poor, cable, start_daemon
):
    installed = tmp_path / "mine.lssvm"
    shutil.copy(gas_model, installed)
    daemon = start_daemon(write_config(tmp_path, model=installed.name, device="stale_s = 600"))
    feed(daemon, cable, "ok")

    def assert_refused(*command):
        result = daemon.console(*command)
        assert result.returncode == 1 and acceptance(poor) in said(result)

    assert_refused("model", "install", poor)
    shutil.copy(poor, tmp_path / "state/previous-model")
    assert_refused("rollback")
    assert installed.read_bytes() == gas_model.read_bytes()
    shutil.copy(poor, installed)
    assert_refused("reload")
    assert len(daemon.events("model")) == 1 and "State: OK, class" in daemon.console("status").stdout

    add_line(daemon.config, "model", acceptance(poor))
    assert "The daemon is using it. This model is no better" in said(daemon.console("model", "install", poor))
    assert DO_NOT_RELY in daemon.events("model")[-1]["text"]
    assert "verdict: This model is no better" in said(daemon.console("model"))
    assert f"note model: {load_model(poor).checksum[:16]}. This model" in said(daemon.console("doctor"))


def test_a_refused_model_does_not_push_out_the_one_to_go_back_to(tmp_path, gas_model, poor):
    config = write_config(tmp_path, model=poor)
    (tmp_path / "state").mkdir()
    previous = tmp_path / "state/previous-model"
    shutil.copy(gas_model, previous)
    assert run("edge-console", "--config", config, "rollback").returncode == 0
    assert poor.read_bytes() == previous.read_bytes() == gas_model.read_bytes()


def test_replay_runs_a_poor_model_and_says_that_a_gateway_would_not(tmp_path, poor):
    names = [header.split()[0] for header in SIX_HEADERS.split(",")]
    rows = (
        ",".join(map(str, [time, *(air[name] for name in names)])) for time, air in enumerate([SAFE, BAD])
    )
    log = saved(tmp_path, "\n".join([f"time,{SIX_HEADERS}", *rows]))
    config = write_config(tmp_path, model=poor)

    result = train("replay", config, log, "--jsonl", "-o", tmp_path / "page")
    assert json.loads(result.stdout.splitlines()[-1])["class"] == "5"
    assert "a gateway would refuse it" in result.stderr and acceptance(poor) in result.stderr
    assert "a gateway would refuse it" in (tmp_path / "page.html").read_text("utf-8")
    add_line(config, "model", acceptance(poor))
    summary = train("replay", config, log).stdout
    assert DO_NOT_RELY in summary and "would refuse" not in summary
