"""What the tests and the trials share."""

import os
import signal

import pytest


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Return one worker more than there are cores, since many tests wait for a daemon."""
    return os.cpu_count() + 1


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
