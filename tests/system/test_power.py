"""When the power may be on, judged by a simulated relay board's own coils."""

import signal
import time

import pytest

from tests.relay_bench import CLEAN, POWER, SIREN, SPARE, Typist, adding, reasons, said


def test_gas_that_falls_believably_gives_the_power_back_by_itself(bench):
    bench.power_up()
    bench.gas(1.6)
    bench.wait_for_coil(POWER, False)
    bench.wait_for_coil(SIREN, True)
    bench.gas(1.3)
    bench.watch()
    assert bench.board.changes(POWER) == [True, False]
    bench.gas(CLEAN)
    bench.wait_for_coil(POWER, True)
    bench.wait_for_coil(SIREN, False)


def test_hushing_the_siren_of_a_flooded_head_leaves_the_power_off_until_reset(bench):
    bench.power_up()
    bench.gas(5)
    bench.wait_for_coil(SIREN, True)
    refused = bench.console("reset")
    assert refused.returncode == 1 and "ch4" in said(refused)
    bench.gas(0.6)
    bench.command("ack")
    bench.wait_for_coil(SIREN, False)
    bench.assert_cut_once_and_off_until_reset()
    assert [event["kind"] for event in bench.events("refused", "reset")] == ["refused", "reset"]


@pytest.mark.parametrize("hush", ["ack", "silence"])
def test_a_hushed_siren_sounds_again_when_the_gas_gets_much_worse(bench, hush):
    bench.power_up()
    bench.gas(1.5)
    bench.wait_for_coil(SIREN, True)
    bench.command(hush)
    bench.gas(1.52)
    bench.watch()
    bench.wait_for_coil(SIREN, False)
    bench.gas(4.9)
    bench.wait_for_coil(SIREN, True)
    assert bench.board.changes(SIREN) == [True, False, True]
    assert bench.board.changes(POWER) == [True, False]


def test_on_a_serial_port_silence_needs_no_pin_and_reset_does(bench):
    bench.power_up()
    bench.command("pin", input="2468\n2468\n")
    bench.gas(5)
    bench.gas(0.6)
    bench.wait_for_coil(SIREN, True)
    typist = Typist.on_serial_port(bench)
    assert "Silenced" in typist.type("silence\r")
    bench.wait_for_coil(SIREN, False)
    assert "needs the PIN" in typist.type("reset\r")
    assert bench.watch()["alarm"] and bench.board.changes(POWER) == [True, False]
    typist.type("login\r", until="PIN: ")
    typist.type("2468\r")
    typist.type("reset\r")
    bench.wait_for_coil(POWER, True)
    actions = [(event["kind"], event["by"]) for event in bench.events("silence", "reset")]
    assert actions == [("silence", "serial console"), ("reset", "serial console")]


@pytest.mark.parametrize(
    ("name", "keys", "fall"),
    [
        ("ch4", "", [0.01]),
        ("ch4", "", [-0.5, 0.01]),
        ("ch4_return", ', limits = { alarm = ">= 1.0" }', [0.01]),
        ("h2", ', limits = { alarm = ">= 1.5" }', [0.01]),
    ],
    ids=["at once", "through under-range", "ch4_return", "hydrogen"],
)
def test_a_flammable_gas_that_vanishes_in_one_sample_latches(bench, name, keys, fall):
    bench.head.air = {name: CLEAN}
    bench.power_up(("ch4 = {", f"{name} = {{"), ("[0, 5]", f"[0, 5]{keys}"))
    for value in (4.5, *fall):
        bench.gas(value, name)
    verdict = bench.watch()
    assert verdict["alarm"] and "check the sensor" in reasons(verdict)
    bench.assert_cut_once_and_off_until_reset()


def test_a_reload_to_another_unit_in_an_alarm_latches_it(bench):
    register = 'registers.ch4 = { address = 0, type = "uint16", scale = 0.01 }'
    bench.board.transmitters = {1: CLEAN, 2: CLEAN}
    bench.power_up(('"lines", port = "head"', f'"modbus", port = "bus", unit_id = 1, {register}'))
    bench.board.transmitters[1] = 2.0
    bench.wait_for_coil(POWER, False)
    bench.edit(("unit_id = 1", "unit_id = 2"))
    bench.command("reload")
    bench.until(lambda verdict: verdict["channels"]["ch4"]["value"] == CLEAN)
    assert bench.watch()["alarm"]
    bench.assert_cut_once_and_off_until_reset()


@pytest.mark.parametrize("reloaded", [True, False], ids=["reloaded first", "edited only"])
def test_a_restart_on_another_field_in_an_alarm_latches_it(bench, reloaded):
    bench.head.air = {"ch4": CLEAN, "spare": CLEAN}
    bench.power_up()
    bench.gas(2.0)
    bench.edit(("[0, 5]", '[0, 5], field = "spare"'))
    if reloaded:
        bench.command("reload")
    bench.stop()
    bench.start()
    bench.until(lambda verdict: verdict["channels"]["ch4"]["value"] == CLEAN)
    assert bench.watch()["alarm"]
    bench.assert_cut_once_and_off_until_reset()


