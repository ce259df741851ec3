"""A technician at the serial port of a gateway whose names are Chinese."""

import pytest
from click.testing import CliRunner

from edge.board.cli import main as edge_board
from edge.console.commands import COMMANDS
from edge.daemon.cli import main as edge_daemon
from edge.text import width
from tests.edge.console.screens import seen, sending
from tests.support import edge_train, run, saved, train, write_config

METHANE = "上隅角瓦斯"
CHANNELS = f"""
[channels]
CO = {{ device = "node", field = "co", unit = "ppm", range = [0, 500] }}
"{METHANE}" = {{ device = "node", field = "ch4", quantity = "ch4", unit = "%vol", range = [0, 4] }}
"""
UP = "\x1b[A"


def feed(daemon, cable, ch4, corrected=None):
    def has_arrived(verdict):
        return verdict["channels"][METHANE]["value"] == pytest.approx(corrected or ch4, abs=0.001)

    daemon.until(has_arrived, lambda: cable.send({"co": 2, "ch4": ch4}))


@pytest.fixture
def daemon(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path, device="stale_s = 600", rest=CHANNELS))
    feed(daemon, cable, 0.11)
    assert daemon.console("pin", input="4711\n4711\n").returncode == 0
    return daemon


def column_of(word, lines):
    return {width(line[: line.index(word)]) for line in lines if word in line}


def test_chinese_is_shown_and_taken_until_the_config_asks_for_ascii(daemon, open_screen, tmp_path):
    screen = open_screen(daemon.config)
    screen.log_in("4711")
    table = seen(screen.type("sen\r"))
    assert [row.split()[:2] for row in table[3:5]] == [["1", "CO"], ["2", METHANE]]
    assert column_of("good", table) == column_of("quality", table)
    assert f"{METHANE} is inhibited" in screen.type(f"inhibit {METHANE} 5m 换滤网\r")
    assert "CO is inhibited" in screen.type("INHIBIT co\r")
    assert "换滤网" in screen.type("export events\r")
    assert "Set the terminal to UTF-8" in screen.type(f"inhibit {METHANE}\r".encode("gbk"))

    daemon.config.write_text("console_ascii = true\n" + daemon.config.read_text("utf-8"), "utf-8")
    assert "Reloaded" in screen.type("reload\r")
    table = seen(screen.type("sen\r"))
    assert table[4].split()[:2] == ["2", "ShangYuJiaoWaSi"]
    assert column_of("%vol", table) == column_of("ppm", table) == column_of("unit", table)
    limits = seen(screen.type("lim\r"))
    assert column_of(" restore  ", limits) == column_of(" level ", limits)
    assert "ShangYuJiaoWaSi is inhibited" not in screen.type("inhibit 2 off\r")
    for command in ("why", "events", "history 2", "report", "export", "export events", "doctor", "raw 1"):
        shown = screen.type(command + "\r")
        assert shown.isascii() and "There is no" not in shown, shown
    assert [event["channels"] for event in daemon.events("inhibit")] == [[METHANE], ["CO"], [METHANE]]
    capture = saved(tmp_path, "\n".join(screen.type("export\r").splitlines()[1:-1]))
    assert train("replay", daemon.config, capture).exit_code == 0


def test_a_number_never_follows_a_reload_to_another_channel(daemon, open_screen):
    screen = open_screen(daemon.config)
    screen.log_in("4711")
    screen.type("inhibit 2 off\r")
    *rest, first, second = daemon.config.read_text("utf-8").splitlines()
    daemon.config.write_text("\n".join([*rest, second, first]), "utf-8")
    assert daemon.console("reload").returncode == 0
    assert "the numbers have changed" in screen.type("inhibit 2\r")
    assert seen(screen.type(UP + "\x03"))[0] == f"inhibit {METHANE} off"
    screen.type("sensors\r")
    assert "CO is inhibited" in screen.type("inhibit 2\r")
    daemon.console("history")  # which stores the readings
    daemon.kill()
    assert seen(screen.type("history 1\r"))[1].startswith(f"{METHANE} in %vol")


