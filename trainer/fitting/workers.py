"""Running many fits: here, on several cores, or on a Dask cluster. The results are the same."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import joblib
from tqdm import tqdm

from edge.errors import UserError, install_hint
from edge.model.card import Ints
from trainer.dataset import Dataset
from trainer.fitting.threads import one_thread
from trainer.fitting.training import Fitted, train
from trainer.recipe import Recipe

Job = tuple[Recipe, Ints]  # a method, and the rows to leave out
Done = tuple[Fitted, float]  # and its CPU seconds

WORTH_PROCESSES = 10_000  # rows in all the fits; below this, starting them takes longer than the work
MOST_BIG_FITS = 4  # at once, by default, to bound memory
CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    scheduler: str | None = None
    quiet: bool = False

    def fit_all(self, data: Dataset, jobs: list[Job]) -> list[Done]:
        """In the order of `jobs`."""
        done = []
        with tqdm(
            total=len(jobs), desc="tuning", unit="fit", disable=self.quiet, mininterval=0.5, miniters=0
        ) as bar:
            steps = itertools.count(1)

            def on_step() -> None:
                bar.set_postfix_str(f"step {next(steps)}", refresh=False)
                bar.update(0)

            for result in self._on_cluster(data, jobs) if self.scheduler else self._here(data, jobs, on_step):
                done.append(result)
                bar.update()
        return done

    def _here(self, data: Dataset, jobs: list[Job], on_step: Callable[[], None]) -> Iterator[Done]:
        # A big fit is large matrix products, which threads can run side by side on one copy of the table.
        big = all(recipe.is_exact_lssvm and recipe.reduced_size(len(data.rows)) for recipe, _ in jobs)
        usual = min(joblib.cpu_count(), MOST_BIG_FITS if big else len(jobs))
        wanted = self.jobs or (usual if len(data.rows) * len(jobs) > WORTH_PROCESSES else 1)
        count = min(len(jobs), joblib.effective_n_jobs(wanted))
        reporter = on_step if big or count == 1 else None
        parallel = joblib.Parallel(count, prefer="threads" if big else "processes", return_as="generator")
        return parallel(joblib.delayed(_fit)(data, job, reporter) for job in jobs)

    def _on_cluster(self, data: Dataset, jobs: list[Job]) -> Iterator[Done]:
        try:
            from distributed import Client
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
            for future in [client.submit(_fit, shared, job, pure=False) for job in jobs]:
                yield future.result()


def _fit(data: Dataset, job: Job, on_step: Callable[[], None] | None = None) -> Done:
    one_thread()  # and never undone, as another fit may be running in this process
    recipe, left_out = job
    start = time.thread_time()
    return train(data.without(left_out), recipe, on_step or (lambda: None)), time.thread_time() - start
