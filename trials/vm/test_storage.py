"""With its storage broken, the daemon must name the fault and the limits must still alarm."""

from contextlib import contextmanager

import pytest

from trials.vm.gateway import MODEL, PRINT_VERDICTS, SPARE, STATE, frame, start_afresh

JOURNAL = f"{STATE}/journal.db"


@pytest.fixture(autouse=True)
def healthy(machine):
    start_afresh(machine, drop_in=PRINT_VERDICTS)
    machine.verdicts.until(lambda verdict: verdict["state"] == "ok", lambda: machine.send(frame()))


def alarms_and_names(machine, fault, **gas):
    """Send the gas, and wait for a verdict with both its limit alarm and the fault.

    Each call takes another gas, so that an alarm kept from before cannot pass for a new one.
    """
    ((name, value),) = gas.items()

    def named(verdict):
        causes = zip(verdict["levels"], verdict["reasons"], strict=True)
        return [reason for level, reason in causes if level == "fault" and fault in reason]

    def wanted(verdict):
        by_limit = any(reason.startswith(f"{name} {value} ") for reason in verdict["reasons"])
        return verdict["channels"][name]["alarm"] and by_limit and named(verdict)

    print("\n", named(machine.verdicts.until(wanted, lambda: machine.send(frame(**gas)))))


def latch_an_alarm(machine):
    """Take CO over its range, and bring it back."""
    machine.verdicts.until(has_latched_alarm, lambda: machine.send(frame(co=2000)))
    machine.verdicts.until(lambda v: v["channels"]["co"]["quality"] == "good", lambda: machine.send(frame()))


def has_latched_alarm(verdict):
    return verdict["channels"]["co"]["alarm"] and any("over its range" in r for r in verdict["reasons"])


def distrusts_saved_alarms(verdict):
    return any("the saved alarms" in reason for reason in verdict["reasons"])


def restart(machine, between="true"):
    """Restart the service, and return the new daemon's verdict on clean air."""
    machine.run(f"systemctl stop firedamp; {between}; systemctl start firedamp")
    return machine.verdicts.until(
        lambda verdict: verdict["channels"]["co"]["value"] == 3, lambda: machine.send(frame(co=3))
    )


@contextmanager
def full_disk(machine):
    try:
        machine.run("fallocate -l $(df -B1 --output=avail / | tail -n 1) /ballast")
        _, text = machine.attempt("cat /dev/zero > /ballast2; sync; cat /dev/zero >> /ballast2")
        assert "No space left" in text
        yield
    finally:
        machine.run("rm -f /ballast /ballast2")


@contextmanager
def read_only_disk(machine):
    """Make the disk read-only, as the kernel does with a failing card. Reboot afterwards."""
    try:
        machine.run("sync; echo u > /proc/sysrq-trigger; while touch /probe; do sleep 1; done")
        yield
    finally:
        machine.cut_power()
        machine.power_on()


def test_disk_full(machine):
    with full_disk(machine):
        alarms_and_names(machine, f"the journal {JOURNAL} cannot be written", ch4=2)
        machine.run("systemctl restart firedamp")
        alarms_and_names(machine, f"the journal {JOURNAL} cannot be written", co=40)
        machine.type("status", "ALARM")
    machine.verdicts.until(lambda verdict: not verdict["fault"])
    assert "co 40 " in machine.run("edge-console events --json")


def test_alarm_latched_on_a_full_disk_survives_a_restart(machine):
    """The spare copy is taken away, as a reboot would, so that only the disk can have kept it."""
    with full_disk(machine):
        latch_an_alarm(machine)
        verdict = restart(machine, between=f"rm {SPARE}/*")
    assert has_latched_alarm(verdict) and not distrusts_saved_alarms(verdict), verdict


@pytest.mark.parametrize("when", ["running", "stopped"])
def test_journal_overwritten_with_garbage(machine, when):
    if when == "stopped":
        machine.run("systemctl stop firedamp")
    machine.run(f"shred --iterations 1 --exact $(ls {JOURNAL} {JOURNAL}-wal); systemctl start firedamp")
    alarms_and_names(machine, "journal was corrupt", ch4=2)
    machine.run(f"ls {STATE}/journal.corrupt-*")
    assert "ch4 2 " in machine.run("edge-console events --json")


def test_model_damaged(machine):
    machine.run(f"printf damage | dd of={MODEL} bs=1 seek=300 conv=notrunc; systemctl restart firedamp")
    alarms_and_names(machine, "model is not running", ch4=2)


def test_disk_read_only(machine):
    with read_only_disk(machine):
        alarms_and_names(machine, "Read-only", ch4=2)
        machine.run("systemctl restart firedamp")
        alarms_and_names(machine, "Read-only", co=40)


def test_alarm_latched_on_a_read_only_disk_survives_a_restart(machine):
    with read_only_disk(machine):
        latch_an_alarm(machine)
        verdict = restart(machine)
        holders = machine.run(f"grep --files-with-matches 'over its range' {STATE}/alarms.json {SPARE}/*")
    assert holders.startswith(SPARE), holders
    assert has_latched_alarm(verdict) and distrusts_saved_alarms(verdict), verdict
