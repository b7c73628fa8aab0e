"""The `mctree` command. Heavy imports wait inside the commands, so that `--help` is quick."""

import functools
import os
import secrets
import socket
import sys
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from mctree.errors import MctreeError
from mctree.version import __version__
from mctree_service.commands import CLIENT_COMMANDS
from mctree_service.commands.flags import Command

if TYPE_CHECKING:
    from mctree.settings import Settings


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="mctree")
def main() -> None:
    """Learn small decision trees, and serve them with explanations.

    Start with `mctree serve`, then `mctree train FILE --target COLUMN` in another terminal.
    """


for client_command in CLIENT_COMMANDS:
    main.add_command(client_command)


def _with_settings(command: Command) -> Command:
    """Pass the command its settings, and show our errors without a traceback."""

    @click.option(
        "--data-dir",
        type=click.Path(file_okay=False),
        help="Folder of the embedded database and broker.  [default: ./mctree-data]",
    )
    @functools.wraps(command)
    def run(data_dir: str | None, **arguments: Any) -> None:
        from mctree.logs import configure_logs
        from mctree.settings import load_settings

        if data_dir is not None:
            os.environ["MCTREE_DATA_DIR"] = data_dir  # for the processes that we start, too
        try:
            settings = load_settings()
            configure_logs(settings.log_level)
            command(settings, **arguments)
        except MctreeError as error:
            raise click.ClickException(error.detail) from None

    return run


def _listening(command: Command) -> Command:
    anonymous_help = "Listen beyond this machine though no key is set."
    command = click.option("--allow-anonymous", is_flag=True, help=anonymous_help)(command)
    command = click.option("--port", type=click.IntRange(1, 65535), default=8000)(command)
    return click.option("--host", default="127.0.0.1", help="Address to listen on.")(command)


@main.command()
@_listening
@_with_settings
def serve(settings: "Settings", host: str, port: int, allow_anonymous: bool) -> None:
    """Migrate, then run the API and a worker until Ctrl-C."""
    from mctree.broker import BrokerUnavailable, declare_queue, make_celery
    from mctree_service.process.server import listen, run_api
    from mctree_service.process.supervisor import Part

    listener = listen(host, port, settings, allow_anonymous)
    _migrate(settings)
    with suppress(BrokerUnavailable):  # jobs wait for it; readiness says so
        declare_queue(make_celery(settings.broker()))
    # A restarted worker keeps the name, and so takes its jobs back without waiting for the lease.
    name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
    run_api(listener, 1, [Part("worker", ["mctree_worker", "--name", name])])


@main.command()
@_listening
@click.option("--workers", type=click.IntRange(min=1), default=1, help="API processes.")
@_with_settings
def api(settings: "Settings", host: str, port: int, allow_anonymous: bool, workers: int) -> None:
    """Run the API alone."""
    from mctree.broker import make_celery
    from mctree_service.process.server import listen, run_api

    listener = listen(host, port, settings, allow_anonymous)
    _require_current_schema(settings)
    make_celery(settings.broker())  # a wrong URL is refused here, not at every restart
    run_api(listener, workers)


@main.command()
@click.option("--concurrency", type=click.IntRange(min=1), default=1, help="Jobs at a time.")
@_with_settings
def worker(_settings: "Settings", concurrency: int) -> None:
    """Run a worker alone. SIGTERM hands its jobs back to the queue."""
    arguments = ["-P", "-m", "mctree_worker", "--concurrency", str(concurrency)]
    os.execv(sys.executable, [sys.executable, *arguments])


@main.command()
@_with_settings
def migrate(settings: "Settings") -> None:
    """Make or upgrade the database's tables."""
    _migrate(settings)
    click.echo("The database is up to date.")


def _migrate(settings: "Settings") -> None:
    import mctree_migrations
    from mctree.store import Database

    with closing(Database(settings.database())) as database:
        mctree_migrations.migrate(database)


def _require_current_schema(settings: "Settings") -> None:
    from mctree.store import Database
    from mctree_migrations import require_current_schema

    with closing(Database(settings.database())) as database:
        require_current_schema(database)