def test_a_calibration_deleted_in_an_alarm_is_a_fault_and_latches_the_alarm(bench):
    bench.state.mkdir()
    calibration = bench.state / "calibration.json"
    calibration.write_text(
        '{"version": 1, "channels": {"ch4": '
        f'{{"sensor": ["node", "ch4", "%vol"], "zero": -0.1, "gain": 1.5, "time": {time.time()}}}}}}}'
    )
    bench.power_up()
    bench.head.air = {"ch4": 0.92}  # which is 1.53 %
    bench.wait_for_coil(POWER, False)
    bench.stop()
    calibration.unlink()
    bench.start()
    bench.until(lambda verdict: verdict["channels"]["ch4"]["value"] == 1.53)
    bench.head.air = {"ch4": 0.2}
    verdict = bench.watch()
    assert verdict["alarm"] and verdict["fault"] and "calibration of ch4 is lost" in reasons(verdict)
    bench.command("ack")
    assert bench.watch()["fault"] and bench.board.changes(POWER) == [True, False]


@pytest.mark.parametrize(("peak", "reason"), [(5, "over its range"), (2.0, ">= 1.5")])
def test_latching_alarms_adds_to_the_latch_on_over_range(bench, peak, reason):
    bench.power_up(("[0, 5]", '[0, 5], latch = ["alarm"]'))
    bench.gas(peak)
    bench.gas(0.6)
    verdict = bench.watch()
    assert verdict["alarm"] and reason in reasons(verdict)
    assert bench.board.changes(POWER) == [True, False]
    bench.command("reset")
    bench.wait_for_coil(POWER, True)


def test_an_inhibit_that_was_reported_as_failed_never_runs(bench):
    bench.power_up()
    bench.daemon.process.send_signal(signal.SIGSTOP)
    result = bench.console("inhibit", "ch4")
    bench.daemon.process.send_signal(signal.SIGCONT)
    assert result.returncode == 1 and "does not answer" in said(result)
    bench.watch()
    assert bench.gas(4.0)["alarm"]
    bench.wait_for_coil(POWER, False)
    assert [event["kind"] for event in bench.events("inhibit", "refused")] == ["refused"]


def test_inhibiting_a_dead_sensor_leaves_the_power_off(bench):
    bench.power_up()
    bench.head.unplug()
    bench.wait_for_coil(POWER, False)
    bench.command("inhibit", "ch4", "8h")
    assert bench.watch()["channels"]["ch4"]["quality"] == "inhibited"
    assert bench.board.changes(POWER) == [True, False]


def test_ten_damaged_lines_in_ten_seconds_cut_nothing_and_lasting_damage_does(bench):
    bench.power_up()
    for line in [b"ch4=0.\xff4\n", b"ch4=0,4\n", b"ch4=\n", b"ch4=0.4ch4=0.4\n", b"\xf0\x9fch4=0.4\n"] * 2:
        bench.head.interrupt(line, then_quiet_s=0.3)
        time.sleep(0.7)
    assert bench.gas(CLEAN)["channels"]["ch4"]["errors"] >= 10
    assert bench.board.changes(POWER) == [True]
    bench.head.air = {"ch4": "0,4"}
    bench.wait_for_coil(POWER, False)


def test_saturated_humidity_with_no_limit_cuts_nothing(bench):
    bench.head.air = {"ch4": CLEAN, "humidity": 80}
    bench.power_up(adding("channels", 'humidity = { device = "node", unit = "%RH", range = [0, 100] }'))
    bench.gas(99.6, "humidity")
    assert bench.watch()["channels"]["humidity"]["quality"] == "over_range"
    assert bench.board.changes(POWER) == [True]


def test_a_reload_that_adds_a_relay_in_a_warning_does_not_drop_the_trip(bench):
    bench.power_up()
    bench.gas(1.3)
    bench.edit(adding("outputs", f'lamp = {{ device = "board", relay = {SPARE}, role = "beacon" }}'))
    bench.command("reload")
    bench.wait_for_coil(SPARE, True)
    bench.watch()
    assert bench.board.changes(POWER) == [True]


def test_a_board_that_loses_power_in_a_warning_stays_off_until_below_the_restore_level(bench):
    bench.power_up()
    bench.gas(1.3)
    bench.watch()
    bench.board.lose_power()
    bench.until(lambda verdict: verdict["relays"]["power"] is False)
    bench.gas(1.0)
    bench.watch()
    assert bench.board.changes(POWER) == [True, False]
    bench.gas(0.8)
    bench.wait_for_coil(POWER, True)
    assert any("lost power" in event["text"] for event in bench.events("output"))
