"""What the tests and the trials share."""

import gc
import os
import signal

import pytest

# Idle threads of the maths libraries would spin, and take the processor from the other workers.
os.environ.update(OPENBLAS_THREAD_TIMEOUT="4", OMP_WAIT_POLICY="passive")
gc.set_threshold(50_000)  # each search for garbage walks thousands of collected tests


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Return two workers more than there are cores, since many tests wait for a daemon."""
    return os.cpu_count() + 2


@pytest.fixture(scope="session", autouse=True)
def children_hear_signals():
    """Let the commands under test be signalled, however pytest was started.

    A shell's `&` ignores SIGINT and SIGQUIT, and nohup ignores SIGHUP. A child process inherits an ignored
    signal, but gets the default for one that its parent handles.
    """
    handlers = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGHUP: lambda *_: None,  # pytest itself must still outlive its terminal
        signal.SIGQUIT: lambda *_: None,
    }
    for number, handler in handlers.items():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handler)
