"""Keeps the parts of the service running, and ends them all when told to stop."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import structlog

from mctree.supervised import SUPERVISOR_VARIABLE

_POLL_S = 0.1
_STOP_S = 20
_STEADY_S = 30
_LONGEST_PAUSE_S = 10

log = structlog.get_logger()


class Part:
    """A module to run, with its arguments. An API process is given the listener."""

    def __init__(
        self, name: str, arguments: Sequence[str], *, listener: socket.socket | None = None
    ) -> None:
        self._name = name
        self._arguments = arguments
        self._listener = listener
        self._process: subprocess.Popen[bytes] | None = None
        self._start_at = 0.0
        self._pause_s = 0.0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self._process is not None and not self.is_running():
            log.warning("restarting a part", part=self._name, status=self._process.returncode)
            self.kill()
            # A part that dies as it starts is retried ever more slowly.
            steady = now - self._start_at > _STEADY_S
            self._pause_s = 0 if steady else min(2 * self._pause_s + 0.25, _LONGEST_PAUSE_S)
            self._start_at = now + self._pause_s
        if self._process is None and now >= self._start_at:
            self._start_at = now
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", *self._arguments],
                env={**os.environ, SUPERVISOR_VARIABLE: str(os.getpid())},
                stdin=subprocess.DEVNULL,
                pass_fds=[self._listener.fileno()] if self._listener else [],
                # A worker gets Ctrl-C only through us, and once. An API stays in our process
                # group, so that killing the group frees the port at once.
                start_new_session=self._listener is None,
            )

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def ask_to_stop(self) -> None:
        if self._listener is not None:
            self._listener.close()  # or new connections would wait for nobody
        if self._process is not None:
            self._process.terminate()

    def kill(self) -> None:
        """End the part's process, and any child that it left."""
        if self._process is not None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
            self._process = None


def supervise(parts: Sequence[Part]) -> None:
    """Run the parts until a signal. A second signal hurries it."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, lambda received, _frame: signals.append(received))
    try:
        while not signals:
            for part in parts:
                part.keep_running()
            time.sleep(_POLL_S)
        for part in parts:
            part.ask_to_stop()
        time.sleep(_POLL_S)
        signals.clear()  # a terminal and make may each pass on the same Ctrl-C
        deadline = time.monotonic() + _STOP_S
        while any(p.is_running() for p in parts) and time.monotonic() < deadline and not signals:
            time.sleep(_POLL_S)
    finally:
        for part in parts:
            part.kill()
