"""The simulated mine with a model, and a change of that model that is cut off at a chosen write."""

import math
import os
import shutil
from contextlib import suppress
from pathlib import Path
from unittest import mock

from edge import client
from edge.client import DaemonDown
from edge.control import Request
from tests.simulation.configs import Config
from tests.simulation.disk import REAL, Disk
from tests.simulation.scheduler import Condition, Process
from tests.simulation.world import World

TICK_S = 0.001


class UpdatableConfig(Config):
    def text(self, site):
        return f"""name = "face-1"
model = {{ path = "state/live.lssvm", alarm = ["high"] }}
updates.trust = ["mine.pub"]
{super().text(site)}"""


class CuttingDisk(Disk):
    """Stands still at a chosen write. A power cut undoes all of a new file that was not synced."""

    def __init__(self, scheduler, folder):
        super().__init__(scheduler, folder)
        self.writes_left = math.inf
        self._new_files = {}  # by descriptor, until they are synced
        self._renamed = []  # each path, and what it held before its folder was last synced

    def crash(self, power_cut):
        super().crash(power_cut)
        if power_cut:
            for path in filter(Path.exists, self._new_files.values()):
                os.truncate(path, path.stat().st_size // 2)
            for path, old in reversed(self._renamed[:-1] or self._renamed):  # a card may keep only the last
                path.write_bytes(old) if old else path.unlink(missing_ok=True)
        self._new_files, self._renamed = {}, []

    def system_calls(self):
        return super().system_calls() | {"replace": self._replace}

    def _begin_write(self, path):
        is_on_card = super()._begin_write(path)
        if is_on_card:
            self.writes_left -= 1
            if self.writes_left == -1:
                self._scheduler.wait()
        return is_on_card

    def _open(self, path, flags, *arguments, **options):
        descriptor = super()._open(path, flags, *arguments, **options)
        if flags & os.O_TRUNC:
            self._new_files[descriptor] = Path(path)
        return descriptor

    def _replace(self, source, target):
        self._begin_write(target)
        self._renamed.append((Path(target), Path(target).exists() and Path(target).read_bytes()))
        self._new_files = {
            key: Path(target) if path == Path(source) else path for key, path in self._new_files.items()
        }
        REAL["replace"](source, target)

    def _sync_new(self, descriptor):
        if self._paths[descriptor]:
            super()._sync_new(descriptor)
            self._new_files.pop(descriptor, None)
        elif self._begin_write(self._folder):
            self._renamed = []


class UpdatedWorld(World):
    """Has two more actions. `change` is a function of the config's path, and runs as a process of its own."""

    def __init__(self, history, folder, public_key, files):
        super().__init__(history, folder)
        self.config = UpdatableConfig(self.site.limits)
        self.disk = CuttingDisk(self.scheduler, self.state_dir)
        self.was_cut = False
        self.seen = []  # at each look: the daemon's verdict, and the checksums of its model and candidate
        self._files = files
        shutil.copy(public_key, folder / "mine.pub")

    def _simulate_the_machine(self, stack):
        super()._simulate_the_machine(stack)
        stack.enter_context(mock.patch.object(client, "ask", self._ask_through_socket))
        for name, source in self._files.items():
            shutil.copy(source, self.state_dir / name)

    def _ask_through_socket(self, _, request):
        replies, requests = [], self._requests
        done = Condition(self.scheduler)

        def serve():
            with suppress(TimeoutError):
                replies.append(requests.ask(request))
            done.notify_all()

        self.scheduler.spawn(serve, self.process)
        if not done.wait_for(lambda: replies, client.TIMEOUT_S):
            raise DaemonDown("no answer")
        return replies[0]

    def _run_aside(self, job, until=lambda: False):
        process = Process()
        task = self.scheduler.spawn(job, process)
        while not (task.dead or until()):
            self._wait(TICK_S)
        self.scheduler.kill(process)

    def _change(self, change):
        self._run_aside(lambda: change(self._path))

    def _cut_change(self, argument):
        change, writes, cut = argument
        self.disk.writes_left = writes
        self._run_aside(lambda: change(self._path), until=lambda: self.disk.writes_left < 0)
        self.was_cut = self.disk.writes_left < 0
        self.disk.writes_left = math.inf
        getattr(self, "_" + cut)(None)

    def _look(self, _):
        def look():
            snapshot = client.ask(None, Request())
            files = {path.name: path.read_bytes() for path in self.state_dir.glob("[!.]*") if path.is_file()}
            self.seen.append((snapshot.verdict, snapshot.facts.model, snapshot.facts.candidate, files))

        self._run_aside(look)
