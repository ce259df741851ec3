"""Simulated time, and threads that take turns on it in an order that a seed decides."""

import heapq
import math
import random
from functools import partial
from types import SimpleNamespace

from greenlet import GreenletExit, getcurrent, greenlet

EPOCH = 1.8e9


class Process:
    """A group of tasks that are paused or killed together."""

    def __init__(self):
        self.alive = True
        self.paused_until = -math.inf
        self.tasks = []


class Scheduler:
    """Runs one task at a time, until that task waits. The caller of `run_until` is no task, and never waits."""

    def __init__(self, seed):
        self.now = 1000.0
        self._chance = random.Random(seed)
        self._due = []
        self._home = getcurrent()

    def spawn(self, job, process=None):
        """Start a task, in the caller's process unless another is given."""
        task = greenlet(job, self._home)
        task.process = process or getcurrent().process
        task.turn = 0
        task.process.tasks.append(task)
        self.wake(task)
        return task

    def wake(self, task, at=None):
        """Give a task a turn now, or at a later time. Its first turn cancels the others that it was given."""
        heapq.heappush(self._due, (at or self.now, self._chance.random(), task.turn, task))

    def wait(self, timeout_s=None):
        task = getcurrent()
        stop_if_killed()
        if timeout_s is not None:
            self.wake(task, self.now + max(timeout_s, 1e-4))
        self._home.switch()

    def run_until(self, end):
        while self._due and self._due[0][0] <= end:
            self.now, _, turn, task = heapq.heappop(self._due)
            if turn != task.turn or task.dead:
                continue
            if self.now < task.process.paused_until:
                self.wake(task, task.process.paused_until)
            else:
                task.turn += 1
                task.switch()
        self.now = end

    def kill(self, process):
        """End every task of a process. Their `finally` blocks run, but can reach no port, disk or clock."""
        process.alive = False
        for task in process.tasks:
            while task:
                task.throw()

    def modules(self):
        """Return stand-ins for the standard library's modules, by name."""
        return {
            "time": SimpleNamespace(
                monotonic=lambda: self.now,
                time=lambda: EPOCH + self.now,
                time_ns=lambda: int(1e9 * (EPOCH + self.now)),
                thread_time=lambda: 0.0,  # computing takes no simulated time
                sleep=self.wait,
            ),
            "threading": SimpleNamespace(
                **{kind.__name__: partial(kind, self) for kind in (Condition, Event, Lock, Thread)}
            ),
        }


def stop_if_killed():
    """End the current task if its process was killed."""
    process = getattr(getcurrent(), "process", None)
    if process and not process.alive:
        raise GreenletExit


class Condition:
    """A stand-in for threading.Condition. It needs no lock, since no task is interrupted."""

    def __init__(self, scheduler):
        self._scheduler = scheduler
        self._waiting = []

    def __enter__(self):
        pass

    def __exit__(self, *_):
        pass

    def wait_for(self, happened, timeout=None):
        end = math.inf if timeout is None else self._scheduler.now + timeout
        task = getcurrent()
        while not happened():
            if self._scheduler.now >= end:
                return False
            self._waiting.append(task)
            self._scheduler.wait(None if timeout is None else end - self._scheduler.now)
            self._waiting.remove(task)
        return True

    def notify_all(self):
        for task in self._waiting:
            self._scheduler.wake(task)


class Event(Condition):
    _is_set = False

    def set(self):
        self._is_set = True
        self.notify_all()

    def clear(self):
        self._is_set = False

    def is_set(self):
        return self._is_set

    def wait(self, timeout=None):
        if timeout == 0:
            self._scheduler.wait(0)  # or a loop that polls would stop the clock
        return self.wait_for(self.is_set, timeout)


class Lock(Condition):
    _held = False

    def acquire(self, timeout=None):
        timeout = None if timeout is None else max(timeout, 1e-3)  # or a loop that polls would stop the clock
        free = self.wait_for(lambda: not self._held, timeout)
        self._held = True
        return free

    def release(self):
        self._held = False
        self.notify_all()


class Thread:
    def __init__(self, scheduler, target, name, daemon):
        self._scheduler = scheduler
        self._target = target
        self._started = False
        self._ended = Event(scheduler)

    def start(self):
        self._started = True
        self._scheduler.spawn(self._run)

    def is_alive(self):
        return self._started and not self._ended.is_set()

    def join(self, timeout):
        self._ended.wait(timeout)

    def _run(self):
        self._target()
        self._ended.set()
