"""The MQTT link, with the real daemon and a real mosquitto."""

import json
import shutil
import ssl
import subprocess

import pytest

from edge.config.loaded import load_config
from edge.errors import UserError
from edge.model.card import Confidence
from edge.monitor.inputs import Plan
from edge.monitor.monitor import Monitor
from edge.surface.mqtt import sender
from tests.broker import DeafBroker, add_events, eventually, mqtt_config, stop_fully
from tests.cards import with_card
from tests.support import CHANNELS, SAFE, feed, installed, program, run, write_config

PASSWORD = "canary-in-a-cage"


def test_state_events_and_readings_arrive_and_a_stop_says_offline(tmp_path, cable, start_daemon, surface):
    broker, heard = surface()
    daemon = start_daemon(mqtt_config(tmp_path, broker.url))
    verdict = feed(daemon, cable, "alarm", ch4=2)
    eventually(lambda: heard.state() == "alarm" and any(r["state"] == "alarm" for r in heard.on("readings")))
    assert heard.on("state")[-1].keys() >= {*verdict, "gateway", "run"}
    assert heard.on("readings")[-1]["channels"]["ch4"]["value"] == 2
    assert f"connected to {broker.url}" in daemon.console("status").stdout
    daemon.process.terminate()
    assert daemon.process.wait() == 0
    eventually(lambda: heard.state() == "offline")
    assert heard.on("state")[-1]["last_state"] == "alarm"
    written = daemon.events()
    assert [{key: event[key] for key in written[0]} for event in heard.events()] == written
    saved = json.loads((tmp_path / "state/mqtt-position.json").read_text())
    assert (saved["version"], saved["position"]["seq"]) == (1, written[-1]["seq"])


def test_why_and_the_state_have_the_confidence_without_jsonl(tmp_path, gas_model, cable, stack, surface):
    model = with_card(gas_model, tmp_path / "mine.lssvm", confidence=Confidence(1e-6, (0.0,) * 5))
    parts = {"top": 'name = "face-1"\nlimits = "none"', "model": model, "device": "stale_s = 600"}
    config = write_config(tmp_path, **parts)
    daemon = stack.enter_context(subprocess.Popen([installed("edge-daemon"), "run", config]))
    stack.callback(daemon.kill)
    eventually(
        lambda: "is 20.0%" in run("edge-console", "--config", config, "why").stdout, lambda: cable.send(SAFE)
    )

    broker, heard = surface()
    write_config(tmp_path, rest=f'{CHANNELS}[mqtt]\nurl = "{broker.url}"', **parts)
    assert run("edge-console", "--config", config, "reload").returncode == 0
    eventually(lambda: heard.state() == "ok")
    assert heard.on("state")[-1]["confidence"] == 0.2


def test_after_a_kill_and_an_outage_the_state_goes_first(tmp_path, cable, start_daemon, surface):
    broker, heard = surface()
    daemon = start_daemon(mqtt_config(tmp_path, broker.url))
    eventually(lambda: heard.state() == "ok", lambda: cable.send(SAFE))
    daemon.kill()
    eventually(lambda: heard.state() == "offline")
    broker.stop()
    add_events(tmp_path / "state", 500)
    daemon = start_daemon(daemon.config)
    feed(daemon, cable, "alarm", ch4=2)
    before = len(heard.heard)
    broker.start()
    last = daemon.events()[-1]["seq"]
    eventually(lambda: len(heard.events()) >= last)
    assert [event["seq"] for event in heard.events()][:last] == list(range(1, last + 1))
    topic, payload, *_ = next(each for each in heard.heard[before:] if each[1].get("state") != "offline")
    assert (topic, payload["state"]) == ("firedamp/face-1/state", "alarm")


def test_a_hung_monitor_is_offline_until_it_decides_again(surface, start_link, monkeypatch):
    monkeypatch.setattr(sender, "HUNG_AFTER_S", 1.5)
    broker, heard = surface()
    link = start_link(broker.url)
    eventually(lambda: heard.state() == "offline")
    assert "stopped deciding" in heard.on("state")[-1]["reasons"][0]
    assert len(heard.on("readings")) <= 1
    eventually(lambda: heard.state() != "offline", lambda: link.offer(Monitor(Plan([])).step(0)))


