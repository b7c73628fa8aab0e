"""Which tree or model a command means."""

import shlex

import click

from mctree_service.commands.client import UNFINISHED, Api, Failure, Json
from mctree_service.commands.flags import filter_flags

Route = list[object]


def best_tree(api: Api, job_id: str | None = None, filters: Json | None = None) -> str:
    """Of this job or the newest, among the trees that pass the filters."""
    job = api.job(job_id)
    if job["status"] in UNFINISHED:
        raise Failure(f"Job {job['id']} is still {job['status']}. Wait for it, or name a tree.")
    best = api.get("jobs", job["id"], "trees", limit=1, **filters or {})
    if not best["searched"]:
        raise Failure(f"{beyond_search(job, filters or {})}\nOr name a tree.")
    if not best["items"]:
        raise no_tree(job)
    return str(best["items"][0]["id"])


def beyond_search(job: Json, filters: Json) -> str:
    """For filters that no search of the job covered."""
    if job["status"] in UNFINISHED:
        return "The job has not searched within these filters yet, so better trees may follow."
    command = shlex.join(["mctree", "trees", job["id"], *filter_flags(filters), "--search"])
    return (
        "The job did not search within these filters, so a tree that passes them may be far from "
        f"the best.\nTo search on the same test rows: {command}"
    )


def no_tree(job: Json) -> Failure:
    if job["n_candidates"]:
        return Failure(f"No tree of job {job['id']} passes these filters.")
    return Failure(f"Job {job['id']} ({job['status']}) has no trees. {job['error'] or ''}".strip())


def only_model(api: Api) -> str:
    names = [item["name"] for item in api.get("models")["items"]]
    if not names:
        raise Failure("No model is published. Run `mctree publish NAME`.")
    if len(names) > 1:
        raise click.UsageError(f"Give --model, one of: {', '.join(names)}.")
    return str(names[0])


def subject_route(api: Api, model: str | None, version: int | None, tree: str | None) -> Route:
    """The route of the tree, or else of the model, which needs no name if it is the only one."""
    if tree is not None:
        if model is not None or version is not None:
            raise click.UsageError("Give either --tree or --model.")
        return ["trees", tree]
    return ["models", model or only_model(api), *([] if version is None else ["versions", version])]


def examined_route(api: Api, subject: Json, model: str | None) -> Route:
    """The route of one fixed tree: by default `model`'s, or the newest job's recommended one."""
    if subject["tree"] is None and subject["model"] is None:
        subject = subject | {"model": model}
    if all(value is None for value in subject.values()):
        return ["trees", best_tree(api)]
    return with_version(api, subject_route(api, **subject))


def with_version(api: Api, route: Route) -> Route:
    """A model's route leads on to the version that it serves now."""
    if route[0] == "models" and "versions" not in route[2:]:
        return [*route, "versions", api.get(*route)["version"]]
    return route
