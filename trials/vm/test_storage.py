"""With its storage broken, the daemon must name the fault and the limits must still alarm."""

import pytest

from trials.vm.gateway import MODEL, PRINT_VERDICTS, STATE, frame, start_afresh

JOURNAL = f"{STATE}/journal.db"


@pytest.fixture(autouse=True)
def healthy(machine):
    start_afresh(machine, drop_in=PRINT_VERDICTS)
    machine.verdicts.until(lambda verdict: verdict["state"] == "ok", lambda: machine.send(frame()))


def alarms_and_names(machine, fault, **gas):
    """Each call takes another gas, so that an alarm kept from before cannot pass for a new one."""
    ((name, value),) = gas.items()

    def named(verdict):
        causes = zip(verdict["levels"], verdict["reasons"], strict=True)
        return [reason for level, reason in causes if level == "fault" and fault in reason]

    def wanted(verdict):
        by_limit = any(reason.startswith(f"{name} {value} ") for reason in verdict["reasons"])
        return verdict["channels"][name]["alarm"] and by_limit and named(verdict)

    print("\n", named(machine.verdicts.until(wanted, lambda: machine.send(frame(**gas)))))


def test_disk_full(machine):
    try:
        machine.run("fallocate -l $(df -B1 --output=avail / | tail -n 1) /ballast")
        assert (
            "No space left"
            in machine.attempt("cat /dev/zero > /ballast2; sync; cat /dev/zero >> /ballast2")[1]
        )
        alarms_and_names(machine, "check the disk", ch4=2)
        machine.run("systemctl restart firedamp")
        alarms_and_names(machine, "check the disk", co=40)
        machine.type("status", "ALARM")
    finally:
        machine.run("rm -f /ballast /ballast2")
    machine.verdicts.until(lambda verdict: not verdict["fault"])
    assert "co 40 " in machine.run("edge-console events --json")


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
    """As the kernel leaves a failing card."""
    try:
        machine.run("sync; echo u > /proc/sysrq-trigger; while touch /probe; do sleep 1; done")
        alarms_and_names(machine, "Read-only", ch4=2)
        machine.run("systemctl restart firedamp")
        alarms_and_names(machine, "Read-only", co=40)
    finally:
        machine.cut_power()
        machine.power_on()
