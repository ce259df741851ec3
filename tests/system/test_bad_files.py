"""The installed commands with bad files, under a cap on memory."""

import os
import signal
import socket
import subprocess
from functools import partial

import pytest

from tests.bad_files import NESTED, cap_memory, endless, holding, huge
from tests.broker import free_port
from tests.support import CHANNELS, feed, run, write_config

DOTTED_KEY = "a." * 20_000 + "a = 1\n"
STATE_FILES = ("alarms.json", "calibration.json", "mqtt-position.json", "pin.json", "journal.db")


@pytest.fixture(autouse=True)
def capped(monkeypatch):
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")  # or each thread reserves 64 MB that it never uses
    monkeypatch.setattr(subprocess, "Popen", partial(subprocess.Popen, preexec_fn=cap_memory))


def test_each_command_refuses_a_costly_config_in_one_line(tmp_path):
    config = write_config(tmp_path, top=DOTTED_KEY)
    for command in ("check", "release"):
        [line] = run("edge-daemon", command, config).stderr.splitlines()
        assert "gateway.toml: line 2: a dotted key has at most 8 parts" in line


def test_the_console_and_the_daemon_outlive_a_costly_config_and_request(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "ok")
    write_config(tmp_path, top=DOTTED_KEY)
    assert "at most 8 parts" in daemon.console("reload").stdout
    daemon.config.unlink()
    os.mkfifo(daemon.config)
    daemon.process.send_signal(signal.SIGHUP)
    daemon.until(lambda verdict: any("not a file" in event["text"] for event in verdict["events"]))
    with socket.socket(socket.AF_UNIX) as client, pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path / "state")  # a socket's path is short
        client.connect("console.sock")
        client.sendall(NESTED)
        assert client.recv(1) == b""
    assert feed(daemon, cable, "alarm", ch4=2)["sounding"]
    assert "Traceback" not in daemon.log.read_text()


@pytest.mark.parametrize(
    "make",
    [os.mkfifo, os.mkdir, endless, huge, holding(NESTED), holding(b'{"version":99}')],
    ids=["pipe", "folder", "endless", "huge", "nested", "future"],
)
def test_the_daemon_alarms_when_every_file_but_its_config_is_bad(tmp_path, cable, start_daemon, make):
    (tmp_path / "state").mkdir()
    for name in ("mine.lssvm", "ca.pem", *(f"state/{name}" for name in STATE_FILES)):
        make(tmp_path / name)
    mqtt = f'[mqtt]\nurl = "mqtts://127.0.0.1:{free_port()}"\nca_file = "ca.pem"'
    top = 'name = "face-1"\nlimits = "cn"'
    daemon = start_daemon(write_config(tmp_path, top, model="mine.lssvm", rest=CHANNELS + mqtt))
    reasons = []

    def names_the_journal(verdict):
        reasons[:] = verdict["reasons"]
        return verdict["alarm"] and "journal" in str(reasons)

    assert feed(daemon, cable, names_the_journal, ch4=2)["sounding"]
    for name in ("alarms.json", "calibration.json", "mine.lssvm"):
        assert name in str(reasons)
    assert "Traceback" not in daemon.log.read_text()
