"""From release 0.1.0 to the commit on trial and back, by the steps of CHANGELOG.md.

The tests are one story on one machine, so they run in this order.
"""

import csv
import json
import threading

import pytest

from trials.product import Product
from trials.vm.gateway import CONFIG, DROP_IN, MODEL, PRINT_VERDICTS, STATE, WITH_TRIP, frame, log_in, set_pin
from trials.vm.machine import Machine
from trials.waiting import wait_for

RELEASED = "94b0660"
NEXT_CONFIG = "/etc/firedamp/next.toml"
UPGRADE = f"firedamp-0.2.0/systemd/install.sh --config {NEXT_CONFIG}"

# 0.1.0 takes a limit that is looser than the preset's, and refuses the `waiver` that such a limit needs today.
LOOSE_LIMIT = 'limits = { alarm = ">= 30" }'
OLD_CONFIG = WITH_TRIP.replace("[0, 2000] }", f"[0, 2000], {LOOSE_LIMIT} }}")
NEW_CONFIG = OLD_CONFIG.replace(LOOSE_LIMIT, f'{LOOSE_LIMIT}, waiver = "ventilation plan 7"')

# What the simulated methane sensor sends, by the true %vol. Its zero is 0.1, and it needs a gain of 1.25.
RAW_METHANE = {0: 0.1, 0.25: 0.3, 1.6: 1.38, 2.0: 1.7}


class Gateway:
    """The machine, a simulated node that sends a frame each second, and what 0.1.0 had before the upgrade."""

    def __init__(self, machine, changelog):
        self.machine = machine
        self.changelog = changelog
        self.air = {"ch4": RAW_METHANE[0.25]}
        self.stopped = threading.Event()
        self.checksum = ""
        self.events = []
        self.readings = []
        self.relay_changes = []

    def send_frames(self):
        while not self.stopped.wait(1):
            self.machine.send(frame(**self.air))

    def set_air(self, **raw):
        """Change what the node sends, and return the first verdict that shows a new reading."""
        (name,) = raw
        before = self.verdict()["channels"][name]["value"]
        self.air = self.air | raw
        return self.machine.verdicts.until(lambda verdict: verdict["channels"][name]["value"] != before)

    def verdict(self):
        """Return the next verdict that a frame of the node has reached."""
        return self.machine.verdicts.until(lambda verdict: verdict["channels"]["o2"]["quality"] == "good")

    def follow(self, *commands):
        """Run commands that the changelog gives word for word, and return what the last one printed."""
        for command in commands:
            assert command in self.changelog, f"the changelog lacks: {command}"
            text = self.machine.run("cd /root; " + command.replace("aarch64", "x86_64"))
        return text

    def wait_for_console(self):
        """Press Enter until the prompt shows, since an install restarts the console."""
        wait_for(lambda: "firedamp> " in self.machine.type("", "\n"), "the console's prompt")

    def read_events(self):
        """Return the journal's events, with the keys that both versions have."""
        events = map(json.loads, self.machine.run("edge-console events --json").splitlines())
        return [{key: value for key, value in event.items() if key != "data"} for event in events]

    def read_readings(self):
        """Return the journal's rows without `# actions`, whose form has changed."""
        return [row[:-1] for row in csv.reader(self.machine.run("edge-console export readings").splitlines())]

    def assert_still_latched(self):
        """Wait for a verdict with no fault. Every verdict since the latch has the alarm, and no relay has moved."""
        self.machine.verdicts.until(lambda verdict: not verdict["fault"])
        assert all(verdict["channels"]["co"]["alarm"] for verdict in self.machine.verdicts.seen)
        assert self.machine.board.history == self.relay_changes and not self.machine.board.energised


@pytest.fixture(scope="module")
def gateway(product, bundle, debian_root, tmp_path_factory):
    """Running 0.1.0 with its own model, installed as its own manual says."""
    old = Product(tmp_path_factory.mktemp("released"), RELEASED)
    old_bundle = old.bundle("x86_64").rename(old.folder / "released.tar.gz")
    machine = Machine(
        debian_root("amd64"), tmp_path_factory.mktemp("vm"), [old_bundle, old.own_model(), bundle]
    )
    gateway = Gateway(machine, (product.clone / "CHANGELOG.md").read_text("utf-8"))
    node = threading.Thread(target=gateway.send_frames, daemon=True)
    try:
        machine.power_on()
        machine.run("cd /root; tar -xf released.tar.gz")
        print(machine.run("/root/firedamp-x86_64-py3.11/systemd/install.sh --console ttyS0"))
        machine.run(f"install -o firedamp -g firedamp /root/mine.lssvm {STATE}/")
        machine.write(CONFIG, OLD_CONFIG)
        machine.write(DROP_IN, PRINT_VERDICTS)
        machine.run(f"systemctl daemon-reload; edge-daemon check {CONFIG} && systemctl restart firedamp")
        set_pin(machine)
        node.start()
        yield gateway
    finally:
        gateway.stopped.set()
        machine.cut_power()


def test_the_release_is_calibrated_and_latches_an_alarm(gateway):
    machine = gateway.machine
    assert machine.run("edge-daemon --version").endswith("0.1.0")
    gateway.verdict()
    gateway.wait_for_console()
    log_in(machine)
    machine.type("calibrate ch4 2.0", "Apply zero gas")
    for gas, answer in {0: "Apply 2 %vol", 2.0: "zero 0.1, gain 1.25", 0.25: "monitored again"}.items():
        gateway.set_air(ch4=RAW_METHANE[gas])
        machine.type("", answer)
    machine.type("logout", "firedamp> ")
    wait_for(lambda: machine.board.energised, "the trip to be energised")

    gateway.set_air(co=2000)
    gateway.set_air(co=1.8)
    wait_for(lambda: "latched" in machine.run("edge-console why"), "the alarm to latch")
    wait_for(lambda: "over_range" in machine.run("edge-console export readings"), "it to be stored")
    gateway.checksum = machine.run(f"tail --bytes 32 {MODEL} | od -An -tx1 | tr -d ' \n'")[:16]
    assert gateway.checksum in machine.run("edge-console model")
    gateway.relay_changes = list(machine.board.history)
    machine.verdicts.seen.clear()
    gateway.assert_still_latched()


