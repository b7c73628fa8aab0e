"""Starting a model's log, reading and erasing its decisions, and adding their outcomes."""

import time
from functools import partial
from typing import Any

from flask import Response
from pydantic import Field

from mctree.errors import NotFound
from mctree.messages import notice, quote, refused
from mctree.store.decisions import Decision
from mctree.store.models import open_version
from mctree.store.paging import Page
from mctree.tables.binding.keeping import LONGEST_CASE_ID, plain_case_id
from mctree.tables.formats.frames import NO_LIMITS
from mctree.tables.logged.outcomes import infer_outcomes, late_outcomes
from mctree.tables.logged.roles import DECIDED_AT, DECISION_ID
from mctree.tables.sheet.sheet import column_name
from mctree.tables.values.spelling import fold
from mctree.validation import StrictModel
from mctree_service.http.access import caller
from mctree_service.http.bodies import json_object
from mctree_service.http.conditions import IF_MATCH, expected_versions
from mctree_service.http.operations import Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.model_logs import PeriodQuery, latest_version, log_of, roles_in
from mctree_service.routes.models import ModelQuery, get_model
from mctree_service.shapes import Model
from mctree_service.shapes.decisions import DecisionJson, DecisionPage, OutcomesJson
from mctree_service.tree_cache import REFRESH_S
from mctree_service.uploads import TableRequest, UploadOptions, sent_table
from mctree_service.wiring import parts

routes = Routes("decisions")

_UNMATCHED_SHOWN = 10


class LogRequest(StrictModel):
    """A field that is left out keeps its last value, also after a stop. Null clears it."""

    id_column: str | None = Field(
        None, max_length=200, description="The field that holds the caller's own id of the case."
    )
    keep_days: float | None = Field(
        None,
        gt=0,
        le=36_500,
        description="Older decisions are erased, also those kept so far. Default: none expires.",
    )


class ModelChange(StrictModel):
    log: LogRequest | None = Field(description="Null stops it. What is kept stays, and expires.")


class DecisionsQuery(Paging, PeriodQuery):
    case_id: str | None = Field(None, max_length=LONGEST_CASE_ID)


class CaseQuery(StrictModel):
    case_id: str = Field(max_length=LONGEST_CASE_ID)


@routes.add("PATCH", "/models/<name>", json=ModelChange, headers=IF_MATCH, reply=Model)
def change_log(name: str) -> Response:
    """Start, change or stop the log of a model's decisions, which holds across its versions."""
    asked, logs = ModelChange.parse(json_object(), strict=True).log, parts().store.decision_logs
    if asked is None:
        is_changed = logs.stop(name, caller().name, expected_versions())
    else:
        # A restart must not silently keep for ever what was to expire.
        earlier = logs.get(name)
        left_out = LogRequest.model_fields.keys() - asked.model_fields_set if earlier else ()
        terms = asked.model_copy(update={term: getattr(earlier, term) for term in left_out})
        id_column = None if terms.id_column is None else _id_column(name, terms.id_column)
        is_changed = logs.start(
            name, id_column, terms.keep_days, caller().name, expected_versions()
        )
    parts().trees.refresh()
    if is_changed:
        time.sleep(2 * REFRESH_S)  # until every other process has seen it too
    return get_model(name, ModelQuery(include_stopped=True))


@routes.add("GET", "/decisions/<decision_id>", reply=DecisionJson)
def get_decision(decision_id: str) -> Response:
    """Show what was asked, what was answered, and why."""
    log, decision = parts().store.decisions.get(decision_id)
    return reply(_shown(log.name or "", decision))


@routes.add("GET", "/models/<name>/decisions", query=DecisionsQuery, reply=DecisionPage)
def list_decisions(name: str, query: DecisionsQuery) -> Response:
    """List a model's decisions, newest first."""
    store, period, page = parts().store, query.period(), Page[Decision]([], None)
    if (log := store.decision_logs.get(name)) is None:
        latest_version(name)
    else:
        case_id = None if query.case_id is None else plain_case_id(query.case_id)
        page = store.decisions.page(log, period, case_id, query.limit, query.cursor)
    return page_reply(page, partial(_shown, name))


