"""`mctree train`."""

import json
from typing import Any, BinaryIO

import click

from mctree_service.commands.candidates import show_sizes
from mctree_service.commands.client import NOT_FOUND, Api, Failure, Json, form, given
from mctree_service.commands.column_file import read_columns
from mctree_service.commands.cross_validate import run_folds, show_folds
from mctree_service.commands.display import show, show_json, warn
from mctree_service.commands.figures import outcome_of
from mctree_service.commands.flags import (
    EXIT_CODES,
    Decorator,
    client_options,
    dataset_options,
    fold_options,
    json_file,
    listed,
    log_options,
    pairs,
)
from mctree_service.commands.waiting import finish_job

_EARLY_STOPS = {
    "time_limit": ", stopped by the time limit",
    "memory": ", stopped by lack of memory",
}


def _of_columns(flag: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, multiple=True, metavar=metavar, callback=pairs, help=help)


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--target", metavar="COLUMN", help="The column to predict.")
@click.option(
    "--outcome", help="class, number, count or time; by default as the target's values suggest."
)
@click.option(
    "--exposure-column", metavar="COLUMN", help="Years at risk or the like; makes it a count."
)
@click.option("--event-column", metavar="COLUMN", help="How follow-up ended; the target is a time.")
@click.option("--event-value", metavar="VALUE", help="The event there; other values are censored.")
@click.option("--horizon", type=float, metavar="TIME", help="When risks are stated.")
@click.option("--like", metavar="JOB", help="Take this job's options, and its table unless given.")
@log_options
@click.option("--method", help="frontier (the default), uct, greedy or c45.")
@click.option(
    "--objective", help="Of classes: f1_macro (default), accuracy, balanced_accuracy, log_loss."
)
@click.option(
    "--positive-class", metavar="CLASS", help="The event. --monotone and --min-recall need it."
)
@click.option("--min-recall", type=float, metavar="SHARE", help="Find this share of the events.")
@click.option(
    "--columns",
    "column_file",
    type=click.File("rb"),
    help="A table with the heading column, and any of label, unit, direction, reason_code, levels, "
    "cost and fixed.",
)
@_of_columns(
    "--monotone", "COLUMN=WAY", "The risk or value is increasing or decreasing in it. Repeatable."
)
@_of_columns("--levels", "COLUMN=A,B,C", "Its categories in order, lowest first. Repeatable.")
@click.option("--weight-column", metavar="COLUMN", help="How much each row matters.")
@click.option("--count-column", metavar="COLUMN", help="How many identical cases each row is.")
@click.option(
    "--start-tree",
    type=click.File("rb"),
    callback=json_file,
    help="A tree's JSON, whose tests every tree starts with.",
)
@click.option("--max-leaves", type=int, metavar="N", help="The largest tree to look for.")
@click.option("--max-depth", type=int, metavar="N", help="The most tests on one path.")
@click.option(
    "--min-leaf-share", type=float, metavar="SHARE", help="No leaf holds less of the training rows."
)
@click.option(
    "--alternatives/--no-alternatives",
    default=None,
    help="Also search without each main column, as frontier does unless told.",
)
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Use it in no tree. Repeatable.")
@click.option(
    "--group-column",
    metavar="COLUMN",
    help="Keeps a person's rows together; by default a repeating identifier. false splits by row.",
)
@click.option("--test-fraction", type=float, help="Share of rows held out; 0.2 unless given.")
@click.option("--order-column", metavar="COLUMN", help="Hold out the latest rows by this date.")
@click.option("--test-file", type=click.File("rb"), help="Test rows of your own instead.")
@click.option("--time-limit", "time_limit_s", type=float, metavar="SECONDS", help="Stop by then.")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same trees.")
@click.option(
    "--set",
    "others",
    multiple=True,
    metavar="NAME=VALUE",
    callback=pairs,
    help="Any other job option of the API; a nested one is JSON. Repeatable.",
)
@click.option("--name", "job_name", help="A name for the job.")
@click.option("--cross-validate", is_flag=True, help="Then score each size on held-out folds.")
@fold_options
@click.option("--no-wait", is_flag=True, help="Print the job's id, and leave it running.")
@dataset_options
@client_options
def train(
    api: Api,
    file: BinaryIO | None,
    test_file: BinaryIO | None,
    logged: Json,
    column_file: BinaryIO | None,
    others: list[tuple[str, str]],
    monotone: list[tuple[str, str]],
    levels: list[tuple[str, str]],
    cross_validate: bool,
    folding: Json,
    reading: Json,
    no_wait: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn trees from a table, and show the best of each size.

    FILE is CSV, a workbook, JSON, Parquet, or a file of SPSS, Stata or SAS; - is standard input.
    Ctrl-C cancels the job and keeps the trees found so far.

    \b
    Examples:
      mctree train loans.csv --target repaid --max-leaves 16
      mctree train policies.csv --target claims --exposure-column years
      mctree train later_loans.csv --like JOB
      mctree train --log loans --since 2026-01-01
    """
    if logged and file is not None:
        raise click.UsageError("Give either FILE or --log.")
    if logged and options["like"] is None and options["target"] is None:
        options["like"] = _job_of(api, logged["model"])
    if options["like"] is None and ((file is None and not logged) or options["target"] is None):
        raise click.UsageError("Give FILE and --target, or an earlier job with --like.")
    if file is None and test_file is None and given(reading):
        raise click.UsageError("The job's table is read already. To read it otherwise, give FILE.")
    cross_validate = cross_validate or bool(given(folding))
    if no_wait and cross_validate:
        raise click.UsageError("Folds start when the job ends. Run `mctree cross-validate` then.")
    api.get("jobs", limit=1)  # a wrong key is better learned before a long upload
    # The API replaces an earlier job's features and ignore whole; these flags add to them.
    earlier = api.job(options["like"])["options"] if options["like"] else {}
    if options["ignore"]:
        options["ignore"] = list(dict.fromkeys([*earlier.get("ignore", ()), *options["ignore"]]))
    options |= {name: _as_json(text) if file is None else text for name, text in others}
    if monotone or levels or column_file:
        described = read_columns(column_file, reading["decimal"]) if column_file else {}
        features = dict(others).get("features", json.dumps(earlier.get("features", {})))
        options["features"] = _features(features, described, monotone, levels)
    with api.dataset(test_file, reading) as test_id, api.dataset(None, {}, logged) as logged_id:
        options |= given({"test_dataset_id": test_id, "dataset_id": logged_id})
        request = (
            _without_a_file(options, others) if file is None else form(file, reading | options)
        )
        job = api.json("POST", "jobs", **request)
    warn(job["warnings"])
    if no_wait:
        return show_json({"job": job}) if as_json else show(job["id"])
    job = finish_job(api, job, as_json)
    frontier = api.get("jobs", job["id"], "frontier")
    best = api.get("trees", job["recommended_tree_id"])
    if as_json:
        held_out = {"cross_validation": run_folds(api, job, folding)} if cross_validate else {}
        return show_json(
            {"job": job, "frontier": frontier["items"], "recommended": best, **held_out}
        )
    found = f"{job['n_candidates']:,} trees{_EARLY_STOPS.get(job['stop_reason'], '')}"
    show(f"Job {job['id']}, predicting {outcome_of(job)}: {found}. The best of each size:\n")
    show_sizes(api, job, frontier)
    if cross_validate:
        show("")
        show_folds(api, job, run_folds(api, job, folding))
    show(f"\nRecommended tree {best['id']}:\n\n{api.export(best['id']).text.rstrip()}")
    told = {warning["code"] for warning in job["warnings"]}
    warn(warning for warning in best["warnings"] if warning["code"] not in told)
    return show(f"\nTo serve it: mctree publish NAME {best['id']}")


def _job_of(api: Api, model: str) -> str:
    """The job that the model's latest version came from."""
    job_id = api.get("models", model, include_stopped=True)["job_id"]
    try:
        return str(api.job(job_id)["id"])
    except Failure as failure:
        if failure.status != NOT_FOUND:
            raise
        raise Failure(f"The job of {model} is deleted. Give --target, or --like a job.") from None


def _as_json(text: str) -> Any:
    """The service reads a form's texts as numbers or lists, but takes JSON as it is."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def _without_a_file(options: Json, others: list[tuple[str, str]]) -> Json:
    """A null or an empty list from --set is sent too, since it clears an earlier job's option."""
    overriding = {name: options[name] for name, _ in others} if options["like"] else {}
    by_row = {"group_column": False} if options["group_column"] == "false" else {}
    return {"json": given(options) | overriding | by_row}


def _features(
    as_set: str, described: Json, monotone: list[tuple[str, str]], levels: list[tuple[str, str]]
) -> Json:
    """The option `features`: what --set gave of it, with the file's and the flags' parts added."""
    try:
        features: Json = json.loads(as_set)
        for column, about in described.items():
            features.setdefault(column, {}).update(about)
        for column, direction in monotone:
            features.setdefault(column, {})["monotone"] = direction
        for column, values in levels:
            features.setdefault(column, {})["levels"] = listed(values)
    except (ValueError, AttributeError, TypeError):
        message = "features must be a JSON object that holds an object for each column."
        raise click.BadParameter(message, param_hint="--set") from None
    return features
