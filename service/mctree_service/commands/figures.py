"""Tables of a tree's figures."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache

from mctree.messages import json_number, percent
from mctree_service.commands.client import Api, Json
from mctree_service.commands.display import class_name, show_table

Column = Callable[[Json], str]  # gives the cell of one of the vocabulary's metrics

_AMOUNT_DIGITS = 4


@cache  # a command may show several tables
def _vocabulary(api: Api) -> Json:
    return api.get("vocabulary")


def _metrics(api: Api) -> dict[str, Json]:
    """The vocabulary's entries by name, in the order for showing."""
    return {metric["name"]: metric for metric in _vocabulary(api)["metrics"]}


def leading_metrics(api: Api, job: Json) -> list[Json]:
    """The job's own metric, and those that are read beside it."""
    aims = {aim["name"]: aim for aim in _vocabulary(api)["objectives"]}
    companions = aims[job["options"]["objective"]]["companions"]
    return [_metrics(api)[name] for name in (job["metric"], *companions)]


def amount(value: float, sign: str = "") -> str:
    """In the target's units, which may be millions or millionths."""
    return f"{Decimal(f'{value:.{_AMOUNT_DIGITS}g}'):{sign},f}"


def figure(
    value: float | None,
    interval: Sequence[float | None] | None = None,
    sign: str = "",
    metric: Json | None = None,
) -> str:
    """What no rows could measure is null in the API, and a dash here."""

    def written(number: float) -> str:
        is_amount = metric is not None and metric["format"] == "amount"
        return amount(number, sign) if is_amount else f"{number:{sign}z.3f}"

    if value is None:
        return "-"
    low, high = interval or (None, None)
    within = "" if low is None or high is None else f" ({written(low)} to {written(high)})"
    return written(value) + within


def estimate(found: Json | None, centre: str, metric: Json, sign: str = "") -> str:
    """For an object with the figure under `centre`, and `low` and `high`."""
    return figure(found[centre], (found["low"], found["high"]), sign, metric) if found else "-"


def answer_of(prediction: Json) -> str:
    if "label" in prediction:
        return class_name(prediction["label"])
    if "risk" in prediction:
        return "-" if prediction["risk"] is None else f"{percent(prediction['risk'])} risk"
    return amount(prediction["value"])


def outcome_of(job: Json) -> str:
    """What a job predicts, with the event, exposure or horizon that its figures refer to."""
    options = job["options"]
    status = (
        options["event_column"]
        and f"{options['event_column']} = {class_name(options['event_value'])}"
    )
    terms = {
        "event": status or job["positive_class"],
        "exposure": options["exposure_column"],
        "horizon": options["horizon"] and json_number(options["horizon"]),
    }
    named = [f"{term}: {class_name(name)}" for term, name in terms.items() if name is not None]
    return str(options["target"]) + (f" ({'; '.join(named)})" if named else "")


def show_metrics(api: Api, columns: Mapping[str, Column], leading: Sequence[str]) -> None:
    """A row for each metric that some column has, the `leading` ones first."""
    by_name = _metrics(api)
    metrics = [by_name[name] for name in dict.fromkeys([*leading, *by_name])]
    rows = (
        [metric["short"], *(column(metric) for column in columns.values())] for metric in metrics
    )
    show_table(["", *columns], (row for row in rows if set(row[1:]) != {"-"}), wrap=False)


def figures_of(scores: Json, *, intervals: bool = False) -> Column:
    within = scores["intervals"] if intervals else {}
    return lambda metric: figure(scores.get(metric["name"]), within.get(metric["name"]), "", metric)
