"""Why a record got its label. All that depends on the leaf alone is worded once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mctree.model.explain import support, wording
from mctree.model.explain.conditions import Condition, merged_conditions, rule_text
from mctree.model.explain.spelling import Fact, Speller, Unseen
from mctree.model.rates import by_class
from mctree.model.schema import Schema
from mctree.model.tree import Step, Tree

_NEGLIGIBLE_CONTRIBUTION = 1e-12


class _Remarks(NamedTuple):
    """What is said of a condition: after a known value, after an unseen one, and of a gap."""

    known: str
    unseen: str
    gap: str


class _Clause(NamedTuple):
    """One feature's part of the sentence."""

    feature: int
    first_unseen: float
    known_fact: Callable[[float], Fact]
    remark: str


class _PathStep(NamedTuple):
    clause: int
    fields: dict[str, Any]
    remarks: _Remarks
    values: list[Any] | None  # the one field that a reader could change in place


class LeafExplainer:
    def __init__(
        self,
        tree: Tree,
        schema: Schema,
        leaf_id: int,
        path: Sequence[Step],
        spellers: Mapping[int, Speller],
    ) -> None:
        self._tree, self._schema, self._path, self._spellers = tree, schema, path, spellers
        self._label = label = tree.nodes[leaf_id].label
        conditions = {c.index: c for c in merged_conditions(path, schema)}
        in_favour = _contributions(tree, path, label)
        spoken = [*in_favour, *(index for index in conditions if index not in in_favour)]
        self._places = {index: place for place, index in enumerate(spoken)}
        self._remarks = {index: _clause_remarks(conditions[index]) for index in spoken}
        self._clauses = [
            _Clause(i, spellers[i].first_unseen, spellers[i].known_fact, self._remarks[i].known)
            for i in spoken
        ]
        self._steps = [
            _path_step(Condition.of(test, yes, schema), self._places[test.feature])
            for test, yes, _ in path
        ]
        self._reasons: dict[int | None, list[tuple[int, dict[str, Any]]]] = {}
        self._template = _template(tree, schema, leaf_id, len(in_favour), len(spoken))
        self._rule = rule_text(list(conditions.values()))
        self._counts = by_class(schema, tree.nodes[leaf_id].counts)

    def text(self, row: Sequence[float], unseen: Unseen) -> str:
        clauses = []
        for feature, first_unseen, known_fact, remark in self._clauses:
            if (value := row[feature]) < first_unseen:
                clauses.append(known_fact(value)[1] + remark)
            else:
                clauses.append(self._odd_clause(feature, value, unseen))
        return self._template % tuple(clauses)

    def explain(self, row: Sequence[float], unseen: Unseen, toward: int | None) -> dict[str, Any]:
        """`toward` is the class that the reasons argue for, if not the label."""
        facts: list[Fact | None] = []
        clauses = []
        for feature, first_unseen, known_fact, remark in self._clauses:
            if (value := row[feature]) < first_unseen:
                facts.append(fact := known_fact(value))
                clauses.append(fact[1] + remark)
            else:
                facts.append(None)
                clauses.append(self._odd_clause(feature, value, unseen))
        path = []
        for clause, fields, remarks, values in self._steps:
            step = fields.copy()
            if values:
                step["values"] = values.copy()
            if known := facts[clause]:
                step["value"], step["text"] = known[0], known[1] + remarks[0]
            else:
                step = self._odd_step(step, remarks, self._clauses[clause].feature, row, unseen)
            path.append(step)
        reasons = []
        for clause, fields in self._reasons.get(toward) or self._find_reasons(toward):
            reasons.append(reason := fields.copy())
            reason["text"] = clauses[clause]
        return {
            "text": self._template % tuple(clauses),
            "path": path,
            "rule": self._rule,
            "counts": self._counts.copy(),
            "reasons": reasons,
        }

    def reason_codes(self, toward: int | None) -> list[str]:
        return [fields["code"] for _, fields in self._find_reasons(toward)]

    def _odd_clause(self, feature: int, value: float, unseen: Unseen) -> str:
        """For a gap or an unseen category."""
        remarks = self._remarks[feature]
        if value != value:
            return remarks.gap
        return self._spellers[feature].fact(value, unseen)[1] + remarks.unseen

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
        spelled, words = self._spellers[feature].fact(value, unseen)
        return {**step, "value": spelled, "text": words + remarks.unseen}

    def _find_reasons(self, toward: int | None) -> list[tuple[int, dict[str, Any]]]:
        if toward not in self._reasons:
            found = []
            argued = self._label if toward is None else toward
            for index, contribution in _contributions(self._tree, self._path, argued).items():
                feature = self._schema.features[index]
                fields = {"code": feature.reason_code or feature.name, "feature": feature.name}
                found.append(
                    (self._places[index], {**fields, "text": "", "contribution": contribution})
                )
            self._reasons[toward] = found
        return self._reasons[toward]


def _template(tree: Tree, schema: Schema, leaf_id: int, n_reasons: int, n_clauses: int) -> str:
    """The leaf's text, with %s for each clause: the reasons, then what speaks against them."""
    groups = (("because", n_reasons), ("although", n_clauses - n_reasons))
    why = ", ".join(f"{word} {wording.listed(['%s'] * n, 'and')}" for word, n in groups if n)
    verdict, evidence = (
        say(tree, schema, leaf_id).replace("%", "%%") for say in (support.verdict, support.evidence)
    )
    return f"{verdict} {why or 'for every record, as this tree asks no questions'}. {evidence}"


def _remarks(condition: Condition, for_known: Condition, form: str) -> _Remarks:
    is_one_value = for_known.op in ("in", "not in") and (
        len(for_known.admitted_categories() if for_known.feature.ordered else for_known.only or ())
        == 1
    )
    listed = condition.categories_phrase() if condition.op == "not in" else condition.phrase()
    gap = f"{wording.spoken_name(condition.feature)} is missing"
    if condition.or_missing and not condition.only_gaps:
        gap += f" (treated as {condition.phrase()})"
    known = "" if is_one_value else form.format(for_known.phrase())
    return _Remarks(known, form.format(listed), gap)


def _clause_remarks(condition: Condition) -> _Remarks:
    """For a category seen in training, say what it is among if that is shorter than what not."""
    admitted = condition.admitted_categories()
    is_shorter = 0 < len(admitted) <= len(condition.excluded)
    for_known = replace(condition, only=frozenset(admitted)) if is_shorter else condition
    return _remarks(condition, for_known, " ({})")


def _path_step(condition: Condition, clause: int) -> _PathStep:
    operands = condition.operands()
    subject = {"feature": condition.feature.name, "value": None}
    fields = {**subject, "op": condition.op, **operands, "text": ""}
    return _PathStep(clause, fields, _remarks(condition, condition, ", {}"), operands.get("values"))


def _contributions(tree: Tree, path: Sequence[Step], label: int) -> dict[int, float]:
    """The features whose steps raised the label's rate, each with its sum, largest first."""
    root = tree.nodes[0].class_weights
    rate = root[label] / (sum(root) or 1)
    sums: dict[int, float] = {}
    for test, _, child in path:
        weights = tree.nodes[child].class_weights
        next_rate = weights[label] / sum(weights) if any(weights) else rate
        sums[test.feature] = sums.get(test.feature, 0.0) + next_rate - rate
        rate = next_rate
    raised = [item for item in sums.items() if item[1] > _NEGLIGIBLE_CONTRIBUTION]
    return dict(sorted(raised, key=lambda item: -item[1]))
