"""Fits on several cores and on a cluster, and how they end."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest
from distributed import LocalCluster
from threadpoolctl import ThreadpoolController

from tests.support import (
    GAS_OPTIONS,
    GAS_TABLE,
    PATIENCE_S,
    installed,
    run,
    simulated_table,
    train,
)
from tests.trainer.fitting.rings import rings
from trainer.fitting import threads


def test_cores_and_a_cluster_give_the_same_files(tmp_path):
    def files(*options):
        arguments = ["export", table, "--label", "y", "--budget", 8, "-o", tmp_path / "m", *options]
        if "--jobs=1" in options:  # it starts no worker, so it can run in this process
            assert train(*arguments).exit_code == 0
        else:
            done = run("edge-train", *arguments)
            assert done.returncode == 0, done.stderr
        return (tmp_path / "m.lssvm").read_bytes(), (tmp_path / "m.onnx").read_bytes()

    table = simulated_table(tmp_path, *rings(200))
    with LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert files("--jobs=1") == files("--jobs=2") == files("--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 6
    assert files("--max-vectors", 20, "--jobs=1") == files("--max-vectors", 20, "--jobs=2")


def test_overlapping_fits_keep_one_blas_thread_and_then_give_the_callers_back():
    threads._controller.cache_clear()  # so that it knows the same libraries as this one
    blas = ThreadpoolController().select(user_api="blas")
    first, second = threads.one_thread(), threads.one_thread()
    with blas.limit(limits=2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert {each["num_threads"] for each in blas.info()} == {1}
        assert {each["num_threads"] for each in blas.info()} == {2}


def test_a_cluster_with_no_workers_is_named(tmp_path):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        result = train(
            "export", GAS_TABLE, *GAS_OPTIONS, "-o", tmp_path / "m", "--scheduler", cluster.scheduler_address
        )
    assert result.exit_code == 1 and "has no workers" in result.stderr


@contextmanager
def running(*arguments, until):
    """Start edge-train, and wait for a pattern on its standard error. End all its processes afterwards."""
    with subprocess.Popen(
        [installed("edge-train"), *map(str, arguments)],
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell's background job ignores SIGINT, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not re.search(until, shown := process.stderr.read1()):
                assert shown
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # which the resource trackers outlive, to clean up


@pytest.mark.parametrize(
    "options", [["--jobs", "1"], ["--jobs", "2"], ["--jobs", "2", "--max-vectors", "200"]]
)
def test_ctrl_c_leaves_the_old_files(tmp_path, options):
    table = simulated_table(tmp_path, *rings(900))
    (tmp_path / "m.lssvm").write_text("old")
    command = ["export", table, "--label", "y", "--budget", 99999, "-o", tmp_path / "m"]
    with running(*command, *options, until=b"tuning") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_S) == 1
    assert [path.read_text() for path in tmp_path.glob("*m.*")] == ["old"]


def test_a_killed_command_leaves_no_process_behind():
    command = ["compare", GAS_TABLE, *GAS_OPTIONS, "--seeds", 100, "--jobs", 2]
    with running(*command, until=rb" [1-9]\d*/\d+ ") as process:  # a worker has finished a fit
        process.kill()
        # The workers and their helpers share its standard error, which ends only with the last of them.
        process.communicate(timeout=PATIENCE_S)
