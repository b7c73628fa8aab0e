"""Lets a process end with the one that started it, even if that one is killed outright."""

import os
import signal
import threading
import time

SUPERVISOR_VARIABLE = "MCTREE_SUPERVISOR_PID"


def stop_with_supervisor() -> None:
    """Does nothing unless `mctree serve` or `mctree api` started this process."""
    supervisor = os.environ.pop(SUPERVISOR_VARIABLE, None)
    if supervisor is not None:
        parent = int(supervisor)
        threading.Thread(target=_watch, args=[parent], name="parent-watch", daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)