def test_tab_and_history(daemon, open_screen):
    screen = open_screen(daemon.config)
    assert seen(screen.type("s\t", until="firedamp> s"))[1] == "status  sensors  silence"
    assert seen(screen.type("e\t\r"))[1].startswith("State: ")
    assert seen(screen.type("hi\t上\t\r"))[0] == f"history {METHANE}"
    assert seen(screen.type("hi\t2\t8h\r"))[0] == f"history {METHANE} 8h"
    assert seen(screen.type("model pr\t\x03"))[0] == "model promote"
    screen.type("4711\r")
    screen.type("login anna 4711\r")
    screen.log_in("4711")
    assert seen(screen.type(UP + "\r"))[0] == f"history {METHANE} 8h"
    screen.type("quit\r")
    assert seen(screen.type(UP + "\r"))[0] == ""


def test_a_shortened_change_and_a_call_for_help_do_nothing(daemon, open_screen):
    screen = open_screen(daemon.config)
    screen.log_in("4711")
    assert "so type: inhibit" in screen.type("inh co\r")
    assert "could be report or reset or reload" in screen.type("re\r")
    assert "Example: ack fan" in screen.type("ack -h\r")
    assert "Example: ack fan" in daemon.console("ack", "--help").stdout
    assert "Noted: -high" in daemon.console("ack", "-high").stdout
    assert len(daemon.events("ack")) == 1 and not daemon.events("inhibit")


def test_a_calibration_shows_the_reading_while_the_gas_settles(daemon, cable, open_screen):
    screen = open_screen(daemon.config)
    screen.log_in("4711")
    screen.type("calibrate 2 2.0\r\r", until="[now 0.11 %vol]")  # the second Enter answers nothing
    with sending(cable, ch4=0.0400001):
        screen.type("", until="[now 0.04 %vol]")
        assert "It is steady at 0.04 %vol." in screen.type("\r", until="press Enter: ")
    with sending(cable, ch4=1.84):
        assert seen(screen.type("", until="[now 1.84 %vol]")) == ["[now 1.84 %vol]"]
        assert "gain 1.111" in screen.type("\r", until="[now 2 %vol]")
    feed(daemon, cable, 0.41, corrected=0.411)
    assert f"{METHANE} is monitored again" in screen.type("\r")
    assert seen(screen.type("sensors\r"))[4].split()[1:3] == [METHANE, "0.41"]  # and not 0.411111


def test_a_sensor_that_falls_silent_is_not_taken_for_steady(tmp_path, cable, start_daemon, open_screen):
    daemon = start_daemon(write_config(tmp_path, device="stale_s = 4", rest=CHANNELS))
    screen = open_screen(daemon.config, False)
    with sending(cable, ch4=0):
        daemon.until("ok")
        screen.type("calibrate 2 2.0\r", until="[now 0 %vol]")
    shown = screen.type("\r", until="press Enter: [NO READING]")
    assert "gives no reading" in shown and "steady" not in shown
    daemon.kill()
    assert f"{METHANE} is NOT calibrated" in screen.type("\r")


def test_h_works_on_every_command():
    for main in (edge_train, edge_daemon, edge_board):
        for command in [[], *([name] for name in getattr(main, "commands", ()))]:
            result = CliRunner().invoke(main, [*command, "-h"])
            assert result.exit_code == 0 and result.output.startswith("Usage:"), command
    assert run("edge-console", "-h").stdout.startswith("Usage:")
    assert run("edge-console", "model", "promote", "-h").stdout.startswith("model promote\n")


def test_h_works_on_every_command_at_the_prompt(tmp_path, open_screen):
    screen = open_screen(write_config(tmp_path))
    for name, command in COMMANDS.items():
        assert seen(screen.type(f"{name} -h\r"))[1] == f"{name} {command.usage}".strip()
