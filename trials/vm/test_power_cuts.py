"""Killing the whole machine at random moments. The relay board keeps its power, and its coils."""

import random

from trials import crashes
from trials.vm.gateway import BOARD_PORT, PRINT_VERDICTS, STATE, start_afresh
from trials.waiting import wait_for

CUTS = 20
LONG_RUNS_S = {5: 49, 15: 70}  # a short run cannot lose 60 s of readings


def test_power_cuts(machine):
    start_afresh(machine, crashes.config(STATE, "/dev/ttyS1", BOARD_PORT), PRINT_VERDICTS)
    recorder = crashes.CrashRecorder(machine.send, machine.board, frames_a_second=10)
    rng = random.Random(2)
    recorder.raise_lasting_alarms(machine.verdicts)
    for number in range(CUTS):
        recorder.feed(LONG_RUNS_S.get(number) or rng.uniform(0, 6))
        machine.cut_power()
        recorder.end_run(machine.verdicts)
        machine.power_on()
        wait_for(lambda: machine.verdicts.seen, f"a start after cut {number + 1}")
    machine.run("systemctl stop firedamp")
    recorder.end_run(machine.verdicts)

    recorder.audit(machine.run("edge-console events --json"), machine.run("edge-console export readings"))
    assert not machine.run(f"find {STATE} -name '*.corrupt-*' -o -name '*.unreadable-*'")
    assert "chain whole" in machine.attempt("edge-console doctor")[1]  # it fails, rightly, with no daemon
