"""Times the monitor of whichever tree is on PYTHONPATH, for benchmarks/monitor.py.

Each line of its input is a request, in JSON. It answers with the µs of CPU for a step, and the last state.
"""

import json
import sys
import time
from pathlib import Path

import edge
from edge.monitor.monitor import Monitor


def todays_step(config):
    """Return two functions of a new monitor. One gives it a frame, and one has its relays follow a verdict."""
    from edge.config.loaded import load_strictly
    from edge.monitor.inputs import Readings, RelaysRead

    plan = load_strictly(config, allow_poor=True).plan()
    monitor = Monitor(plan)

    def step(now, frame):
        return monitor.step(now, Readings(frame))

    def follow_relays(now, verdict):
        energised = {output.relay: verdict.outputs[output.name] for output in plan.outputs}
        monitor.step(now, RelaysRead(plan.outputs[0].board, energised))

    return step, follow_relays


def released_step(config):
    """Return the same for commit 94b0660, which reads no relay back."""
    from edge.config.setup import strict_setup

    monitor = Monitor([])
    strict_setup(config).configure(monitor)

    def step(now, frame):
        monitor.hear(now, frame)
        verdict = monitor.decide(now)
        monitor.news.clear()
        return verdict

    return step, lambda now, verdict: None


class Run:
    """One monitor, which is given the same frames again and again, `period_s` apart."""

    def __init__(self, config, frames, period_s, history):
        make = released_step if hasattr(Monitor, "hear") else todays_step
        self._step, follow_relays = make(Path(config))
        self._frames = frames
        self._period_s = period_s
        self._now = 0.0
        for row in range(history):
            self._now += period_s
            follow_relays(self._now, self._step(self._now, frames[row % len(frames)]))

    def one_round(self):
        step, now, period_s = self._step, self._now, self._period_s
        start = time.process_time()
        for frame in self._frames:
            now += period_s
            verdict = step(now, frame)
        seconds = time.process_time() - start
        self._now = now
        return 1e6 * seconds / len(self._frames), verdict.state


def main():
    assert Path(edge.__file__).is_relative_to(Path.cwd()), "another tree's monitor was imported"
    for line in sys.stdin:
        if request := json.loads(line):  # an empty request is one more round
            run = Run(**request)
        print(json.dumps(run.one_round()), flush=True)


if __name__ == "__main__":
    main()
