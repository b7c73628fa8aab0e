"""`mctree log`."""

from typing import BinaryIO

import click

from mctree.messages import counted, listing, quote
from mctree_service.commands.choosing import only_model
from mctree_service.commands.client import Api, Failure, Json, form, given
from mctree_service.commands.display import (
    class_name,
    moment,
    show,
    show_json,
    show_table,
    tell_of_more,
    warn,
)
from mctree_service.commands.figures import answer_of
from mctree_service.commands.flags import (
    EXIT_CODES,
    client_options,
    connection_options,
    file_options,
    limit_option,
    model_option,
    period_options,
)


@click.group(epilog=EXIT_CODES)
def log() -> None:
    """Keep a model's decisions, look them up, and add their outcomes.

    evaluate, report and train take the logged cases as their table with --log MODEL.
    """


@log.command()
@model_option
@click.option("--id-column", metavar="COLUMN", help="The field that holds your own id of a case.")
@click.option("--keep-days", type=int, metavar="N", help="Erase a decision after so many days.")
@client_options
def start(api: Api, model: str | None, as_json: bool, **asked: str | int | None) -> None:
    """Keep each record that the model answers, or change how its log is kept.

    \b
    Example:
      mctree log start --model loans --id-column application --keep-days 730
    """
    name = model or only_model(api)
    changed = api.json("PATCH", "models", name, json={"log": given(asked)})
    return show_json(changed) if as_json else show(_state(changed))


@log.command()
@model_option
@client_options
def stop(api: Api, model: str | None, as_json: bool) -> None:
    """Log no more decisions. Those kept so far stay until they expire."""
    changed = api.json("PATCH", "models", model or only_model(api), json={"log": None})
    return show_json(changed) if as_json else show(_state(changed))


@log.command()
@model_option
@click.option("--case", "case_id", metavar="ID", help="Only those of this case.")
@period_options
@limit_option
@client_options
def find(
    api: Api, model: str | None, case_id: str | None, period: Json, limit: int, as_json: bool
) -> None:
    """List decisions, newest first."""
    name = model or only_model(api)
    found = api.listing("models", name, "decisions", most=limit, case_id=case_id, **period)
    if as_json:
        return show_json(found)
    show(_state(api.get("models", name, include_stopped=True)) + "\n")
    if not found["items"]:
        return show("No decision is found.")
    rows = (
        [
            moment(decision["at"]),
            "-" if decision["case_id"] is None else decision["case_id"],
            decision["version"],
            answer_of(decision["prediction"]),
            decision["id"],
            _outcome(decision) or "-",
        ]
        for decision in found["items"]
    )
    show_table(["time (UTC)", "case", "version", "answer", "decision", "outcome"], rows, wrap=False)
    return tell_of_more(found)


@log.command("show")
@click.argument("decision_id", metavar="[DECISION]", required=False)
@click.option("--case", "case_id", metavar="ID", help="Take this case's newest decision.")
@model_option
@client_options
def show_decision(
    api: Api, decision_id: str | None, case_id: str | None, model: str | None, as_json: bool
) -> None:
    """Show what was asked, what was answered, and why."""
    if (decision_id is None) == (case_id is None) or (decision_id and model):
        raise click.UsageError("Give either DECISION, or --case and --model.")
    if decision_id is None:
        name = model or only_model(api)
        newest = api.get("models", name, "decisions", case_id=case_id, limit=1)["items"]
        if not newest:
            raise Failure(f"The log of {name} has no decision on the case {quote(case_id)}.")
        decision = newest[0]
    else:
        decision = api.get("decisions", decision_id)
    return show_json(decision) if as_json else _show(decision)


@log.command()
@click.argument("file", type=click.File("rb"))
@model_option
@file_options
@client_options
def outcomes(api: Api, file: BinaryIO, model: str | None, reading: Json, as_json: bool) -> None:
    """Add what became of logged cases.

    FILE has the case id, or decision_id, and the target's columns. An outcome that is sent again
    replaces the earlier one.
    """
    added = api.json("POST", "models", model or only_model(api), "outcomes", **form(file, reading))
    if as_json:
        show_json(added)
    else:
        _show_matches(added)
    if not added["n_matched"]:
        raise Failure("No outcome was added. Check the model, and the ids in the file.")


def _show_matches(added: Json) -> None:
    show(f"{counted(added['n_matched'], 'row')} matched the log.")
    if n_unmatched := added["n_unmatched"]:
        some = listing(list(map(quote, added["unmatched"][:5])), n_unmatched)
        show(f"{n_unmatched:,} did not: {some}.")
    warn(added["warnings"])


@log.command()
@click.option("--case", "case_id", metavar="ID", required=True, help="The case to erase.")
@model_option
@click.option("--yes", is_flag=True, help="Do not ask first.")
@connection_options
def erase(api: Api, case_id: str, model: str | None, yes: bool) -> None:
    """Erase one case's decisions and outcome for good."""
    name = model or only_model(api)
    if not yes:
        click.confirm(f"Erase the case {quote(case_id)} from {name}?", abort=True, err=True)
    api.call("DELETE", "models", name, "decisions", params={"case_id": case_id})
    show("The case is erased from the log. A dataset that was made of the log keeps its copy.")


def _state(model: Json) -> str:
    if (settings := model["log"]) is None:
        return f"Model {model['name']} is not logging its decisions."
    return f"Model {model['name']} keeps its decisions {log_terms(settings)}."


def log_terms(settings: Json) -> str:
    days, column = settings["keep_days"], settings["id_column"]
    how_long = "until they are erased" if days is None else f"for {days:g} day{'s' * (days != 1)}"
    cases = "with no case id" if column is None else f"by the case id in {quote(column)}"
    return f"{how_long}, {cases}"


def _outcome(decision: Json) -> str:
    known = decision["outcome"] or {}
    return ", ".join(f"{column} = {class_name(value)}" for column, value in known.items())


def _show(decision: Json) -> None:
    prediction, explanation = decision["prediction"], decision["prediction"]["explanation"]
    facts = {
        "Decision": decision["id"],
        "Case": decision["case_id"],
        "Time (UTC)": moment(decision["at"]),
        "Model": f"{decision['model']}, version {decision['version']}",
        "Key": decision["key"],
        "Answer": answer_of(prediction),
        "Outcome": _outcome(decision) or "not known",
    }
    for name, fact in given(facts).items():
        show(f"{name + ':':<12}{fact}")
    show(f"\n{explanation['text']}\n" if explanation else f"Leaf:       {prediction['leaf_id']}\n")
    if explanation and explanation["reasons"]:
        show("Main reasons:")
        for number, reason in enumerate(explanation["reasons"], 1):
            show(f"{number}. {reason['text']}")
        show("")
    cells = ([name, "" if v is None else class_name(v)] for name, v in decision["record"].items())
    show_table(["column", "as sent"], cells, wrap=True)
    warn(prediction["warnings"])
