"""Signed updates, inside the sandboxes of the shipped units."""

from base64 import b64encode

from tests.support import run
from trials.vm.gateway import MODEL, WITH_MODEL, frame, log_in, set_pin, start_afresh
from trials.waiting import wait_for

WITH_UPDATES = f"""
name = "face-1"
{WITH_MODEL}
[mqtt]
url = "mqtt://127.0.0.1:1883"

[updates]
trust = ["mine.pub"]
"""


def copy(machine, source, target):
    machine.run(f"echo {b64encode(source.read_bytes()).decode()} | base64 --decode > {target}")


def test_signed_models_from_the_broker_and_from_a_file(machine, product, broker, tmp_path):
    def carry(kernel, key, *options):
        signed = tmp_path / "model.signed"
        signing = ["--key", tmp_path / f"{key}.key", "--to", "face-1", "-o", signed, *options]
        assert run("edge-train", "sign", product.models[kernel], *signing).returncode == 0
        copy(machine, signed, "/srv/model.signed")

    def publish(answer):
        machine.run(
            "mosquitto_pub -h 127.0.0.1 -r -q 1 -t firedamp-updates/face-1/model -f /srv/model.signed"
        )
        wait_for(lambda: answer in " ".join(machine.run("edge-console status").split()), answer)

    for key in ("mine", "other"):
        assert run("edge-train", "keygen", tmp_path / key).returncode == 0
    copy(machine, tmp_path / "mine.pub", "/etc/firedamp/mine.pub")
    start_afresh(machine, WITH_UPDATES)
    machine.send(frame())
    pid = machine.unit_property("MainPID")

    carry("linear", "other")
    publish("is not trusted here")
    carry("linear", "mine")
    publish("in shadow")
    machine.run(f"cmp /root/rbf.lssvm {MODEL}")

    set_pin(machine)
    log_in(machine)
    machine.type("model promote", "The daemon is using it")
    machine.type("logout", "firedamp> ")
    machine.run(f"cmp /root/linear.lssvm {MODEL}")

    carry("poly", "mine", "--stage", "live")
    assert "The daemon is using it" in machine.run("edge-console model install /srv/model.signed")
    machine.run(f"cmp /root/poly.lssvm {MODEL}")
    assert machine.unit_property("MainPID") == pid