@routes.add("DELETE", "/models/<name>/decisions", query=CaseQuery, status=204)
def erase_case(name: str, query: CaseQuery) -> Response:
    """Erase one case's decisions and outcome. Datasets made of the log keep their copy."""
    store, case_id = parts().store, plain_case_id(query.case_id)
    log = store.decision_logs.get(name)
    if log is None or not store.decisions.erase_case(log, case_id, caller().name):
        latest_version(name)
        raise NotFound(f"Model {name!r} has no decision of case {quote(case_id)}.")
    return no_content()


@routes.add(
    "POST",
    "/models/<name>/outcomes",
    access="train",
    lane="heavy",
    json=TableRequest,
    form=[UploadOptions],
    raw_file=True,
    long_json=True,
    reply=OutcomesJson,
)
def add_outcomes(name: str) -> Response:
    """Say what came of decisions, in records or a file.

    Each row has the case id or a `decision_id`, and the target: with the status beside a time,
    and if need be the exposure beside a count. A case's outcome goes to all the decisions that it
    has so far. Sending one again replaces it, and an empty one takes it back.
    """
    log, version = log_of(name), latest_version(name)
    roles = roles_in(version, log.id_column)
    labels = parts().trees.model(name, version.version).predictor.answers.outputs[0].choices
    with sent_table(partial(infer_outcomes, roles)) as upload:
        outcomes, warnings = late_outcomes(roles, labels, upload.read())
    cases, decisions = parts().store.decisions.set_outcomes(
        log,
        {one.id: one.values for one in outcomes if one.is_of_case},
        {one.id: one.values for one in outcomes if not one.is_of_case},
        caller().name,
    )
    unmatched = [
        one.id for one in outcomes if one.id not in (cases if one.is_of_case else decisions)
    ]
    return reply(
        OutcomesJson(
            n_matched=len(outcomes) - len(unmatched),
            n_unmatched=len(unmatched),
            unmatched=unmatched[:_UNMATCHED_SHOWN],
            warnings=warnings,
        )
    )


def _id_column(name: str, given: str) -> str:
    version, column = latest_version(name), column_name(given)
    tree, schema = open_version(version)
    taken = {
        "": "is empty",
        DECISION_ID: "is the log's own",
        DECIDED_AT: "is the log's own",
        **{feature.name: "is tested by the tree" for feature in schema.tested_by(tree)},
        **dict.fromkeys(roles_in(version, None).outcome_readings, "belongs to the outcome"),
    }
    for other, fault in taken.items():
        if fold(other) == fold(column):
            advice = "Name the field that tells your cases apart, such as an application's number."
            raise refused("log.id_column", f"{quote(given)} {fault}. {advice}")
    return column


def _shown(name: str, decision: Decision) -> dict[str, Any]:
    """A `DecisionJson`."""
    content = decision.content
    return {
        "id": decision.id,
        "model": name,
        "version": decision.version,
        "at": timestamp(decision.at),
        "key": content.key,
        "request_id": content.request_id,
        "case_id": decision.case_id,
        "record": content.record,
        "prediction": _explained(name, decision) | {"decision_id": decision.id},
        "outcome": decision.outcome,
    }


def _explained(name: str, decision: Decision) -> dict[str, Any]:
    """The stored answer, with the explanation that its version gives."""
    tree, content = parts().trees.model(name, decision.version), decision.content
    record = tree.reader.read(content.record, content.exact)
    rows = tree.binder.records([{tree.schema.target: None} | record], NO_LIMITS).rows
    [again] = tree.predictor.predict(rows, **content.options)
    if again["leaf_id"] == content.answer["leaf_id"]:
        return content.answer | {"explanation": again["explanation"]}
    message = (
        "This release reads the record otherwise, so only its leaf says why it was answered so."
    )
    warnings = [*content.answer["warnings"], notice("not_explained", message)]
    return content.answer | {"explanation": None, "warnings": warnings}
