"""SIGKILL at random moments, on this machine."""

import os
import random
import subprocess
import time
from contextlib import suppress

from tests.support import Cable
from trials.crashes import CONFIG, Witness
from trials.product import output
from trials.waiting import Verdicts, wait_for

KILLS = 200
LONG_LIVES_S = {50: 49, 100: 70, 150: 99}  # a short life cannot lose 60 s of readings


def test_kills(product, tmp_path):
    commands, config, cable = product.install_here(), tmp_path / "gateway.toml", Cable(tmp_path / "port")
    config.write_text(CONFIG.format(state_dir="state", port="port"))
    os.set_blocking(cable.far, False)
    witness, chance, start_up_s = Witness(frames_a_second=20), random.Random(1), 0

    def send(line):
        with suppress(BlockingIOError):
            os.write(cable.far, line)

    def console(*command, **options):
        return output(commands / "edge-console", "--config", config, *command, **options)

    for number in range(KILLS + 1):
        command, began = [commands / "edge-daemon", "run", config, "--jsonl"], time.monotonic()
        daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        verdicts = Verdicts(daemon.stdout)
        try:
            if number % 4 == 3:  # while it starts, and recovers from the last kill
                time.sleep(chance.uniform(0.5, 1) * start_up_s)
            else:
                wait_for(lambda seen=verdicts.seen: seen, f"a start after kill {number}")
                start_up_s = time.monotonic() - began
                if number == 0:
                    witness.raise_lasting_alarms(send, verdicts)
                witness.feed(send, LONG_LIVES_S.get(number) or chance.uniform(0, 1.5))
            assert daemon.poll() is None, f"the daemon gave up after kill {number}"
        finally:
            daemon.kill()
            daemon.wait()
        verdicts.join()
        witness.bury(verdicts)

    witness.audit(console("events", "--json"), console("export", "readings"))
    assert not list(tmp_path.glob("state/*.corrupt-*")) + list(tmp_path.glob("state/*.unreadable-*"))
    assert "chain whole" in console("doctor", check=False)  # it fails, rightly, with no daemon
