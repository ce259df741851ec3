"""Signed models, from the laptop's commands through a real mosquitto, or a console, to a running daemon."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace
from paho.mqtt.publish import multiple

from edge import load_model
from edge.client import ask
from edge.control import Request
from edge.journal.reader import open_journal
from edge.surface.updates.checker import MAX_WAITING
from tests.broker import Broker, eventually, peak_mb
from tests.cards import with_card
from tests.edge.console.screens import Screen
from tests.edge.surface.mqtt.test_mqtt_311 import Proxy
from tests.support import CHANNELS, PATIENCE_S, feed, program, run, saved, train, write_config
from trainer.pipeline.signing import make_key, prepare_release

TOPIC = "firedamp-updates/face-1/model"
UPDATES = '[updates]\ntrust = ["mine.pub"]\n'


def short(path):
    return load_model(path).checksum[:16]


def said(result):
    return " ".join((result.stdout + result.stderr).split())


class Gateway:
    """A gateway's folder, with a key, a live model and a newer one, and the daemon once it is started."""

    def __init__(self, folder, gas_model, start_daemon):
        self.folder = folder
        self.key = make_key(str(folder / "mine"))[0]
        self.old = gas_model
        self.live = Path(shutil.copy(gas_model, folder / "live.lssvm"))
        self.new = with_card(gas_model, folder / "new.lssvm", origin={"table": "newer.csv"})
        self._start_daemon = start_daemon

    def configure(self, url=None, updates=UPDATES, top=""):
        mqtt = f'[mqtt]\nurl = "{url}"\n' if url else ""
        top += '\nname = "face-1"\nlimits = "cn"\nplace = "face"'
        self.config = write_config(self.folder, top, "live.lssvm", "stale_s = 600", CHANNELS + mqtt + updates)
        return self

    def start(self, *options, **keywords):
        self.daemon = self._start_daemon(self.config, *options, **keywords)
        self.daemon.until(lambda _: True)
        return self

    def console(self, *words):
        return run("edge-console", "--config", self.config, *words)

    def look(self):
        return ask(self.folder / "state", Request())

    def until_listening(self):
        eventually(lambda: self.look().links[-1].state.startswith("listening"))
        return self

    def until_serial(self, serial):
        eventually(lambda: (update := self.look().facts.update) and update.serial == serial)
        return self.look().facts

    def refusals(self):
        with open_journal(self.folder / "state" / "journal.db") as journal:
            return [event.text for event in journal.events() if event.kind == "refused"]

    def message(self, serial, model=None, key=None, to=("face-1",), stage="live"):
        return prepare_release(model or self.new, key or self.key, stage, serial).signed_for(to)

    def file(self, serial, **terms):
        path = self.folder / f"{serial}.signed"
        path.write_bytes(self.message(serial, **terms))
        return path

    def is_untouched(self):
        return self.live.read_bytes() == self.old.read_bytes()


@pytest.fixture
def gateway(tmp_path, gas_model, start_daemon):
    return Gateway(tmp_path, gas_model, start_daemon)


@pytest.fixture
def broker(tmp_path, stack):
    acl = saved(tmp_path, "topic read #\ntopic write firedamp-updates/face-1/model\n", "acl")
    broker = Broker(tmp_path, f"allow_anonymous true\nacl_file {acl}").start()
    stack.callback(broker.stop)
    return broker


def test_a_model_is_published_to_shadow_then_live_and_a_rollback_lasts(gateway, broker):
    gateway.configure(broker.url).start("--simulate").until_listening()
    publish = ["publish", gateway.new, broker.url, "--key", gateway.key, "--to"]
    result = run("edge-train", *publish, "face-1,face-2")
    assert result.returncode == 0 and "TAKEN face-1" in said(result) and "UNKNOWN face-2" in said(result)
    facts = gateway.look().facts
    assert (facts.model, facts.candidate) == (
        short(gateway.old),
        short(gateway.new),
    ) and gateway.is_untouched()

    assert "TAKEN face-1" in said(train(*publish, "face-1", "--stage", "live"))
    facts = gateway.look().facts
    assert (facts.model, facts.candidate, facts.update.stage) == (short(gateway.new), None, "live")
    maps = Path(f"/proc/{gateway.daemon.process.pid}/maps").read_text()
    assert "_sodium" not in maps and "_cffi" not in maps

    assert gateway.console("rollback").returncode == 0
    gateway.daemon.kill()
    assert gateway.start("--simulate").until_listening().look().facts.update == facts.update
    assert "REFUSED face-1 its serial is not above" in said(train(*publish, "face-1", "--serial", 5))
    assert gateway.is_untouched()
    assert [event["by"] for event in gateway.daemon.events("refused")] == ["the broker"]


