import subprocess
from contextlib import closing

from edge import calibration
from tests.modbus_bench import RELAY_UNIT, ModbusLine
from tests.support import PATIENCE_S, installed


def test_a_trip_on_a_shared_line_with_silent_units(tmp_path, cable, start_daemon):
    with closing(ModbusLine(tmp_path, cable)) as line:
        daemon = start_daemon(line.config)
        line.wait_for_power(True)
        daemon.until(lambda v: all(f"unit {n} does not answer" in str(v["reasons"]) for n in (1, 2)))
        assert "00 19\n  -> ch4=0.25" in daemon.console("raw", "u6").stdout
        assert "unit 6" in " ".join(daemon.console("ports").stdout.split())
        assert "released for 4 s" in daemon.console("test", "power", "4").stdout
        for line.methane, powered in ((0.25, False), (0.25, True), (1.6, False), (0.3, True)):
            line.wait_for_power(powered)
        line.silent = {RELAY_UNIT}
        assert daemon.console("test", "power", "60").returncode == 1
        daemon.until(
            lambda verdict: (
                verdict["reasons"] and all("power cannot be switched" in r for r in verdict["reasons"])
            )
        )
        assert "UNKNOWN" in daemon.console("outputs").stdout
        line.silent = set()
        daemon.until("ok")
        daemon.process.terminate()
        line.wait_for_power(False)


def test_a_guided_calibration_trips_nothing_and_outlives_a_restart(tmp_path, cable, start_daemon):
    with closing(ModbusLine(tmp_path, cable)) as line:
        line.silent = set()
        daemon = start_daemon(line.config)
        daemon.until("ok")
        command = [installed("edge-console"), "--config", line.config, "calibrate", "m6", "2", "new-sensor"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as console:
            for methane, shown in ((0.1, 0.1), (1.7, 1.7), (0.3, 0.25)):
                text = b""
                while not text.endswith(b"press Enter: "):
                    text += (byte := console.stdout.read(1))
                    assert byte, text
                line.methane = methane
                assert daemon.until(lambda v, shown=shown: v["channels"]["m6"]["value"] == shown)["outputs"][
                    "power"
                ]
                console.stdin.write(b"\n")
            assert b"monitored again" in console.stdout.read() and console.wait(PATIENCE_S) == 0
        assert not daemon.events("alarm") and "gain 1.25" in daemon.events("calibration")[0]["text"]
        assert "gain: m6 1.25; its only one" in daemon.console("doctor").stdout
        assert calibration.load(tmp_path / "state/calibration.json", [])["m6"].new_sensor
        daemon.process.terminate()
        daemon.process.wait()
        line.methane = 1.3
        assert start_daemon(line.config).until("alarm")["channels"]["m6"]["value"] == 1.5