def test_a_refused_config_leaves_the_release_running(gateway):
    machine = gateway.machine
    pid = machine.unit_property("MainPID")
    gateway.follow(
        "mkdir firedamp-0.2.0",
        "tar -xf firedamp-aarch64-py3.11.tar.gz -C firedamp-0.2.0 --strip-components 1",
    )
    status, text = machine.attempt("/root/firedamp-0.2.0/systemd/install.sh")
    print(text)
    assert status != 0 and "waiver" in text and f"--config {NEXT_CONFIG}" in text, text
    assert machine.unit_property("MainPID") == pid
    gateway.assert_still_latched()


def test_the_check_shows_the_new_limits_and_changes_nothing(gateway):
    machine = gateway.machine
    pid = machine.unit_property("MainPID")
    gateway.follow(f"cp -p {CONFIG} /etc/firedamp/gateway-0.1.0.toml", f"cp -p {CONFIG} {NEXT_CONFIG}")
    machine.write(NEXT_CONFIG, NEW_CONFIG)
    text = gateway.follow(f"{UPGRADE} --check")
    print(text)
    assert "ventilation plan 7" in text
    assert machine.unit_property("MainPID") == pid
    assert machine.run(f"cat {CONFIG}") == OLD_CONFIG.strip()


def test_a_failed_start_brings_back_the_release_and_its_config(gateway):
    machine = gateway.machine
    machine.run("cp -a /root/firedamp-0.2.0 /root/bad")
    machine.run("echo -e '[Service]\nExecStartPre=/bin/false' >> /root/bad/systemd/firedamp.service")
    status, text = machine.attempt(f"/root/bad/systemd/install.sh --config {NEXT_CONFIG}")
    assert status != 0 and "did not start" in text, text
    assert machine.run("edge-daemon --version").endswith("0.1.0")
    assert machine.run(f"cat {CONFIG}") == OLD_CONFIG.strip()
    gateway.assert_still_latched()


def test_the_upgrade_keeps_the_alarm_and_the_power_off(gateway):
    gateway.events = gateway.read_events()
    gateway.readings = gateway.read_readings()
    text = gateway.follow(UPGRADE)
    print(text)
    assert "version 0.2.0" in text
    gateway.assert_still_latched()
    print(gateway.follow("edge-console why"))


def test_the_model_and_the_calibration_are_kept(gateway):
    assert gateway.checksum in gateway.machine.run("edge-console model")
    verdict = gateway.verdict()
    assert (verdict["class"], verdict["model_status"]) == ("1", "ok")
    assert verdict["channels"]["ch4"]["value"] == pytest.approx(0.25)


def test_the_journal_is_kept(gateway):
    assert {"calibration", "alarm", "model"} <= {event["kind"] for event in gateway.events}
    assert gateway.read_events()[: len(gateway.events)] == gateway.events
    assert gateway.read_readings()[: len(gateway.readings)] == gateway.readings
    print(f"\n{len(gateway.events)} events and {len(gateway.readings) - 1} rows of readings were kept")
    findings = gateway.follow("edge-console doctor")
    print(findings)
    assert "chain whole" in findings


def test_only_reset_with_the_old_pin_brings_the_power_back(gateway):
    machine = gateway.machine
    gateway.wait_for_console()
    machine.type("reset", "needs the PIN")
    log_in(machine)
    machine.type("ack", "Ended")
    assert gateway.verdict()["state"] == "warning"
    assert machine.board.history == gateway.relay_changes
    machine.type("reset", "Unlocked")
    wait_for(lambda: machine.board.energised, "the trip to be energised")


def test_the_corrected_reading_cuts_the_power(gateway):
    """The raw reading is below the cut-off of 1.5 %."""
    verdict = gateway.set_air(ch4=RAW_METHANE[1.6])
    assert verdict["channels"]["ch4"]["value"] == pytest.approx(1.6)
    wait_for(lambda: not gateway.machine.board.energised, "the cut")
    gateway.set_air(ch4=RAW_METHANE[0.25])
    wait_for(lambda: gateway.machine.board.energised, "the power to return")


def test_the_way_back(gateway):
    machine = gateway.machine
    old = "firedamp-aarch64-py3.11"
    text = gateway.follow(
        f"cp -p /etc/firedamp/gateway-0.1.0.toml {CONFIG}",
        f'{old}/systemd/install.sh --extras "$(cat {old}/wheels/extras)"',
    )
    print(text)
    assert "version 0.1.0" in text
    assert gateway.verdict()["fault"] and not machine.board.energised
    gateway.follow(
        "mkdir state-0.2.0",
        "systemctl stop firedamp",
        f"mv {STATE}/{{journal.db*,alarms.json,pin.json}} state-0.2.0",
        "rm -rf /run/firedamp",
        "systemctl start firedamp",
    )
    set_pin(machine)
    verdict = machine.verdicts.until(lambda verdict: verdict["state"] == "ok")
    assert verdict["class"] == "1" and verdict["channels"]["ch4"]["value"] == pytest.approx(0.25)
    wait_for(lambda: machine.board.energised, "the trip to be energised")
    gateway.wait_for_console()
    log_in(machine)
    print(gateway.follow("edge-console doctor"))
