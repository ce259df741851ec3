"""The unit must release the relays when the daemon cannot."""

import pytest

from trials.vm.gateway import WITH_TRIP, frame, start_afresh
from trials.waiting import wait_for

NO_RESTART = "[Service]\nRestart=no\n"  # or the next start would release them


@pytest.mark.parametrize(
    ("signal", "result"), [("KILL", "signal"), ("STOP", "watchdog")], ids=["SIGKILL", "watchdog"]
)
def test_relays_are_released_after(machine, signal, result):
    start_afresh(machine, WITH_TRIP, NO_RESTART)
    wait_for(lambda: machine.board.energised, "the trip to be energised", lambda: machine.send(frame()))
    log = f"journalctl _SYSTEMD_INVOCATION_ID={machine.unit_property('InvocationID')}"
    pid = machine.unit_property("MainPID")
    assert machine.board.energised
    machine.run(f"kill -{signal} {pid}")
    wait_for(lambda: machine.unit_property("ActiveState") == "failed", "the unit to end")
    assert machine.unit_property("Result") == result
    assert not machine.board.energised
    wait_for(lambda: "released, and read back" in machine.run(log), "`release` to say so")