def test_a_gateway_that_was_away_gets_what_was_not_withdrawn(gateway, broker):
    to = [broker.url, "--to", "face-1"]
    broker.retain("firedamp/face-1/state", b'{"state": "offline"}')
    publish = ["publish", gateway.new, *to, "--key", gateway.key]
    assert "AWAY face-1" in said(train(*publish, "--stage", "live", "--serial", 9))
    assert train("withdraw", *to).exit_code == 0
    gateway.configure(broker.url).start().until_listening()
    broker.retain(TOPIC, b"junk")
    eventually(gateway.refusals)
    assert gateway.is_untouched()
    gateway.daemon.kill()
    train(*publish, "--stage", "live", "--serial", 3, "--wait", 0)
    assert gateway.start().until_serial(3).model == short(gateway.new)


def test_each_bad_message_is_refused_and_journalled(gateway, broker, cable, tmp_path):
    gateway.configure(broker.url).start().until_listening()
    broker.retain(TOPIC, gateway.message(10, stage="shadow"))
    gateway.until_serial(10)
    good = gateway.message(11)
    poor = with_card(gateway.old, tmp_path / "poor.lssvm", distrust="no_better_than_guessing")
    first, *others = load_model(gateway.old).card.inputs
    unbound = with_card(gateway.old, tmp_path / "unbound.lssvm", inputs=(replace(first, name="so2"), *others))
    bad = {
        "is not trusted": gateway.message(11, key=make_key(str(tmp_path / "other"))[0]),
        "was altered": good[:500] + bytes([good[500] ^ 1]) + good[501:],
        "cut short": good[:-1],
        "add --serial 11": gateway.message(10),
        "another gateway": gateway.message(11, to=("face-2",)),
        "names no gateway": gateway.message(11, to=(), stage="shadow"),
        "not signed": gateway.new.read_bytes(),
        "so2": gateway.message(11, unbound),
        "Do not rely on it": gateway.message(11, poor),
    }
    for message in bad.values():
        broker.retain(TOPIC, message)
    eventually(lambda: len(gateway.refusals()) == len(bad))
    assert all(why in text for why, text in zip(bad, gateway.refusals(), strict=True)), gateway.refusals()
    assert gateway.is_untouched() and feed(gateway.daemon, cable, "ok")

    broker.stop()
    broker.start()  # it gives the poor model again, which is no news
    gateway.until_listening()
    eventually(lambda: gateway.look().links[0].state.startswith("connected"))
    facts = gateway.look().facts
    listed = said(run("edge-console", "fleet", broker.url))
    assert f"model {facts.model}, candidate {facts.candidate}, config {facts.config}" in listed
    assert "update 11 was refused" in listed and len(gateway.refusals()) == len(bad)

    text = gateway.config.read_text("utf-8")
    gateway.config.write_text(text.replace("[model]", f'[model]\naccept_poor = ["{short(poor)}"]'), "utf-8")
    gateway.daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: gateway.look().facts.model == short(poor))


@pytest.mark.parametrize("is_old_broker", [False, True])
def test_an_oversized_message_is_refused_unread(gateway, broker, stack, is_old_broker):
    proxy = Proxy(broker.port)
    stack.callback(proxy.close)
    url = proxy.url if is_old_broker else broker.url
    gateway.configure(url).start().until_listening()
    before_mb = peak_mb(gateway.daemon.process.pid)
    broker.retain(TOPIC, bytes(100_000_000))
    eventually(gateway.refusals)
    result = train("publish", gateway.new, url, "--key", gateway.key, "--to", "face-1")
    assert "TAKEN face-1" in said(result) and ("3.1.1" in said(result)) == is_old_broker
    (refusal,) = gateway.refusals()
    assert "too large" in refusal and peak_mb(gateway.daemon.process.pid) < before_mb + 5


def test_a_flood_gets_few_checks_and_hides_no_update(gateway, broker):
    gateway.configure(broker.url).start().until_listening()
    junk = [(TOPIC, b"junk %d" % number, 0, False) for number in range(1000)]
    multiple([*junk[:500], (TOPIC, gateway.message(4), 0, True), *junk[500:]], "127.0.0.1", broker.port)
    eventually(lambda: gateway.look().facts.model == short(gateway.new))
    refusals = gateway.refusals()
    assert len(refusals) < MAX_WAITING and any("faster than" in text for text in refusals)


