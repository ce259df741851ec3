"""The three levels and a failed calibration, through the installed commands and against the relays."""

from tests.relay_bench import POWER, SIREN, Typist


def test_a_face_sounds_before_it_is_cut_and_the_console_shows_the_levels_in_force(bench):
    assert "from the config file" in bench.command("limits")
    bench.power_up()
    assert bench.gas(1.4)["calibration_due"] == ["ch4"]
    bench.wait_for_coil(SIREN, True)
    assert bench.board.changes(POWER) == [True]
    bench.edit(('"cn"', '"us"'))
    shown = bench.command("limits")
    assert all(level in shown for level in ("alarm >= 1 %vol", "cutoff >= 1.5 %vol", "restore < 1 %vol"))
    bench.command("reload")
    bench.wait_for_coil(POWER, False)


def calibrate(bench, readings, *note):
    typist, answers = Typist.calibrating(bench, "ch4", "2", *note), []
    for reading in readings:
        bench.head.air = {"ch4": reading}
        bench.watch(0.1)
        answers.append(typist.type("\n", until="press Enter: "))
    bench.head.air = {"ch4": 0.3}
    bench.watch(0.1)
    typist.press("\n")
    bench.until(lambda verdict: not verdict["channels"]["ch4"]["inhibited_s"])
    return answers[-1]


def test_a_sensor_that_fails_its_calibration_keeps_the_power_off_until_it_passes(bench):
    bench.power_up()
    assert "in zero gas" in calibrate(bench, [0.6])
    bench.wait_for_coil(POWER, False)
    assert "It rose by 0.6" in calibrate(bench, [0, 0.6])
    bench.stop()
    bench.start()
    assert "failed its calibration" in bench.watch(0.3)["reasons"][0]
    assert bench.board.changes(POWER) == [True, False]
    assert "Calibrated" in calibrate(bench, [0.1, 1.7], "new", "head")
    bench.wait_for_coil(POWER, True)
    assert bench.watch(0)["calibration_due"] == []
    _, failure, _, success = (event["data"] for event in bench.events("calibration"))
    assert (failure["passed"], failure["test"]["as_found"], failure["test"]["as_left"]) == (False, 0.6, 0.6)
    assert success["test"] == {
        "gas": 2,
        "zero_as_found": 0.1,
        "as_found": 1.7,
        "as_left": 2,
        "note": "new head",
    }


def test_a_calibration_whose_terminal_goes_away_leaves_no_inhibit(bench):
    bench.power_up()
    assert bench.console("calibrate", "ch4", "2", input="").returncode == 1
    assert bench.watch(0)["state"] == "ok"
