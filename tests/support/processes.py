"""Real mctree processes, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import psutil

Found = TypeVar("Found")

PATIENCE_S = 300  # a worker's first start compiles the learner
_PAUSE_S = 0.03
_PACKAGE_FOLDERS = ("core", "service", "worker", "migrations")


def mctree_of(release: str | Path) -> tuple[str, ...]:
    """The `mctree` command that an interpreter has, or that of a checkout under this one."""
    if not Path(release).is_dir():
        return str(release), "-m", "mctree_service"
    folders = (str(Path(release).absolute() / name) for name in _PACKAGE_FOLDERS)
    return "env", f"PYTHONPATH={os.pathsep.join(folders)}", *mctree_of(sys.executable)


MCTREE = mctree_of(sys.executable)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(
    condition: Callable[[], Found | None],
    what: str,
    seconds: float = 120,
    pause_s: float = _PAUSE_S,
) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(pause_s)
    return found


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with `settings` in place of the user's own."""
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("MCTREE_")}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # else every start compiles every module
    return {**inherited, **settings}


def plain_client(**options: Any) -> httpx.Client:
    """Without TLS, whose certificates take longer to load than most tests take to run."""
    return httpx.Client(timeout=PATIENCE_S, trust_env=False, verify=False, **options)


class Process:
    """One `mctree` command, run in `folder` and logging to a file there.

    `program` may be another release's, or begin with a command such as `prlimit`.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        program: Sequence[str] = MCTREE,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._log_file = folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        with self._log_file.open("wb") as log:
            self.popen = subprocess.Popen(
                [*program, *arguments],
                cwd=folder,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    def log(self) -> str:
        return self._log_file.read_text()

    def descendants(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.pid).children(recursive=True)
        return []

    def signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        def reached() -> object:
            if self.popen.poll() is not None:
                raise RuntimeError(f"The process ended before {what}:\n{self.log()}")
            return condition()

        wait_for(reached, what, PATIENCE_S)

    def exit_code(self) -> int:
        """Of a command that should end by itself. One that does not is stopped."""
        try:
            return self.popen.wait(PATIENCE_S)
        finally:
            self.stop()

    def stop(self) -> None:
        if self.popen.poll() is None:
            self.signal_group(signal.SIGCONT)
            self.popen.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(30)
            self.signal_group(signal.SIGKILL)
            self.popen.wait()


class Endpoint:
    """The address of an API, and a client for it."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        key = env.get("MCTREE_API_KEYS", "").split(",")[0]
        self.client = plain_client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {key}"} if key else {},
        )

    def health(self, probe: str = "ready") -> dict[str, Any]:
        """The probe's reply, or nothing while no process listens."""
        try:
            return dict(self.client.get(f"{self.url}/health/{probe}").json())
        except httpx.TransportError:
            return {}

    def finished(self, job_id: str, pause_s: float = _PAUSE_S) -> dict[str, Any]:
        def ended() -> dict[str, Any] | None:
            reply = self.client.get(f"/jobs/{job_id}")
            if reply.status_code == 503:
                return None
            job: dict[str, Any] = reply.raise_for_status().json()
            return None if job["status"] in ("queued", "running") else job

        return wait_for(ended, f"the end of {job_id}", 2 * PATIENCE_S, pause_s)


class Service(Endpoint):
    """`mctree serve`, with its data in `folder`. It may be entered again, as a restart."""

    def __init__(
        self, folder: Path, env: Mapping[str, str] | None = None, program: Sequence[str] = MCTREE
    ) -> None:
        self._program = program
        self.folder = folder
        self.env = dict(env or {})
        super().__init__(self.env)

    def __enter__(self) -> Self:
        arguments = ["serve", "--port", str(self.port), "--data-dir", str(self.folder / "data")]
        self.process = Process(arguments, self.folder, self.env, self._program)
        try:
            self.process.wait_until(lambda: self.health().get("workers"), "the service started")
        except BaseException:
            self.process.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stop()


class Deployment:
    """APIs and workers that are started one by one, each in a folder of its own."""

    def __init__(
        self, folder: Path, env: Mapping[str, str], program: Sequence[str] = MCTREE
    ) -> None:
        self.env = dict(env)
        self.program = program
        self._folder = folder
        self._processes: list[Process] = []

    def __enter__(self) -> Self:
        migration = self.start("migrate")
        if migration.exit_code():
            raise RuntimeError(migration.log())
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            for part in (signal.SIGCONT, signal.SIGTERM):
                if process.popen.poll() is None:
                    process.popen.send_signal(part)
        for process in self._processes:
            process.stop()

    def start(self, *arguments: str) -> Process:
        folder = self._folder / f"part-{len(self._processes)}"
        process = Process(arguments, folder, self.env, self.program)
        self._processes.append(process)
        return process

    def log(self) -> str:
        return "".join(process.log() for process in self._processes)

    def api(self, *arguments: str) -> tuple[Endpoint, Process]:
        endpoint = Endpoint(self.env)
        process = self.start("api", "--port", str(endpoint.port), *arguments)
        process.wait_until(lambda: endpoint.health("live"), "the API started")
        return endpoint, process

    def worker(self, *arguments: str) -> Process:
        process = self.start("worker", *arguments)
        process.wait_until(process.descendants, "the worker started")
        return process
