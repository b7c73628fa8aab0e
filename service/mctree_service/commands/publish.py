"""`mctree publish`."""

import sys
from functools import partial

import click

from mctree_service.commands.choosing import best_tree
from mctree_service.commands.client import NOT_FOUND, Api, Failure, Json, given
from mctree_service.commands.display import show, show_json, tell, warn
from mctree_service.commands.flags import EXIT_CODES, client_options, filter_options

_SCHEMA_CHANGE = 409


@click.command(epilog=EXIT_CODES)
@click.argument("name")
@click.argument("tree_id", metavar="[TREE]", required=False)
@click.option("--job", "job_id", metavar="JOB", help="Choose from this job, not the newest.")
@filter_options
@click.option("--version", type=int, metavar="N", help="Roll back to this version instead.")
@click.option(
    "--if-version",
    type=click.IntRange(min=0),
    metavar="N",
    help="Refuse unless this is still the latest version; 0 for a new name.",
)
@click.option("--note", help="Kept with the version.")
@click.option(
    "--allow-schema-change",
    is_flag=True,
    help="Allow another target, outcome, event, classes or column kinds.",
)
@client_options
def publish(
    api: Api,
    name: str,
    tree_id: str | None,
    job_id: str | None,
    filters: Json,
    version: int | None,
    if_version: int | None,
    note: str | None,
    allow_schema_change: bool,
    as_json: bool,
) -> None:
    """Serve a tree as a new version of the model NAME.

    Without TREE, it is the newest job's best tree that passes the filters. If someone else
    publishes NAME meanwhile, this is refused.

    \b
    Examples:
      mctree publish loans --max-leaves 8
      mctree publish loans --version 1
    """
    ways = [tree_id is not None, version is not None, bool(job_id or given(filters))]
    if sum(ways) > 1:
        raise click.UsageError("Give only one of: TREE, --version, or --job and filters.")
    latest = _latest_version(api, name) if if_version is None else if_version
    if tree_id is None and version is None:
        tree_id = best_tree(api, job_id, filters)
    body = {"tree_id": tree_id, "version": version, "note": note}
    served = _serve(api, name, latest, given(body) | {"allow_schema_change": allow_schema_change})
    warn(served["warnings"])
    if as_json:
        show_json(served)
        return
    show(
        f"Model {served['name']}, version {served['version']}, serves tree {served['tree_id']} "
        f"({served['n_leaves']} leaves, predicting {served['target']})."
    )
    show(f"To use it: mctree predict FILE --model {served['name']}")


def _latest_version(api: Api, name: str) -> int:
    try:
        return int(api.get("models", name, include_stopped=True)["version"])
    except Failure as failure:
        if failure.status != NOT_FOUND:
            raise
        return 0


def _serve(api: Api, name: str, latest: int, body: Json) -> Json:
    """At a terminal, a change that could break the model's callers is put to the user."""
    publish = partial(api.json, "PUT", "models", name, headers={"If-Match": f'"{latest}"'})
    try:
        return publish(json=body)
    except Failure as failure:
        differences, can_be_allowed, _ = failure.message.partition(" Set allow_schema_change")
        if failure.status != _SCHEMA_CHANGE or not can_be_allowed or not sys.stdin.isatty():
            raise
    tell(differences)
    click.confirm("Serve it anyway? Programs that call the model may break.", abort=True, err=True)
    return publish(json=body | {"allow_schema_change": True})
