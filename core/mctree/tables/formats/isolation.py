"""Parsing a binary file in a process of its own, since native parsers crash on damaged files.

A helper process loads the parsers once, and forks for each file. It ends with its caller.
"""

import io
import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from mctree.errors import Malformed, MctreeError
from mctree.limits import Limits
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.sheet import Sheet, SizeGuard

# What any file may take, and what each byte of its content adds: several times the most measured.
_SECONDS, _SECONDS_A_BYTE = 3, 2e-6
_MEMORY, _MEMORY_A_BYTE = 512 << 20, 12
_MOST_MEMORY_A_BYTE = 3  # of the limit on content, whatever a file declares
_BYTES_A_CELL = 8
_PATIENCE = 20  # seconds on the clock for one on the processor, which a stuck parser never uses
_SENT_BYTES = 1 << 21  # a larger file is shared, not copied
_HELPER = [sys.executable, "-Pc", f"from {__name__} import serve; serve()"]


class Allowance(SizeGuard):
    """Also the parser's time and memory, which grow with the size that its file declares."""

    def check(self, n_rows: int, n_columns: int, *, with_titles: bool = False) -> None:
        super().check(n_rows, n_columns, with_titles=with_titles)
        self.grant(n_rows * n_columns * _BYTES_A_CELL)

    def check_cells(self, n_cells: int) -> None:
        super().check_cells(n_cells)
        self.grant(n_cells * _BYTES_A_CELL)

    def expect(self, n_bytes: int) -> None:
        """The size of the content, unpacked."""
        if n_bytes > self.limits.max_decompressed_bytes:
            raise self.unpacks_too_far()
        self.grant(n_bytes)

    def grant(self, n_bytes: int) -> None:
        """Only a forked process is rationed."""


class _Rationed(Allowance):
    _granted = -math.inf

    def grant(self, n_bytes: int) -> None:
        if n_bytes < self._granted + 100_000:  # too little to matter
            return
        import resource

        _Rationed._granted, seconds = n_bytes, _SECONDS + n_bytes * _SECONDS_A_BYTE
        signal.setitimer(signal.ITIMER_PROF, max(seconds - time.process_time(), 1))
        signal.setitimer(signal.ITIMER_REAL, seconds * _PATIENCE)
        most = _MOST_MEMORY_A_BYTE * self.limits.max_decompressed_bytes
        memory = _MEMORY + min(n_bytes * _MEMORY_A_BYTE, most)
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        with suppress(ValueError, OSError):  # macOS refuses a limit this low
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


Reader = Callable[[BinaryIO, ReadOptions, Allowance, Collection[str]], Sheet]

_lock = threading.Lock()
_helper: tuple[subprocess.Popen[bytes], socket.socket] | None = None


def read_apart(
    what: str,
    read: Reader,
    file: BinaryIO,
    options: ReadOptions,
    guard: SizeGuard,
    known: Collection[str],
) -> Sheet:
    """`what` names the format to its user. Whatever else stops `read` counts as damage."""
    if not hasattr(os, "fork"):  # Windows, where no service runs
        return read(file, options, Allowance(guard.limits, guard.row_limit), known)
    # A caller's subclasses would make each process import the caller.
    options = ReadOptions.model_construct(**vars(options))
    allowance = _Rationed(Limits.model_construct(**vars(guard.limits)), guard.row_limit)
    with ExitStack() as stack:
        shared = []
        if file.seek(0, 2) > _SENT_BYTES:
            with suppress(OSError):  # it is no file on a disk
                shared.append(file.fileno())
                file.flush()
        file.seek(0)
        for descriptor in shared:  # the file's buffer relies on its position
            stack.callback(os.lseek, descriptor, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
        request = read, None if shared else file.read(), options, allowance, set(known)
        with suppress(EOFError, ConnectionError, pickle.UnpicklingError), _fork(shared) as stream:
            pickle.dump(request, stream, 5)
            stream.flush()
            sheet, n_columns = pickle.load(stream)
            if not isinstance(sheet, Sheet):
                raise sheet
            sheet.columns = [pickle.load(stream) for _ in range(n_columns)]
            return sheet
    raise Malformed(
        f"The {what} is damaged or cut short, or needs more time or memory than there is for it. "
        "Save it again, or as CSV."
    )


def _fork(shared: list[int]) -> io.BufferedRWPair:
    """A stream to a new process, which has the descriptors `shared`."""
    global _helper
    with _lock:
        for _ in range(2):  # the helper may have been killed since the last file
            _helper = _helper or _start_helper()
            mine, theirs = socket.socketpair()
            with mine, suppress(ConnectionError):
                with theirs:
                    socket.send_fds(_helper[1], [b"."], [theirs.fileno(), *shared])
                mine.settimeout(None)
                if mine.recv(1):
                    return mine.makefile("rwb")
            _helper[1].close()
            _helper[0].wait()
            _helper = None
    raise MemoryError("No process could be started to read the file.")


def _start_helper() -> tuple[subprocess.Popen[bytes], socket.socket]:
    mine, theirs = socket.socketpair()
    lean = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    env = {**os.environ, **lean, "PYTHONPATH": os.pathsep.join(sys.path)}
    with theirs:
        # A parser's last words may quote the file, and would break the log's format.
        given, quiet = theirs.fileno(), subprocess.DEVNULL
        process = subprocess.Popen(
            _HELPER, stdin=given, stdout=quiet, stderr=quiet, env=env, start_new_session=True
        )
    return process, mine


def serve() -> None:
    import resource

    import pyarrow.parquet
    import pyreadstat  # noqa: F401

    pyarrow.array([""])  # its first call is slow
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    caller = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(caller, 1, 2)[1]:
        if not os.fork():
            try:
                caller.close()
                _answer(*descriptors)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


def _answer(connection: int, shared: int | None = None) -> None:
    with suppress(OSError):  # if memory runs out, Linux ends this process first
        Path("/proc/self/oom_score_adj").write_text("1000")
    os.write(connection, b".")
    stream = socket.socket(fileno=connection).makefile("rwb")
    read, content, options, allowance, known = pickle.load(stream)
    file = io.BytesIO(content) if shared is None else os.fdopen(shared, "rb")
    allowance.grant(file.seek(0, 2))
    try:
        sheet = read(file, options, allowance, known)
    except MctreeError as error:
        pickle.dump((error, 0), stream)
    else:
        pickle.dump((replace(sheet, columns=[]), len(sheet.columns)), stream, 5)
        while sheet.columns:  # one by one, so that the table is never held twice
            pickle.dump(replace(sheet.columns.pop(0)), stream, 5)
    stream.flush()
