"""`mctree trees`."""

import sys

import click

from mctree_service.commands.client import Api, Failure, Json, given
from mctree_service.commands.display import show, show_candidates, show_json
from mctree_service.commands.flags import EXIT_CODES, client_options, filter_options


@click.command(epilog=EXIT_CODES)
@click.argument("job_id", metavar="[JOB]", required=False)
@filter_options
@click.option("--top", type=int, metavar="N", help="List the N best trees, whatever their size.")
@click.option("--show", "tree_id", metavar="TREE", help="Print this tree instead.")
@click.option("--format", help="With --show: text (the default), json, sql, python, dot or svg.")
@client_options
def trees(
    api: Api,
    job_id: str | None,
    filters: Json,
    top: int | None,
    tree_id: str | None,
    format: str | None,
    as_json: bool,
) -> None:
    """List a job's best tree of each size, or print one tree.

    JOB is the newest job unless given.

    \b
    Examples:
      mctree trees --max-leaves 8 --exclude age
      mctree trees --show TREE --format sql
    """
    if tree_id is not None:
        if job_id or top or given(filters) or (format and as_json):
            raise click.UsageError("--show takes only one of --format and --json.")
        return _show_tree(api, tree_id, format or "text", as_json)
    if format is not None:
        raise click.UsageError("--format needs --show TREE.")
    job = api.job(job_id)
    listing = api.get(
        "jobs", job["id"], "frontier" if top is None else "trees", limit=top, **filters
    )
    if as_json:
        return show_json({"job_id": job["id"], **listing})
    if not listing["items"]:
        raise no_tree(job)
    show(f"Job {job['id']} ({job['status']}), predicting {job['options']['target']}:\n")
    return show_candidates(job, listing["items"])


def no_tree(job: Json) -> Failure:
    if job["n_candidates"]:
        return Failure(f"No tree of job {job['id']} passes these filters.")
    return Failure(f"Job {job['id']} ({job['status']}) has no trees. {job['error'] or ''}".strip())


def _show_tree(api: Api, tree_id: str, format: str, as_json: bool) -> None:
    if as_json:
        show_json(api.get("trees", tree_id))
    elif format == "text" or sys.stdout.isatty():
        show(api.tree_text(tree_id, format).rstrip("\n"))
    else:  # code on its way to a file must not be altered
        click.echo(api.tree_text(tree_id, format).encode(), nl=False)
