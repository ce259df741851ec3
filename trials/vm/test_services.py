"""The units as they are shipped, under real systemd."""

import time

from trials.vm.gateway import (
    CONFIG,
    CONSOLE_UNIT,
    MODEL,
    STATE,
    WITH_MODEL,
    frame,
    log_in,
    set_pin,
    start_afresh,
)
from trials.waiting import wait_for

WITH_ADC = f"""
limits = "cn"
state_dir = "{STATE}"

[devices.adc]
driver = "ads1115"
bus = BUS
inputs.ch4 = {{ pin = 0, signal = [0.4, 2.0], span = [0, 4] }}

[channels]
ch4 = {{ device = "adc", unit = "%vol", range = [0, 4] }}
"""

FAILS_AT_ONCE = """
[Service]
RestartSec=0
ExecStartPre=/usr/bin/test ! -e /run/broken
ExecStopPost=
"""


def shown(machine, text, command="status", meanwhile=lambda: None):
    """Type the command on the serial console until its answer holds the text."""
    wait_for(lambda: text in machine.type(command, "firedamp> "), f"{text} on the console", meanwhile)


def test_console_takes_the_port_from_the_getty(machine):
    start_afresh(machine)
    assert machine.unit_property("ActiveState", "serial-getty@ttyS0") != "active"
    shown(machine, "OK, class 1", meanwhile=lambda: machine.send(frame()))
    shown(machine, "ALARM", meanwhile=lambda: machine.send(frame(ch4=2)))


def test_console_outlives_the_daemon(machine):
    pid = machine.unit_property("MainPID", CONSOLE_UNIT)
    machine.run("systemctl stop firedamp")
    machine.type("status", "not running")
    machine.type("events", "stopped")
    assert machine.unit_property("MainPID", CONSOLE_UNIT) == pid


def test_pin_and_model_change_inside_the_sandbox(machine):
    """Root sets the PIN and installs a model, and the unprivileged console must be able to use both."""
    start_afresh(machine)
    machine.send(frame())
    set_pin(machine)
    machine.run("edge-console model install /root/linear.lssvm")
    machine.type("rollback", "needs the PIN")
    machine.run(f"cmp /root/linear.lssvm {MODEL}")
    log_in(machine)
    machine.type("rollback", "The daemon is using it")
    machine.run(f"cmp /root/rbf.lssvm {MODEL}")
    machine.send(frame())
    findings = machine.type("doctor", "PIN: set")
    assert "FAIL" not in findings, findings


def test_service_writes_after_a_group_member_has_read_the_journal(machine):
    """SQLite makes files beside a journal that it only reads, and they belong to the reader."""
    start_afresh(machine)
    shown(machine, "OK, class 1", meanwhile=lambda: machine.send(frame()))
    assert machine.run(f"stat --format '%a %U %G' {STATE}") == "2770 firedamp firedamp"
    machine.run("systemctl stop firedamp; useradd --user-group --groups firedamp technician")
    assert "stopped" in machine.run("runuser -u technician -- edge-console events")
    assert machine.run(f"find {STATE} -user technician")
    machine.run("systemctl start firedamp")
    shown(machine, "ALARM", meanwhile=lambda: machine.send(frame(ch4=2)))
    wait_for(lambda: "ch4 2 " in machine.run("edge-console events --json"), "the alarm in the journal")
    assert "check the disk" not in machine.run("edge-console why")


def test_reload(machine):
    start_afresh(machine)
    pid = machine.unit_property("MainPID")
    machine.write(CONFIG, WITH_MODEL.replace("[0, 100] }", '[0, 100], limits = { alarm = ">= 0.6" } }', 1))
    machine.run("systemctl reload firedamp")
    shown(machine, ">= 0.6", meanwhile=lambda: machine.send(frame(ch4=0.7)))
    assert machine.unit_property("MainPID") == pid


def test_i2c(machine):
    """i2c-stub is plain registers, so it simulates an ADS1115 whose result we set."""
    machine.run("modprobe i2c-stub chip_addr=0x48; udevadm settle")
    bus = machine.run("grep -l stub /sys/class/i2c-dev/*/name").split("/")[-2].removeprefix("i2c-")
    start_afresh(machine, WITH_ADC.replace("BUS", bus))
    for high_byte, state in ((0x0E, "OK"), (0x2E, "ALARM")):  # 0.47 and 1.50 V
        poke = f"import smbus2; smbus2.SMBus({bus}).write_byte_data(0x48, 0, {high_byte})"
        machine.run(f"/opt/firedamp/current/bin/python -c '{poke}'")
        shown(machine, state)


def test_watchdog_restarts_a_frozen_daemon(machine):
    start_afresh(machine)
    shown(machine, "ALARM", meanwhile=lambda: machine.send(frame(ch4=2)))
    pid = machine.unit_property("MainPID")
    frozen_at = time.monotonic()
    machine.run(f"kill -STOP {pid}")
    wait_for(lambda: machine.unit_property("MainPID") not in (pid, "0"), "a new daemon")
    wait_for(lambda: machine.unit_property("SubState") == "running", "it to be ready")
    print(f"\nReady again {time.monotonic() - frozen_at:.0f} s after the freeze")
    assert "Watchdog timeout" in machine.run("journalctl --unit firedamp --lines 100")
    machine.type("status", "ALARM")


def test_no_start_limit(machine):
    """Emulation is too slow to fail five times in ten seconds, so a command that fails at once stands in."""
    start_afresh(machine, drop_in=FAILS_AT_ONCE)
    machine.run("touch /run/broken; systemctl kill --signal KILL firedamp")
    wait_for(lambda: int(machine.unit_property("NRestarts")) >= 20, "20 failed starts")
    machine.run("rm /run/broken")
    wait_for(lambda: machine.unit_property("SubState") == "running", "a start")


def test_console_wins_the_port_at_boot(machine):
    start_afresh(machine)
    machine.cut_power()
    machine.power_on()
    machine.run("systemctl is-system-running --wait")
    assert machine.unit_property("ActiveState", "serial-getty@ttyS0") != "active"
    shown(machine, "OK, class 1", meanwhile=lambda: machine.send(frame()))