@pytest.mark.parametrize("change", ["none", "replaced", "restored", "trimmed", "position damaged"])
def test_the_position_follows_the_journal(tmp_path, surface, start_link, change):
    broker, heard = surface()
    state = tmp_path / "state"
    add_events(state, 2)
    shutil.copy(state / "journal.db", tmp_path / "backup")
    add_events(state, 3)
    link = start_link(broker.url)
    eventually(lambda: len(heard.events()) == 5 and not link.report().backlog)
    stop_fully(link)
    if change in ("replaced", "restored"):
        for file in state.glob("journal.db*"):
            file.unlink()
    if change == "restored":
        shutil.copy(tmp_path / "backup", state / "journal.db")
    if change == "position damaged":
        (state / "mqtt-position.json").write_bytes(b"\xff{")
    if change == "trimmed":
        add_events(state, 2000, cap_bytes=80_000)
    else:
        add_events(state, 6)
    last = {"replaced": 6, "restored": 8, "trimmed": 2005}.get(change, 11)
    link = start_link(broker.url)
    eventually(lambda: heard.on("events")[-1]["seq"] == last)
    sent = [event["seq"] for event in heard.on("events")[5:]]
    assert sent == list(range(sent[0], last + 1))
    if change == "trimmed":
        assert f"dropped {sent[0] - 6} unsent events" in link.report().state
    else:
        assert sent[0] == (6 if change == "none" else 1)


def test_a_simulation_has_its_own_topics_and_position(tmp_path, start_daemon, surface):
    broker, heard = surface()
    daemon = start_daemon(mqtt_config(tmp_path, broker.url), "--simulate")
    eventually(lambda: heard.on("events", "firedamp-simulated/face-1"))
    daemon.process.terminate()
    daemon.process.wait()
    assert all(
        topic.startswith("firedamp-simulated/") and payload["simulated"] for topic, payload, *_ in heard.heard
    )
    assert [path.name for path in tmp_path.glob("state/mqtt*")] == ["mqtt-position-simulated.json"]


def test_a_broker_that_never_reads_is_sent_little_and_dropped(tmp_path, start_link, stack):
    broker = DeafBroker()
    stack.callback(broker.close)
    add_events(tmp_path / "state", 1000)
    link = start_link(broker.url, timeout_s=1)
    eventually(lambda: len(broker.clients) > 1, lambda: link.offer(Monitor(Plan([])).step(0)))
    assert len(broker.clients[0].recv(1 << 20)) < 5000
    eventually(lambda: link.report().backlog == 1000)


def test_a_broker_without_mqtt_5_is_tried_again_with_3_1_1(start_link, stack):
    broker = DeafBroker(greeting=b"\x20\x02\x00\x01")  # CONNACK: unacceptable protocol version
    stack.callback(broker.close)
    start_link(broker.url)
    eventually(lambda: len(broker.clients) > 1)
    assert b"MQTT\x04" in broker.clients[1].recv(100)


def test_events_that_the_broker_refuses_stay_in_the_backlog(tmp_path, surface, start_link):
    (tmp_path / "acl").write_text("topic write firedamp/+/state\ntopic write firedamp/+/readings\n")
    broker, _ = surface(f"allow_anonymous true\nacl_file {tmp_path}/acl")
    add_events(tmp_path / "state", 3)
    link = start_link(f"mqtt://127.0.0.1:{broker.guarded_port}")
    eventually(lambda: "refuses firedamp/face-1/events" in link.report().trouble)
    eventually(lambda: link.report().state.startswith("connected"))
    assert link.report().backlog == 3


def test_a_ca_made_as_mosquittos_manual_says_is_trusted_and_no_other(
    tmp_path, surface, start_link, monkeypatch
):
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -new -x509 -days 1 -extensions v3_ca {key} -subj /CN=pit -keyout ca.key -out ca.crt",
        f"req -new -x509 -days 1 -extensions v3_ca {key} -subj /CN=pit -keyout other.key -out other.crt",
        f"req -new {key} -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 1",
    ):
        subprocess.run([program("openssl"), *command.split()], cwd=tmp_path, check=True)

    def as_from_python_3_13(default=ssl.create_default_context, **options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_from_python_3_13)
    broker, heard = surface(
        f"certfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key\nallow_anonymous true"
    )
    for host, ca_file in (("localhost", "other.crt"), ("localhost", None), ("127.0.0.1", "ca.crt")):
        link = start_link(f"mqtts://{host}:{broker.guarded_port}", ca_file=ca_file)
        assert "not trusted" in eventually(lambda link=link: link.report().trouble)
    assert not heard.heard
    link = start_link(f"mqtts://localhost:{broker.guarded_port}", ca_file="ca.crt")
    eventually(lambda: heard.state() or link.report().trouble)
    assert not link.report().trouble


