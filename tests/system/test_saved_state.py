"""What must outlive a restart, on a disk that is full, hung, read-only or put back from a copy."""

import json
import time

import pytest

from tests.relay_bench import CLEAN, POWER, Typist, methane_channel, reasons, wait_for


def latch_at_full_scale(bench):
    bench.gas(5)
    bench.wait_for_coil(POWER, False)
    bench.gas(0.6)


def restart_in_clean_air(bench):
    bench.start()
    bench.gas(CLEAN)
    return bench.watch()


@pytest.mark.parametrize("killed", [False, True], ids=["stopped", "killed"])
def test_an_alarm_that_latches_on_a_full_disk_outlives_a_restart(bench, killed):
    bench.mount_small_disk()
    bench.power_up()
    filler = bench.fill_disk()
    latch_at_full_scale(bench)
    bench.command("silence")  # which waits for the disk
    if killed:
        bench.daemon.kill()
    else:
        bench.stop()
    bench.fill_disk()  # with whatever the exit freed
    verdict = restart_in_clean_air(bench)
    assert verdict["alarm"] and "over its range" in reasons(verdict)
    assert "alarms" not in reasons(verdict) and "full" in reasons(verdict)  # only the journal needs space
    assert bench.board.changes(POWER) == [True, False]
    filler.unlink()
    bench.command("reset")
    bench.wait_for_coil(POWER, True)
    assert any("over its range" in event["text"] for event in bench.events("alarm"))


@pytest.mark.parametrize("file", ["alarms", "journal"])
@pytest.mark.parametrize("trouble", ["hangs", "runs out of memory once"])
def test_a_writer_in_trouble_is_a_fault_within_ten_seconds_and_recovers(bench, file, trouble):
    fault = bench.disk_fault(f"{file} {trouble}")
    bench.power_up()
    fault.touch()
    began, bench.head.air = time.time(), {"ch4": 1.2}  # a warning, for it to write
    verdict = bench.daemon.until(lambda verdict: verdict["fault"])
    assert verdict["time"] - began < 10 and f"writer of the {file}" in reasons(verdict)
    if trouble == "hangs":
        assert "FAIL daemon" in bench.console("doctor").stdout
        fault.unlink()
    bench.until(lambda verdict: not verdict["fault"])
    latch_at_full_scale(bench)
    bench.command("silence")  # which waits for the disk
    bench.daemon.kill()
    texts = " | ".join(event["text"] for event in bench.events("warning", "fault", "alarm"))
    assert "ch4 1.2" in texts and f"writer of the {file}" in texts and "over its range" in texts
    bench.start()
    assert "over its range" in reasons(bench.until(lambda verdict: True))


@pytest.mark.parametrize("trouble", ["fails", "hangs"])
def test_a_start_that_cannot_write_its_state_leaves_the_power_off_until_reset(bench, trouble):
    fault = bench.disk_fault(f"alarms {trouble}")
    bench.power_up()
    bench.stop()
    fault.touch()
    bench.start()
    bench.until(lambda verdict: "could not save its state" in reasons(verdict))
    fault.unlink()
    bench.until(lambda verdict: not verdict["fault"])
    bench.assert_cut_once_and_off_until_reset()


def test_a_first_start_on_a_full_disk_leaves_the_power_off_until_reset(bench):
    bench.mount_small_disk()
    filler = bench.fill_disk()
    assert "alarms cannot be saved" in reasons(restart_in_clean_air(bench))
    filler.unlink()
    bench.until(lambda verdict: not verdict["fault"])
    bench.watch()
    assert bench.board.changes(POWER) == []
    bench.command("reset")
    bench.wait_for_coil(POWER, True)


def test_a_start_that_finds_its_state_lost_leaves_the_power_off_through_restarts_until_reset(bench):
    bench.power_up()
    bench.stop()
    (bench.state / "alarms.json").unlink()
    assert "alarms.json" in reasons(restart_in_clean_air(bench))
    bench.command("ack")
    bench.stop()
    restart_in_clean_air(bench)
    bench.assert_cut_once_and_off_until_reset()


def test_a_start_that_finds_an_old_copy_of_its_state_leaves_the_power_off_until_reset(bench):
    bench.power_up()
    old = (bench.state / "alarms.json").read_bytes()
    latch_at_full_scale(bench)
    bench.stop()
    (bench.state / "alarms.json").write_bytes(old)
    assert "older than the last run's" in reasons(restart_in_clean_air(bench))
    bench.assert_cut_once_and_off_until_reset()


@pytest.mark.parametrize("trouble", ["fails", "hangs"])
def test_an_alarm_that_never_reached_the_card_outlives_a_kill_in_the_runtime_directory(bench, trouble):
    (bench.folder / "run").mkdir()
    bench.env["RUNTIME_DIRECTORY"] = str(bench.folder / "run")
    faults = [bench.disk_fault(f"{file} {trouble}") for file in ("alarms", "journal")]
    bench.power_up()
    for fault in faults:
        fault.touch()
    latch_at_full_scale(bench)
    bench.daemon.kill()
    assert b"over its range" not in (bench.state / "alarms.json").read_bytes()
    for fault in faults:
        fault.unlink()
    verdict = restart_in_clean_air(bench)
    assert "over its range" in reasons(verdict) and "older than the last run's" in reasons(verdict)
    bench.assert_cut_once_and_off_until_reset()


def test_two_consoles_that_calibrate_at_once_both_keep_their_work(bench):
    bench.head.air = {"ch4": 0.1, "ch4_return": 0.1}
    bench.power_up(methane_channel("ch4_return"))
    typists = [Typist.calibrating(bench, name, "2") for name in bench.head.air]
    for face, back in ((0.1, 0.1), (1.7, 2.6)):
        bench.gas(face)
        bench.gas(back, "ch4_return")
        for typist in typists:
            typist.press("\n")
        answers = [typist.read("press Enter: ") for typist in typists]
    assert all("Calibrated" in answer for answer in answers)
    stored = json.loads((bench.state / "calibration.json").read_text())["channels"]
    assert {name: each["gain"] for name, each in stored.items()} == pytest.approx(
        {"ch4": 1.25, "ch4_return": 0.8}
    )
    assert [shown["value"] for shown in bench.watch(0)["channels"].values()] == pytest.approx([2, 2])
    wait_for(lambda: len(bench.events("calibration")) == 2, "both in the journal")
