"""`mctree trees`."""

import sys

import click

from mctree_service.commands.choosing import no_tree
from mctree_service.commands.client import Api, Json, given
from mctree_service.commands.display import show, show_json, warn
from mctree_service.commands.figures import outcome_of, show_candidates
from mctree_service.commands.flags import EXIT_CODES, client_options, filter_options
from mctree_service.commands.panels import leaf_panel, show_panel


@click.command(epilog=EXIT_CODES)
@click.argument("job_id", metavar="[JOB]", required=False)
@filter_options
@click.option("--top", type=int, metavar="N", help="List the N best trees, whatever their size.")
@click.option("--own", is_flag=True, help="List the trees that users made, newest first.")
@click.option("--show", "tree_id", metavar="TREE", help="Print this tree instead.")
@click.option(
    "--table", "--risk", is_flag=True, help="With --show: its risk table, tariff or spreads."
)
@click.option("--format", help="With --show: text, json, sql, python, onnx, pmml, dot or svg.")
@click.option("--dialect", help="Of SQL, such as postgres, sqlite, mysql or snowflake.")
@click.option("--output", help="What the SQL gives: label, probability, value, risk or leaf_id.")
@click.option("--class", "class", help="Whose probability the SQL gives; by default the event's.")
@client_options
def trees(
    api: Api,
    job_id: str | None,
    filters: Json,
    top: int | None,
    own: bool,
    tree_id: str | None,
    table: bool,
    as_json: bool,
    **export: str | None,
) -> None:
    """List a job's best tree of each size, or print one tree.

    JOB is the newest job unless given.

    \b
    Examples:
      mctree trees --max-leaves 8 --exclude age
      mctree trees --show TREE --format sql --dialect postgres --output probability
    """
    if tree_id is not None:
        if job_id or top or own or given(filters) or bool(given(export)) + table + as_json > 1:
            raise click.UsageError("--show takes only one of --format, --table and --json.")
        if as_json:
            return show_json(api.get("trees", tree_id))
        return _show_leaves(api, tree_id) if table else _show_export(api, tree_id, export)
    if table or given(export):
        raise click.UsageError(f"--{next(iter(given(export)), 'table')} needs --show TREE.")
    job = api.job(job_id)
    listed = "trees" if own or top is not None else "frontier"
    origin = "user" if own else None
    listing = api.get("jobs", job["id"], listed, limit=top, origin=origin, **filters)
    if as_json:
        return show_json({"job_id": job["id"], **listing})
    if not listing["items"]:
        raise no_tree(job)
    show(f"Job {job['id']} ({job['status']}), predicting {outcome_of(job)}:\n")
    return show_candidates(api, job, listing["items"])


def _show_leaves(api: Api, tree_id: str) -> None:
    tree = api.get("trees", tree_id)
    show_panel(leaf_panel(tree["panels"]), tree)
    warn(tree["warnings"])


def _show_export(api: Api, tree_id: str, options: dict[str, str | None]) -> None:
    reply = api.export(tree_id, **options)
    if options["format"] not in (None, "text") and not sys.stdout.isatty():
        click.echo(reply.content, nl=False)  # code on its way to a file must not be altered
    elif reply.headers["Content-Type"] == "application/octet-stream":
        raise click.UsageError("This format is not text. Send it to a file with > FILE.")
    else:
        show(reply.text.rstrip("\n"))
