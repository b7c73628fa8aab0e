"""What a job takes from the earlier one that its option `like` names."""

from typing import Any

from mctree.errors import NotFound
from mctree.messages import refused
from mctree.options import JobOptions
from mctree.settled import Split
from mctree.store.records import Job
from mctree_service.wiring import parts

_SPLIT_OPTIONS = (
    "target",
    "test_fraction",
    "seed",
    "count_column",
    "exposure_column",
    "event_column",
    "order_column",
    "test_dataset_id",
)
_OF_THE_TARGET = ("outcome", "positive_class", "horizon")
# The other overrides describe how one file is written.
_MEANING_OF_CELLS = ("kinds", "missing_values", "merge_spellings", "latest_year", "utc_offset")


def earlier_job(job_id: str) -> Job:
    try:
        return parts().store.jobs.get(job_id)
    except NotFound as error:
        raise refused("like", error.detail) from None


def options_like(job: Job, given: dict[str, Any]) -> dict[str, Any]:
    """The job's options, outcome and event, overridden by those `given`.

    A null restores the default.
    """
    inherited = dict(job.given_options or _chosen(job.options))
    if given.get("target", job.options.target) != job.options.target:
        inherited = {name: value for name, value in inherited.items() if name not in _OF_THE_TARGET}
    elif _stated_outcome(given) in (None, job.options.outcome):
        inherited |= {name: getattr(job.options, name) for name in _OF_THE_TARGET}
    else:
        inherited.pop("outcome", None)
    for one, other in ("test_fraction", "test_dataset_id"), ("test_dataset_id", "test_fraction"):
        if given.get(one) is not None:
            inherited.pop(other, None)
    return {name: value for name, value in (inherited | given).items() if value is not None}


def _stated_outcome(given: dict[str, Any]) -> str | None:
    """Of options that are not checked yet."""
    names = ("outcome", "objective", "exposure_column", "event_column")
    stating: dict[str, Any] = {name: str(given[name]) for name in names if given.get(name)}
    return JobOptions.model_construct(**stating).stated_outcome()


def reading_like(job: Job) -> dict[str, Any]:
    """For a new upload, so that its cells mean what the earlier table's did."""
    return {name: v for name, v in job.dataset_overrides.items() if name in _MEANING_OF_CELLS}


def split_like(job: Job, dataset_id: str, options: JobOptions) -> Split | None:
    """The job's split, if the table and the options that make a split are its own."""
    options = options.resolved()
    is_alike = (
        job.dataset_id == dataset_id
        and (options.test_dataset_id is None or options.weight_column == job.options.weight_column)
        and all(getattr(options, name) == getattr(job.options, name) for name in _SPLIT_OPTIONS)
        and options.group_column in (None, job.options.group_column)
        and (options.group_column is False) == (job.options.group_column is False)
    )
    return parts().store.jobs.settled(job).split if is_alike else None


def _chosen(options: JobOptions) -> dict[str, Any]:
    """Release 0.1.0 kept only the resolved options. Those at their defaults were not chosen."""
    defaults = JobOptions(target=options.target, method=options.method).resolved().model_dump()
    kept = options.model_dump(mode="json", exclude_defaults=True)
    return {
        name: value
        for name, value in kept.items()
        if name in ("target", "method") or value != defaults[name]
    }
