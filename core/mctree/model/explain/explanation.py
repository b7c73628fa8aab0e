"""Why a record got its label. All that depends on the leaf alone is worded once."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition, Step, merged_conditions, rule_text
from mctree.model.rates import by_class
from mctree.model.schema import Feature, Label, Schema, label_key
from mctree.model.tree import Tree

Unseen = Mapping[int, tuple[Label, ...]]
# From a coded value that is present to its JSON value and its words.
Speller = Callable[[float, Unseen], tuple[Label, str]]

_NEGLIGIBLE_CONTRIBUTION = 1e-12


def speller(index: int, feature: Feature) -> Speller:
    before, after = wording.unit_affixes(feature)
    categories = feature.categories

    def number(value: float, _: Unseen) -> tuple[Label, str]:
        if value.is_integer() and -1e15 < value < 1e15:
            whole = int(value)
            return whole, f"{before}{whole}{after}"
        return value, f"{before}{wording.number_text(value)}{after}"

    def date(value: float, _: Unseen) -> tuple[Label, str]:
        text = wording.date_text(value)
        return text, text

    def category(value: float, unseen: Unseen) -> tuple[Label, str]:
        code = int(value)
        known = code < len(categories)
        spelled = categories[code] if known else unseen[index][code - len(categories)]
        return spelled, wording.spoken_category(spelled)

    return {"numeric": number, "date": date, "categorical": category}[feature.kind]


class _Clause(NamedTuple):
    """One feature's part of the sentence: `head`, the record's value, `tail`."""

    feature: int
    spell: Speller
    head: str
    tail: str
    first_unseen: float  # the code from which categories are new, and take `unseen_tail`
    unseen_tail: str
    on_gap: str


class _PathStep(NamedTuple):
    clause: int
    fields: dict[str, Any]
    tail: str
    on_gap: dict[str, Any]


class LeafExplainer:
    def __init__(self, tree: Tree, schema: Schema, leaf_id: int, path: Sequence[Step]) -> None:
        leaf = tree.nodes[leaf_id]
        conditions = merged_conditions(path, schema)
        position = {condition.index: place for place, condition in enumerate(conditions)}
        self._clauses = [_clause(condition) for condition in conditions]
        self._steps = [
            _path_step(Condition.of(test, yes, schema), position[test.feature])
            for test, yes, _ in path
        ]
        self._reasons = [
            (position[index], _reason(schema.features[index], contribution))
            for index, contribution in _contributions(tree, path, leaf.label)
        ]
        why = "because " if path else "for every record, as this tree asks no questions"
        self._opening = f"Predicted {wording.class_text(schema, leaf.label)} {why}"
        self._closing = f". {_evidence(tree, schema, leaf_id)}"
        self._rule = rule_text(conditions)
        self._counts = by_class(schema, leaf.counts)

    def explain(self, row: Sequence[float], unseen: Unseen) -> dict[str, Any]:
        said: list[tuple[Label, str] | None] = []
        clauses = []
        for feature, spell, head, tail, first_unseen, unseen_tail, on_gap in self._clauses:
            coded = row[feature]
            if coded != coded:
                said.append(None)
                clauses.append(on_gap)
            else:
                value, words = spell(coded, unseen)
                said.append((value, head + words))
                clauses.append(f"{head}{words}{tail if coded < first_unseen else unseen_tail}")
        path = []
        for clause, fields, tail, gap_fields in self._steps:
            fact = said[clause]
            if fact is None:
                path.append(gap_fields.copy())
                continue
            step = fields.copy()
            step["value"], step["text"] = fact[0], fact[1] + tail
            if "values" in step:
                step["values"] = step["values"].copy()
            path.append(step)
        return {
            "text": f"{self._opening}{wording.listed(clauses, 'and')}{self._closing}",
            "path": path,
            "rule": self._rule,
            "counts": self._counts.copy(),
            "reasons": [{**fields, "text": clauses[clause]} for clause, fields in self._reasons],
        }


def _remark(condition: Condition) -> str:
    """What the condition adds to the value itself: nothing, if it names just that value."""
    if condition.op == "in" and len(condition.named_categories()) == 1:
        return ""
    return condition.phrase()


def _gap_text(condition: Condition) -> str:
    text = f"{wording.spoken_name(condition.feature)} is missing"
    return f"{text} (treated as {condition.phrase()})" if condition.or_missing else text


def _positively(condition: Condition) -> Condition:
    """For a category seen in training, say what it is among if that is shorter than what not."""
    admitted = condition.admitted_categories()
    if 0 < len(admitted) <= len(condition.excluded):
        return replace(condition, only=frozenset(admitted))
    return condition


def _clause(condition: Condition) -> _Clause:
    remark = _remark(_positively(condition))
    return _Clause(
        feature=condition.index,
        spell=speller(condition.index, condition.feature),
        head=f"{wording.spoken_name(condition.feature)} is ",
        tail=remark and f" ({remark})",
        first_unseen=len(condition.feature.categories) or math.inf,
        unseen_tail=f" ({condition.phrase()})",
        on_gap=_gap_text(condition),
    )


def _path_step(condition: Condition, clause: int) -> _PathStep:
    remark = _remark(condition)
    subject = {"feature": condition.feature.name, "value": None}
    return _PathStep(
        clause=clause,
        fields={**subject, "op": condition.op, **condition.operands(), "text": ""},
        tail=remark and f", {remark}",
        on_gap={**subject, "op": "missing", "text": _gap_text(condition)},
    )


def _contributions(tree: Tree, path: Sequence[Step], label: int) -> list[tuple[int, float]]:
    """The features whose steps raised the label's rate, each with its sum, largest first."""
    root = tree.nodes[0].counts
    rate = root[label] / max(sum(root), 1)
    sums: dict[int, float] = {}
    for test, _, child in path:
        counts = tree.nodes[child].counts
        next_rate = counts[label] / sum(counts) if any(counts) else rate
        sums[test.feature] = sums.get(test.feature, 0.0) + next_rate - rate
        rate = next_rate
    raised = [item for item in sums.items() if item[1] > _NEGLIGIBLE_CONTRIBUTION]
    return sorted(raised, key=lambda item: -item[1])


