"""Why a record got its answer. All that depends on the leaf alone is worded once."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mctree import messages
from mctree.model.explain import plain, wording
from mctree.model.explain.conditions import Condition, merged_conditions, rule_text, seen_on
from mctree.model.explain.reasons import PathReason
from mctree.model.explain.spelling import Fact, Speller, Unseen
from mctree.model.outcomes.answers import Answers
from mctree.model.schema import Feature
from mctree.model.tree import Step


class _Remarks(NamedTuple):
    """What is said of a condition, by the kind of value that met it."""

    usual: str
    new_to_path: str  # a category that the path never had, or a number unlike the whole ones
    unlisted: str  # a category that the schema does not have
    gap: str

    def adding(self, effect: str) -> "_Remarks":
        """Within a remark's brackets, if it has any."""
        said = (f"{r[:-1]}; {effect})" if r.endswith(")") else f"{r} ({effect})" for r in self)
        return _Remarks(*said)


class _WholeNumbers:
    __contains__: Any = staticmethod(float.is_integer)


# Every prediction unpacks these, which is fastest for plain tuples.
# A feature's part of the sentence: its index, first unseen code, usual values, speller and remark.
_Clause = tuple[int, float, Container[float] | None, Callable[[float], Fact], str]
# Its clause's place, its fields, its remarks, and the one field that a reader could alter.
_PathStep = tuple[int, dict[str, Any], _Remarks, list[Any] | None]
# Its clause's place, its fields, and its remarks unless they are its clause's.
_Reason = tuple[int, dict[str, Any], _Remarks | None]


class LeafExplainer:
    def __init__(
        self, answers: Answers, leaf_id: int, path: Sequence[Step], spellers: Mapping[int, Speller]
    ) -> None:
        tree, schema = answers.tree, answers.schema
        self._schema, self._path, self._spellers, self._answers = schema, path, spellers, answers
        self._conditions = conditions = {c.index: c for c in merged_conditions(path, schema)}
        self._seen = seen_on(tree, schema, path)
        self._usual = {
            i: self._seen.get(i, _usual_numbers(c.feature)) for i, c in conditions.items()
        }
        reasons = answers.reasons(path, None)
        spoken = [*reasons, *(index for index in conditions if index not in reasons)]
        self._spoken = spoken
        self._places = {index: place for place, index in enumerate(spoken)}
        self._remarks = {i: self._clause_remarks(i, reasons.get(i)) for i in spoken}
        self._clauses: list[_Clause] = [
            (i, spellers[i].first_unseen, self._usual[i], spellers[i].known_fact, said.usual)
            for i, said in self._remarks.items()
        ]
        self._steps = [
            _path_step(Condition.of(test, yes, schema), self._places[test.feature])
            for test, yes, _ in path
        ]
        self._reasons: dict[int | None, list[_Reason]] = {None: self._worded(reasons)}
        self._template = _template(answers, leaf_id, _n_in_favour(reasons), len(spoken))
        self._rule = rule_text(list(conditions.values()))
        self._support = answers.support(leaf_id)

    def text(self, row: Sequence[float], unseen: Unseen) -> str:
        clauses = []
        for feature, first_unseen, seen, known_fact, remark in self._clauses:
            if (value := row[feature]) < first_unseen and (seen is None or value in seen):
                clauses.append(known_fact(value)[1] + remark)
            else:
                clauses.append(self._said(feature, value, unseen, self._remarks[feature]))
        return self._template % tuple(clauses)

    def explain(self, row: Sequence[float], unseen: Unseen, toward: int | None) -> dict[str, Any]:
        """`toward` is what the reasons argue for, if not the leaf's answer."""
        facts: list[Fact | None] = []
        clauses = []
        for feature, first_unseen, seen, known_fact, remark in self._clauses:
            if (value := row[feature]) < first_unseen and (seen is None or value in seen):
                facts.append(fact := known_fact(value))
                clauses.append(fact[1] + remark)
            else:
                facts.append(None)
                clauses.append(self._said(feature, value, unseen, self._remarks[feature]))
        path = []
        for clause, fields, remarks, values in self._steps:
            step = fields.copy()
            if values:
                step["values"] = values.copy()
            if known := facts[clause]:
                step["value"], step["text"] = known[0], known[1] + remarks[0]
            else:
                step = self._odd_step(step, remarks, self._spoken[clause], row, unseen)
            path.append(step)
        found = []
        for clause, fields, own in self._reasons.get(toward) or self._reasons_for(toward):
            found.append(reason := fields.copy())
            if own is None:
                reason["text"] = clauses[clause]
            else:
                feature = self._spoken[clause]
                reason["text"] = self._said(feature, row[feature], unseen, own)
        name, rows = self._support
        return {
            "text": self._template % tuple(clauses),
            "path": path,
            "rule": self._rule,
            name: rows.copy() if type(rows) is dict else rows,
            "reasons": found,
        }

    def reason_codes(self, toward: int | None) -> list[str]:
        """Of those in favour, since a code does not say which way it counts."""
        n_in_favour = _n_in_favour(self._answers.reasons(self._path, toward))
        return [fields["code"] for _, fields, _ in self._reasons_for(toward)[:n_in_favour]]

    def _said(self, feature: int, value: float, unseen: Unseen, remarks: _Remarks) -> str:
        if value != value:
            return remarks.gap
        speller, seen = self._spellers[feature], self._usual[feature]
        if value >= speller.first_unseen:
            return speller.fact(value, unseen)[1] + remarks.unlisted
        is_usual = seen is None or value in seen
        return speller.known_fact(value)[1] + (remarks.usual if is_usual else remarks.new_to_path)

    def _odd_step(
        self,
        step: dict[str, Any],
        remarks: _Remarks,
        feature: int,
        row: Sequence[float],
        unseen: Unseen,
    ) -> dict[str, Any]:
        if (value := row[feature]) != value:
            return {"feature": step["feature"], "value": None, "op": "missing", "text": remarks.gap}
        speller = self._spellers[feature]
        spelled, words = speller.fact(value, unseen)
        remark = remarks.usual if value < speller.first_unseen else remarks.unlisted
        return {**step, "value": spelled, "text": words + remark}

    def _reasons_for(self, toward: int | None) -> list[_Reason]:
        if toward is not None and toward not in self._reasons:
            self._reasons[toward] = self._worded(self._answers.reasons(self._path, toward))
        return self._reasons[toward]

    def _worded(self, found: Mapping[int, PathReason]) -> list[_Reason]:
        worded = []
        for index, reason in found.items():
            feature, remarks = self._schema.features[index], self._clause_remarks(index, reason)
            fields = {"code": feature.reason_code or feature.name, "feature": feature.name}
            own = None if remarks == self._remarks[index] else remarks
            figures = {"text": "", "contribution": reason.contribution}
            worded.append((self._places[index], {**fields, **figures}, own))
        return worded

    def _clause_remarks(self, index: int, reason: PathReason | None) -> _Remarks:
        """A reason on a scale states only the bounds that speak for it."""
        condition = self._conditions[index]
        feature = condition.feature
        is_scale = feature.kind != "categorical" or feature.ordered
        if reason and is_scale and not condition.only_gaps:
            [condition] = merged_conditions(reason.steps, self._schema)
        remarks = _clause_remarks(condition, self._seen.get(index))
        return remarks.adding(reason.effect) if reason and reason.effect else remarks