def test_tls_with_a_client_certificate_and_a_password(tmp_path, start_daemon, surface, start_link):
    for name in ("broker", "client"):
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1"
        )
        files = f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run([program("openssl"), *request.split(), *files.split()], cwd=tmp_path, check=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "pit", PASSWORD], check=True)
    (tmp_path / "secret").write_text(f"{PASSWORD}\r\n")
    (tmp_path / "wrong").write_text("wrong")
    broker, heard = surface(
        f"cafile {tmp_path}/client.pem\ncertfile {tmp_path}/broker.pem\nkeyfile {tmp_path}/broker.key\n"
        f"require_certificate true\npassword_file {tmp_path}/users"
    )
    url = f"mqtts://127.0.0.1:{broker.guarded_port}"
    keys = {"ca_file": "broker.pem", "cert_file": "client.pem", "key_file": "client.key", "username": "pit"}
    for wrong, trouble in (
        ({"ca_file": "client.pem"}, "not trusted"),
        ({"url": url.replace("127.0.0.1", "localhost")}, "not trusted"),
        ({"cert_file": None, "key_file": None}, "cert"),
        ({"password_file": "wrong"}, "refused the connection"),
        ({"password_file": "absent"}, "password_file cannot be read"),
    ):
        link = start_link(**{"url": url, "password_file": "secret"} | keys | wrong)
        eventually(lambda link=link, trouble=trouble: trouble in link.report().trouble)
        stop_fully(link)
    assert not heard.heard

    text = "".join(f'{key} = "{value}"\n' for key, value in keys.items()) + 'password_credential = "secret"'
    daemon = start_daemon(mqtt_config(tmp_path, url, text), env={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    daemon.until("fault")
    eventually(heard.events)
    options = [f"--{key.replace('_', '-')}={value}" for key, value in keys.items()]
    listed = run("edge-console", "fleet", url, *options, "--password-file", "secret", cwd=tmp_path).stdout
    assert listed.split()[:2] == ["FAULT", "face-1"]
    shown = [daemon.console(*command.split()).stdout for command in ("status", "events --json")]
    assert PASSWORD not in str([shown, daemon.log.read_text(), heard.heard])


@pytest.mark.parametrize(
    ("url", "keys", "name", "cure"),
    [
        ("mqtt://127.0.0.1", "", "", "needs a name"),
        ("mqtt://127.0.0.1", "", 'name = "face/#"', "name"),
        (f"mqtt://pit:{PASSWORD}@127.0.0.1", "", 'name = "a"', "password_file"),
        (f"mqtt://127.0.0.1/?password={PASSWORD}", "", 'name = "a"', "write the url"),
        ("mqtt://127.0.0.1:99999", "", 'name = "a"', "write the url"),
        ("mqtt://127.0.0.1", f'password = "{PASSWORD}"', 'name = "a"', "unknown key"),
        ("mqtt://127.0.0.1", 'ca_file = "ca.pem"', 'name = "a"', "mqtts://"),
        ("mqtt://broker.invalid", 'username = "u"\npassword_file = "p"', 'name = "a"', "unencrypted"),
    ],
)
def test_mistakes_are_refused_on_loading_without_the_password(tmp_path, url, keys, name, cure):
    with pytest.raises(UserError) as refusal:
        load_config(mqtt_config(tmp_path, url, keys, name), simulate=False)
    assert cure in str(refusal.value)
    assert PASSWORD not in str(refusal.value)


def test_without_paho_the_daemon_goes_on(tmp_path, cable, start_daemon, at_start_up, surface):
    at_start_up("import sys; sys.modules['paho'] = None")
    broker, _ = surface()
    daemon = start_daemon(mqtt_config(tmp_path, broker.url))
    feed(daemon, cable, "alarm", ch4=2)
    for result in (
        daemon.console("status"),
        run("edge-daemon", "check", daemon.config),
        daemon.console("fleet", broker.url),
    ):
        assert "'.[mqtt]'" in result.stdout