def _reason(feature: Feature, contribution: float) -> dict[str, Any]:
    code = feature.reason_code or feature.name
    return {"code": code, "feature": feature.name, "text": "", "contribution": contribution}


def _evidence(tree: Tree, schema: Schema, leaf_id: int) -> str:
    leaf = tree.nodes[leaf_id]
    n_rows, n_agreeing = sum(leaf.counts), leaf.counts[leaf.label]
    if n_rows == 0:
        return "No training row was like this one."
    rows = "training rows like this one" if leaf_id else "training rows"
    were = _being(schema, leaf.label, n_agreeing)
    if n_rows == 1:
        text = f"The only training row like this one {_being(schema, leaf.counts.index(1), 1)}."
    elif n_agreeing == n_rows:
        text = f"{'Both' if n_rows == 2 else f'All {n_rows:,}'} {rows} {were}."
    else:
        text = f"{n_agreeing:,} of the {n_rows:,} {rows} {were}."
    if n_agreeing == max(leaf.counts):
        return text
    return f"{text} {_why_not_the_commonest(tree, schema, leaf_id)}"


def _being(schema: Schema, label: int, n_rows: int) -> str:
    name = wording.class_text(schema, label)
    if name != label_key(schema.classes[label]):
        return f"had {name}"
    return f"{'was' if n_rows == 1 else 'were'} {name}"


def _why_not_the_commonest(tree: Tree, schema: Schema, leaf_id: int) -> str:
    leaf, overall = tree.nodes[leaf_id], tree.nodes[0].counts
    commonest = leaf.counts.index(max(leaf.counts))
    chosen, other = (wording.class_text(schema, index) for index in (leaf.label, commonest))
    more = f"More ({max(leaf.counts):,}) {_being(schema, commonest, 2)}"
    if schema.error_costs is not None:
        pairs = list(zip(leaf.counts, schema.error_costs, strict=True))
        ours, theirs = (
            float(f"{sum(n * costs[index] for n, costs in pairs) / sum(leaf.counts):.3g}")
            for index in (leaf.label, commonest)
        )
        return (
            f"{more}, but some mistakes cost more than others: the expected cost is "
            f"{wording.number_text(ours)} for predicting {chosen} and "
            f"{wording.number_text(theirs)} for predicting {other}."
        )
    if overall[leaf.label] < overall[commonest]:
        share = float(f"{100 * overall[leaf.label] / sum(overall):.2g}")
        return (
            f"{more}, but {chosen} is rarer overall ({wording.number_text(share)}% of all training "
            "rows), and this tree gives rarer outcomes more weight so as not to miss them."
        )
    return f"{more}, but predicting {chosen} here serves the objective, {schema.objective}, better."
