"""Running many fits: here, on several cores, or on a Dask cluster. The results are the same."""

import itertools
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection, wait

import joblib
import numpy as np
from tqdm import tqdm

from edge.errors import UserError, install_hint
from edge.model.card import Ints
from trainer.dataset import Dataset
from trainer.fitting.threads import one_thread
from trainer.fitting.training import Fitted, train
from trainer.recipe import Recipe

Job = tuple[Recipe, Ints]  # a method, and the rows to leave out
Done = tuple[Fitted, float]  # and its CPU seconds

NO_ROWS = np.empty(0, dtype=np.int64)  # to leave out, for a fit to all of them
WORTH_PROCESSES = 5000  # rows in all the fits; below this, starting them takes longer than the work
MOST_BIG_FITS = 4  # at once, by default, to bound memory
CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Workers:
    """Says where fits run, and whether a progress bar is shown on standard error."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def fit_all(self, data: Dataset, jobs: list[Job]) -> list[Done]:
        """Fit a model for each job, and return the results in the order of `jobs`."""
        done = []
        with tqdm(
            total=len(jobs), desc="tuning", unit="fit", disable=not self.progress, mininterval=0.5, miniters=0
        ) as bar:
            steps = itertools.count(1)

            def on_step() -> None:
                bar.set_postfix_str(f"step {next(steps)}", refresh=False)
                bar.update(0)

            results = self._on_cluster(data, jobs) if self.scheduler else self._here(data, jobs, on_step)
            for result in results:
                done.append(result)
                bar.update()
        return done

    def _here(self, data: Dataset, jobs: list[Job], on_step: Callable[[], None]) -> Iterator[Done]:
        # A big fit is large matrix products, which threads can run side by side on one copy of the table.
        big = all(recipe.is_exact_lssvm and recipe.reduced_size(len(data.rows)) for recipe, _ in jobs)
        count = self._how_many_at_once(data, jobs, big)
        if big or count == 1:
            threads = joblib.Parallel(count, prefer="threads", return_as="generator")
            return threads(joblib.delayed(_fit)(data, job, on_step) for job in jobs)
        reading_end, _ = _parent_pipe()
        processes = joblib.Parallel(
            count, return_as="generator", initializer=_exit_with_parent, initargs=(reading_end,)
        )
        return processes(joblib.delayed(_fit)(data, job) for job in jobs)

    def _how_many_at_once(self, data: Dataset, jobs: list[Job], big: bool) -> int:
        if self.jobs:
            return min(len(jobs), joblib.effective_n_jobs(self.jobs))
        if len(data.rows) * len(jobs) <= WORTH_PROCESSES:
            return 1
        cores = min(joblib.cpu_count(), MOST_BIG_FITS) if big else joblib.cpu_count()
        return min(len(jobs), joblib.effective_n_jobs(cores))

    def _on_cluster(self, data: Dataset, jobs: list[Job]) -> Iterator[Done]:
        try:
            from distributed import Client  # only the cluster extra has it
        except ModuleNotFoundError:
            raise UserError(install_hint("Dask", "cluster")) from None
        try:
            client = Client(self.scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"--scheduler {self.scheduler}: {error}; check that `dask scheduler` runs there"
            ) from None
        with client:
            if not client.nthreads():
                raise UserError(f"--scheduler {self.scheduler} has no workers; start some with `dask worker`")
            [shared] = client.scatter([data], hash=False)
            futures = [client.submit(_fit, shared, job, pure=False) for job in jobs]
            for future in futures:
                yield future.result()


def _fit(data: Dataset, job: Job, on_step: Callable[[], None] = lambda: None) -> Done:
    recipe, left_out = job
    start = time.thread_time()
    with one_thread():
        fitted = train(data.without(left_out), recipe, on_step)
    return fitted, time.thread_time() - start


@cache
def _parent_pipe() -> tuple[Connection, Connection]:
    """Return the reading and writing ends of a pipe that stays open, and empty, while this process lives.

    No other process has the writing end. Every operating system closes it when this one ends, even by a kill.
    """
    return multiprocessing.Pipe(duplex=False)


def _exit_with_parent(reading_end: Connection) -> None:
    """Make this worker process exit when its parent ends. joblib's resource trackers then clean up and exit."""

    def watch() -> None:
        wait([reading_end])
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
