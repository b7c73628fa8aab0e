"""`mctree trees`."""

import sys

import click

from mctree_service.commands.candidates import show_alternatives, show_candidates, show_sizes
from mctree_service.commands.choosing import beyond_search, no_tree
from mctree_service.commands.client import Api, Failure, Json, given
from mctree_service.commands.display import show, show_json, warn
from mctree_service.commands.figures import outcome_of
from mctree_service.commands.flags import EXIT_CODES, client_options, filter_options
from mctree_service.commands.panels import leaf_panels, show_panel
from mctree_service.commands.waiting import finish_job


@click.command(epilog=EXIT_CODES)
@click.argument("job_id", metavar="[JOB]", required=False)
@filter_options
@click.option(
    "--search", is_flag=True, help="If the job did not search these filters, run one that does."
)
@click.option("--top", type=int, metavar="N", help="List the N best trees that differ in columns.")
@click.option("--near-copies", is_flag=True, help="With --top: also trees of the same columns.")
@click.option("--own", is_flag=True, help="List the trees that users made, newest first.")
@click.option("--show", "tree_id", metavar="TREE", help="Print this tree instead.")
@click.option(
    "--table", "--risk", is_flag=True, help="With --show: its risk table, tariff or spreads."
)
@click.option("--format", help="With --show: text, json, sql, python, onnx, pmml, dot or svg.")
@click.option("--dialect", help="Of SQL, such as postgres, sqlite, mysql or snowflake.")
@click.option(
    "--output", help="Of SQL: label, probability, value, risk, leaf_id, or reason_1 to reason_4."
)
@click.option("--class", "class", help="The class of the SQL's probability or reasons.")
@client_options
def trees(
    api: Api,
    job_id: str | None,
    filters: Json,
    search: bool,
    top: int | None,
    near_copies: bool,
    own: bool,
    tree_id: str | None,
    table: bool,
    as_json: bool,
    **export: str | None,
) -> None:
    """List a job's best tree of each size and its alternatives, or print one tree.

    JOB is the newest job unless given.

    \b
    Examples:
      mctree trees --max-leaves 8 --exclude age
      mctree trees --show TREE --format sql --dialect postgres --output probability
    """
    if tree_id is not None:
        lists = job_id or top or own or search or near_copies or given(filters)
        if lists or bool(given(export)) + table + as_json > 1:
            raise click.UsageError("--show takes only one of --format, --table and --json.")
        if as_json:
            return show_json(api.get("trees", tree_id))
        return _show_leaves(api, tree_id) if table else _show_export(api, tree_id, export)
    if table or given(export):
        raise click.UsageError(f"--{next(iter(given(export)), 'table')} needs --show TREE.")
    if near_copies and top is None:
        raise click.UsageError("--near-copies needs --top N.")
    job, by_size = api.job(job_id), top is None and not own
    listed, query = "frontier" if by_size else "trees", filters | {"limit": top}
    if not by_size:
        query |= {"origin": "user"} if own else {"distinct": not near_copies}
    listing = api.get("jobs", job["id"], listed, **query)
    if search and not listing["searched"]:
        job = finish_job(api, api.json("POST", "jobs", json=listing["search_with"]), as_json)
        listing = api.get("jobs", job["id"], listed, **query)
    if by_size and not given(filters):
        listing["alternatives"] = api.get("jobs", job["id"], "alternatives")["items"]
    if as_json:
        return show_json({"job_id": job["id"], **listing})
    return _show_listing(api, job, listing, filters, by_size and not filters["leaves"])


def _show_listing(api: Api, job: Json, listing: Json, filters: Json, by_size: bool) -> None:
    if not listing["items"]:
        refusal = no_tree(job).message
        raise Failure(
            refusal if listing["searched"] else f"{refusal}\n{beyond_search(job, filters)}"
        )
    show(f"Job {job['id']} ({job['status']}), predicting {outcome_of(job)}:\n")
    if by_size:
        show_sizes(api, job, listing)
    else:
        show_candidates(api, job, listing)
    if not listing["searched"]:
        show(f"\n{beyond_search(job, filters)}")
    if listing.get("alternatives"):
        show_alternatives(api, job, listing["alternatives"])


def _show_leaves(api: Api, tree_id: str) -> None:
    tree = api.get("trees", tree_id)
    first, *others = leaf_panels(tree["panels"])
    show_panel(first, tree)
    for panel in others:
        show("")
        show_panel(panel)
    warn(tree["warnings"])


def _show_export(api: Api, tree_id: str, options: dict[str, str | None]) -> None:
    reply = api.export(tree_id, **options)
    if options["format"] not in (None, "text") and not sys.stdout.isatty():
        click.echo(reply.content, nl=False)  # code on its way to a file must not be altered
    elif reply.headers["Content-Type"] == "application/octet-stream":
        raise click.UsageError("This format is not text. Send it to a file with > FILE.")
    else:
        show(reply.text.rstrip("\n"))