def test_publish_fails_when_the_broker_refuses(gateway, broker):
    url = f"mqtt://127.0.0.1:{broker.guarded_port}"
    result = train("publish", gateway.new, url, "--key", gateway.key, "--to", "face-1", "--to", "face-2")
    assert result.exit_code == 1 and "refuses firedamp-updates/face-2/model" in result.output
    assert "done for the 1 named before" in result.output


def test_a_console_takes_only_signed_files(gateway):
    gateway.configure().start()
    assert "give new.lssvm.signed" in said(gateway.console("model", "install", gateway.new))
    assert "not signed" in said(gateway.console("model", "shadow", gateway.new))
    assert "any gateway" in train("sign", gateway.new, "--key", gateway.key, "--serial", 2).output
    assert gateway.console("model", "install", f"{gateway.new}.signed").returncode == 0
    assert gateway.console("model", "shadow", gateway.file(3)).returncode == 0
    assert gateway.is_untouched() and gateway.look().facts.candidate == short(gateway.new)
    assert "not above the last" in said(gateway.console("model", "install", gateway.file(3)))
    assert gateway.console("model", "promote").returncode == 0 and not gateway.is_untouched()
    assert gateway.console("model", "install", gateway.file(4, model=gateway.old)).returncode == 0
    assert gateway.is_untouched() and len(gateway.refusals()) == 3
    gateway.configure(top="latency_budget_ms = 1e-6")
    assert "budget" in said(gateway.console("model", "install", gateway.file(5)))
    gateway.configure(updates="")  # an edit that is not in force opens nothing
    assert "reload first" in said(gateway.console("model", "install", gateway.new))
    assert "no [updates]" in said(gateway.console("model", "install", gateway.file(5)))
    assert gateway.is_untouched()


def test_a_signed_file_arrives_by_xmodem(gateway, stack):
    gateway.configure().start().daemon.console("pin", input="4711\n4711\n")
    screen = Screen(gateway.config)
    stack.callback(screen.cable.unplug)
    stack.callback(screen.process.kill)
    screen.log_in("4711")
    far = screen.cable.far
    for file, answer in ((gateway.new, "not signed"), (gateway.file(1), "The daemon is using it")):
        assert gateway.is_untouched()
        screen.type("model receive\r", until="cancels.\r\n")
        subprocess.run([program("sx"), "-q", file], stdin=far, stdout=far, timeout=PATIENCE_S, check=True)
        assert answer in screen.type("")
    assert gateway.live.read_bytes() == gateway.new.read_bytes()


@pytest.mark.parametrize("missing", ["mine.pub", "PyNaCl"])
def test_a_missing_key_or_library_stops_only_updates(gateway, cable, tmp_path, monkeypatch, missing):
    signed = gateway.file(1)
    if missing == "PyNaCl":
        saved(tmp_path, "import sys; sys.modules['nacl'] = None", "sitecustomize.py")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    else:
        (tmp_path / missing).unlink()
    feed(gateway.configure().start().daemon, cable, "ok")
    eventually(lambda: missing in gateway.look().links[0].trouble)
    assert missing in said(run("edge-daemon", "check", gateway.config))
    assert missing in said(gateway.console("model", "install", signed)) and gateway.is_untouched()


def test_keygen_and_sign_replace_nothing_of_the_users(gateway, tmp_path):
    key = tmp_path / "keys" / "pit.key"
    assert train("keygen", key.with_suffix("")).exit_code == 0
    secret = key.read_bytes()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    sign = ["sign", gateway.new, "--key", key]
    for words, why in (
        (["keygen", key.with_suffix("")], "never replaced"),
        ([*sign, "-o", key], "not a signed model"),
        ([*sign, "--stage", "live"], "add --to"),
        ([*sign, "--to", ""], "a name is empty"),
        ([*sign, "--serial", 0], "--serial must be"),
        (["sign", gateway.new, "--key", key.with_suffix(".pub")], "it is a public key"),
        (["sign", gateway.file(1), "--key", key], "signed already"),
        (["sign", key.with_suffix(".pub"), "--key", key], "not a Firedamp model"),
        (["publish", gateway.new, "mqtt://127.0.0.1", "--key", key, "--to", "+"], "cannot go in a topic"),
    ):
        result = train(*words)
        assert result.exit_code and why in result.output, words
    assert key.read_bytes() == secret
