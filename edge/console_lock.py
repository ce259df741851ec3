"""The lock on the files that consoles write."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from edge.state import StateFolder


@contextmanager
def write_lock(folder: StateFolder) -> Iterator[None]:
    """Wait until no other console is writing the PIN or the model, and keep others out meanwhile."""
    with ExitStack() as stack:
        with suppress(OSError):  # where no lock can be made, the write itself fails, and says why
            flags = os.O_RDONLY | os.O_CREAT | os.O_NONBLOCK  # a pipe in its place must not hang the console
            descriptor = os.open(folder.console_lock, flags, 0o664)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.fchmod(descriptor, 0o664)  # whatever the umask of the first console was
        yield
