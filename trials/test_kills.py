"""SIGKILL at random moments, on this machine."""

import os
import random
import subprocess
import time
from contextlib import suppress

import pytest

from tests.support import Cable
from trials import crashes
from trials.product import output
from trials.relay_board import RelayBoard
from trials.waiting import Verdicts, wait_for

KILLS = 1000
LONG_RUNS_S = {300: 49, 700: 70}  # a short run cannot lose 60 s of readings
RELEASED_SHARE = 0.7  # of the kills; after the others, the next start finds the coils as they were


@pytest.fixture
def board(tmp_path):
    cable = Cable(tmp_path / "board")
    with RelayBoard().plugged_into(cable.far) as board:
        yield board
    cable.unplug()


def test_kills(product, board, tmp_path):
    commands = product.install_here()
    config = tmp_path / "gateway.toml"
    cable = Cable(tmp_path / "node")
    config.write_text(crashes.config("state", "node", "board"))
    os.set_blocking(cable.far, False)

    def send(line):
        with suppress(BlockingIOError):
            os.write(cable.far, line)

    def console(*command, **options):
        return output(commands / "edge-console", "--config", config, *command, **options)

    recorder = crashes.CrashRecorder(send, board, frames_a_second=20)
    rng = random.Random(1)
    start_up_s = 0
    found_on = []  # by each release
    for number in range(KILLS):
        command = [commands / "edge-daemon", "run", config, "--jsonl"]
        began = time.monotonic()
        daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        verdicts = Verdicts(daemon.stdout)
        try:
            if number % 4 == 2:  # while it starts, and recovers from the last kill
                time.sleep(rng.uniform(0.5, 1) * start_up_s)
            else:
                wait_for(lambda seen=verdicts.seen: seen, f"a start after kill {number}")
                start_up_s = verdicts.seen[0]["received_at"] - began
                if number == 0:
                    recorder.raise_lasting_alarms(verdicts)
                recorder.feed(LONG_RUNS_S.get(number) or rng.uniform(0, 0.7))
            assert daemon.poll() is None, f"the daemon gave up after kill {number}"
        finally:
            daemon.kill()
            daemon.wait()
        verdicts.join()
        board.catch_up()
        recorder.end_run(verdicts)
        if rng.random() < RELEASED_SHARE:  # as the unit's ExecStopPost does
            found_on.append(bool(board.energised))
            output(commands / "edge-daemon", "release", config)
            assert not board.energised, f"a coil is on after kill {number + 1} and `release`"

    print(f"\n`release` ran {len(found_on)} times, and found a coil on {sum(found_on)} times")
    recorder.audit(console("events", "--json"), console("export", "readings"))
    assert any(found_on)
    assert not list(tmp_path.glob("state/*.corrupt-*"))
    assert not list(tmp_path.glob("state/*.unreadable-*"))
    assert "chain whole" in console("doctor", check=False)  # it fails, rightly, with no daemon
