"""How one thread wakes another."""

import threading


class Bell:
    """Ends one thread's wait. A ring is kept until it is heard, and several count as one.

    Unlike an Event or a Queue, it never blocks the ringer, and it runs almost no Python. SimpleQueue will not do:
    before Python 3.13, its `get` waits for ever if it is woken with nothing to take just as its timeout ends.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()  # free while a ring is unheard
        self._lock.acquire()

    def ring(self) -> None:
        try:  # noqa: SIM105, as `suppress` would run more Python than all the rest
            self._lock.release()
        except RuntimeError:
            pass  # it has rung already

    def wait(self, timeout_s: float) -> bool:
        """Wait for a ring, and say whether there was one."""
        return self._lock.acquire(timeout=max(timeout_s, 0))