def _n_in_favour(reasons: Mapping[int, PathReason]) -> int:
    return sum(reason.is_in_favour for reason in reasons.values())


def _template(answers: Answers, leaf_id: int, n_reasons: int, n_clauses: int) -> str:
    """The leaf's text, with %s for each clause: the reasons, then what speaks against them."""
    groups = (("because", n_reasons), ("although", n_clauses - n_reasons))
    why = ", ".join(f"{word} {messages.listed(['%s'] * n, 'and')}" for word, n in groups if n)
    verdict, evidence = (
        say(leaf_id).replace("%", "%%") for say in (answers.verdict, answers.evidence)
    )
    return f"{verdict} {why or 'for every record, as this tree asks no questions'}. {evidence}"


def _remarks(condition: Condition, for_known: Condition, form: str, aside: str = "") -> _Remarks:
    is_one_value = for_known.op in ("in", "not in") and (
        len(for_known.admitted_categories() if for_known.feature.ordered else for_known.only or ())
        == 1
    )
    listed = condition.categories_phrase() if condition.op == "not in" else condition.phrase()
    gap = f"{wording.spoken_name(condition.feature)} is missing"
    if condition.or_missing and not condition.only_gaps:
        gap += f" (treated as {(for_known if condition.only else condition).phrase()})"
    new = f"which no training row on this path had, so treated as {for_known.phrase()}"
    usual = "" if is_one_value else form.format(for_known.phrase())
    return _Remarks(usual, form.format(new), form.format(listed + aside), gap)


def _clause_remarks(condition: Condition, seen: frozenset[int] | None) -> _Remarks:
    """Say which of the path's categories a value is among, if that is shorter than which not."""
    admitted = frozenset(c for c in condition.admitted_categories() if seen is None or c in seen)
    is_shorter = admitted and (condition.only or len(admitted) <= len(condition.excluded))
    for_known = replace(condition, only=admitted) if is_shorter else condition
    # Older schemas do not say what is common, so what they leave unlisted need not be rare.
    is_rare = seen is not None and condition.feature.common
    aside = "; few or no training rows had this value" if is_rare else ""
    remarks = _remarks(condition, for_known, " ({})", aside)
    if condition.feature.kind != "numeric":
        return remarks
    exact = remarks._replace(new_to_path=remarks.usual)
    if (phrase := plain.whole_phrase(condition)) is None:
        return exact
    if condition.or_missing:
        name = wording.spoken_name(condition.feature)
        exact = exact._replace(gap=f"{name} is missing (treated as {phrase.removeprefix('= ')})")
    return exact._replace(usual="" if phrase.startswith("=") else f" ({phrase})")


def _usual_numbers(feature: Feature) -> Container[float] | None:
    """Those that `plain.whole_phrase` is true of."""
    if plain.is_flag(feature):
        return frozenset((feature.low or 0.0, feature.high or 0.0))
    return _WholeNumbers() if feature.whole and feature.kind == "numeric" else None


def _path_step(condition: Condition, clause: int) -> _PathStep:
    operands = condition.operands()
    subject = {"feature": condition.feature.name, "value": None}
    fields = {**subject, "op": condition.op, **operands, "text": ""}
    return clause, fields, _remarks(condition, condition, ", {}"), operands.get("values")
