"""PostgreSQL and Redis servers of our own, which may be killed without harm to anyone."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import psutil
import psycopg
import redis

from tests.support.processes import MCTREE, Deployment, free_port, wait_for


def postgres_programs() -> Path | None:
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, programs: Path) -> None:
        self._programs = programs
        self.port = free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self) -> Self:
        self._folder = tempfile.mkdtemp(prefix="mctree-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=mctree", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if Path(self._folder, "postmaster.pid").exists():
            self.kill()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "--wait", "--log", f"{self._folder}/log", "-o", options)

    def kill(self) -> None:
        """As in a crash: no checkpoint, and recovery at the next start."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its processes stand still, while the kernel keeps their connections open."""
        first = psutil.Process(int(Path(self._folder, "postmaster.pid").read_text().split()[0]))
        first.suspend()
        processes = [first, *first.children()]
        try:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def new_database(self, options: str = "") -> str:
        server, name = f"postgresql://mctree@127.0.0.1:{self.port}", f"db_{secrets.token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), "-D", self._folder, *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )


class Redis:
    def __init__(self, *options: str) -> None:
        self._options = options
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        """Empty, whatever it held before."""
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([*command, *self._options], stdout=subprocess.DEVNULL)
        wait_for(self._answers, "Redis")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False


@contextmanager
def sqlite_site(program: Sequence[str] = MCTREE) -> Iterator[Deployment]:
    """A migrated deployment in a temporary folder."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder), {"MCTREE_DATA_DIR": folder}, program) as site,
    ):
        yield site


def production_site(
    stack: ExitStack, settings: Mapping[str, str]
) -> tuple[Deployment, Postgres, Redis]:
    """A migrated deployment on servers of its own, all of which end with `stack`."""
    programs = postgres_programs()
    if programs is None or shutil.which("redis-server") is None:
        raise SystemExit("This needs PostgreSQL's initdb and redis-server.")
    postgres, broker = stack.enter_context(Postgres(programs)), stack.enter_context(Redis())
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    urls = {"MCTREE_DATABASE_URL": postgres.new_database(), "MCTREE_BROKER_URL": broker.url}
    return stack.enter_context(Deployment(folder, {**urls, **settings})), postgres, broker
