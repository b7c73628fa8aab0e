"""`mctree cross-validate`."""

import click

from mctree_service.commands.client import Api, Failure, Json, given
from mctree_service.commands.display import show, show_json, show_table
from mctree_service.commands.figures import estimate, leading_metrics
from mctree_service.commands.flags import EXIT_CODES, client_options, fold_options
from mctree_service.commands.waiting import follow


@click.command("cross-validate", epilog=EXIT_CODES)
@click.argument("job_id", metavar="[JOB]", required=False)
@fold_options
@client_options
def cross_validate(api: Api, job_id: str | None, folding: Json, as_json: bool) -> None:
    """Repeat a job on parts of its training rows, and score each size on the rest.

    JOB is the newest job unless given.
    """
    job = api.job(job_id)
    result = run_folds(api, job, folding)
    return show_json(result) if as_json else show_folds(api, job, result)


def run_folds(api: Api, job: Json, folding: Json) -> Json:
    route = ["jobs", job["id"], "cross-validation"]
    flags = "".join(f" --{name} {number}" for name, number in given(folding).items())
    hint = f"To go on, run `mctree cross-validate {job['id']}{flags}`."
    asked = api.json("POST", *route, json=given(folding))
    result = follow(api, route, asked, _progress, hint)
    # In place of a cancelled one, the service shows the result before it.
    if result["created_at"] != asked["created_at"]:
        raise Failure("The cross-validation was cancelled, and the job has another.")
    if result["status"] != "succeeded":
        ending = "failed" if result["status"] == "failed" else "was cancelled"
        raise Failure(f"The cross-validation {ending}. {result['error'] or ''}".strip())
    return result


def _progress(work: Json) -> tuple[float, str]:
    n_folds = work["folds"] * work["repeats"]
    return work["n_done"] / n_folds, f"{work['n_done']} of {n_folds} folds"


def show_folds(api: Api, job: Json, result: Json) -> None:
    metrics = leading_metrics(api, job)
    entries = {str(entry["n_leaves"]): entry for entry in result["by_leaves"]}
    for name in "recommended", "baseline":
        if entry := result[name]:
            entries[f"{entry['n_leaves']} ({name})"] = entry
    show(f"Held-out figures of {result['n_done']} folds, with 95% intervals:\n")
    rows = (
        [leaves, *(estimate(entry["metrics"].get(m["name"]), "mean", m) for m in metrics)]
        for leaves, entry in entries.items()
    )
    show_table(["leaves", *(metric["short"] for metric in metrics)], rows, wrap=False)
    stability = result["stability"]
    show(f"\n{stability['text']}\n")
    rows = (
        [
            used["feature"],
            f"{used['share']:.0%}",
            f"{used['root_share']:.0%}",
            "; ".join(f"{cut['text']} ({cut['share']:.0%})" for cut in used["cuts"]),
        ]
        for used in stability["features"]
    )
    show_table(["column", "in trees", "at the root", "commonest cuts"], rows, wrap=True)
