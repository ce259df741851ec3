import shutil
import subprocess

import pytest

from edge import load_model
from tests.support import (
    GAS_OPTIONS,
    GAS_TABLE,
    PATIENCE_S,
    export,
    feed,
    program,
    run,
    train,
    write_config,
)


@pytest.fixture
def daemon(tmp_path, gas_model, cable, start_daemon):
    shutil.copy(gas_model, tmp_path)
    # Nothing feeds it while a test types, which on a slow machine takes longer than the usual stale_s.
    daemon = start_daemon(write_config(tmp_path, model="mine.lssvm", device="stale_s = 600"))
    feed(daemon, cable, "ok")
    return daemon


@pytest.fixture(scope="module")
def other_model(tmp_path_factory):
    return export(
        GAS_TABLE, tmp_path_factory.mktemp("other") / "m", *GAS_OPTIONS, "--gamma", 9, "--sigma2", 3
    )


@pytest.mark.parametrize("on_port", [True, False])
def test_the_prompt_suits_a_dumb_terminal_and_outlives_the_daemon(daemon, open_screen, on_port):
    screen = open_screen(daemon.config, on_port)
    words = ("sensx\x08ors", "MODEL", "help", "whyy", "events", "history ch4", "doctor", "why not")
    shown = "".join(screen.type(word + "\r\n") for word in words)
    for expected in (
        "°C",
        "gas_environment.csv",
        "did you mean 'why'",
        "start:",
        "####",
        "chain whole",
        "Type it as",
    ):
        assert expected in shown
    assert max(map(len, shown.splitlines())) < 80
    screen.type("watch\r\n", until="ch4=")
    screen.type("x")
    daemon.kill()
    assert "NOT being monitored" in screen.type("status\n") and "started" in screen.type("events\n")
    assert daemon.console("status").returncode == 1


def test_changes_from_the_port_need_the_pin(daemon, cable, open_screen):
    feed(daemon, cable, "alarm", ch4=2)
    screen = open_screen(daemon.config)
    assert "none is set" in screen.type("ack\r") and "none is set" in screen.type("login\r")
    assert daemon.console("pin", input="4711\n4711\n").returncode == 0
    for command in ("ack", "inhibit ch4", "reload", "rollback", "model receive", "pin"):
        assert "login first" in screen.type(command + "\r")
    assert "4711" not in screen.log_in("4711")
    assert "acknowledged" in screen.type("ack\r") and "co INHIBITED" in screen.type("inhibit co 5\r")
    assert "cannot name files" in screen.type("model install /etc/passwd\r")
    screen.type("quit\r")
    assert "login first" in screen.type("inhibit co off\r")
    assert "Wrong PIN" in screen.log_in("1234") and "wait" in screen.type("login\r")
    assert [(e["kind"], e["by"]) for e in daemon.events("ack", "inhibit")] == [
        ("ack", "serial console"),
        ("inhibit", "serial console"),
    ]


def test_a_model_arrives_by_xmodem_and_rolls_back(daemon, gas_model, other_model, open_screen):
    daemon.console("pin", input="4711\n4711\n")
    screen = open_screen(daemon.config)
    screen.log_in("4711")
    screen.type("model receive\r", until="cancels.\r\n")
    far = screen.cable.far
    subprocess.run([program("sx"), "-q", other_model], stdin=far, stdout=far, timeout=PATIENCE_S, check=True)
    assert "The daemon is using it" in screen.type("")
    assert "The daemon is using it" in screen.type("rollback\r")
    old, new = (load_model(path).checksum[:16] for path in (gas_model, other_model))
    assert [event["text"].split()[1].rstrip(",") for event in daemon.events("model")] == [old, new, old]
    assert not any("offline" in event["text"] for event in daemon.events("fault"))


def test_a_model_that_does_not_fit_changes_nothing(tmp_path, daemon, gas_model, other_model):
    (tmp_path / "cut.lssvm").write_bytes(other_model.read_bytes()[:-1])
    (tmp_path / "t.csv").write_text(GAS_TABLE.read_text("utf-8").replace("H2S", "SO2"), "utf-8")
    wrong_channels = export(tmp_path / "t.csv", tmp_path / "wrong", *GAS_OPTIONS)
    daemon.config.write_text("latency_budget_ms = 1e-6\n" + daemon.config.read_text("utf-8"), "utf-8")
    for file, reason in (
        (tmp_path / "cut.lssvm", "checksum"),
        (wrong_channels, "so2"),
        (other_model, "budget"),
    ):
        result = daemon.console("model", "install", file)
        assert result.returncode == 1 and reason in result.stdout
    assert (tmp_path / "mine.lssvm").read_bytes() == gas_model.read_bytes()


def test_exported_readings_replay_to_the_same_states(tmp_path, daemon, cable):
    feed(daemon, cable, "alarm", co=2000)
    feed(daemon, cable, lambda verdict: verdict["fault"], ch4="nan")
    text = daemon.console("export").stdout
    (tmp_path / "log.csv").write_text(text, "utf-8")
    replayed = [
        line.split()[2].rstrip(":,").lower()
        for line in train("replay", daemon.config, tmp_path / "log.csv", "--every-row").stdout.splitlines()
    ]
    assert replayed == [line.split(",")[1] for line in text.splitlines()[1:]] and set(replayed) == {
        "fault",
        "ok",
        "alarm",
    }
    assert "over_range" in daemon.console("export", "trends", "1h").stdout
    assert daemon.console("export", "events").stdout.startswith("seq,time,kind")


def test_doctor_names_each_cure(tmp_path):
    result = run("edge-console", "--config", write_config(tmp_path, model="gone.lssvm"), "doctor")
    text = " ".join(result.stdout.split())
    assert result.returncode == 1
    assert all(
        cure in text for cure in ("systemctl start", "Check the cable", "model install", "edge-console pin")
    )
