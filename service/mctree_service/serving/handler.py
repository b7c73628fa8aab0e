"""The one handler behind every way of asking for predictions."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from mctree.model.predictor import Sentences
from mctree.model.rows import Label
from mctree.store.decision_ids import id_of_row, shown_id
from mctree.store.decisions import Entry, Receipt
from mctree.tables import Bound, csv_answer
from mctree.validation import StrictModel
from mctree_service import metrics
from mctree_service.http.bodies import as_records
from mctree_service.http.fields import refuse_unknown
from mctree_service.http.observation import Observation
from mctree_service.http.replies import array_items
from mctree_service.serving import entries
from mctree_service.tree_cache import LoadedTree
from mctree_service.wiring import Wiring

Prediction = dict[str, Any]

_counter = functools.lru_cache(maxsize=1024)(metrics.PREDICTIONS.labels)


class PredictOptions(StrictModel):
    explain: bool = True
    strict: bool = Field(
        False,
        description="Refuse unknown fields, new categories, and missing values where training "
        "had none.",
    )
    counterfactuals: bool = Field(False, description="Say what would change the answer.")
    reasons_for: Label | None = Field(
        None, description="The class that the reasons argue toward. Default: the label."
    )
    allow_absent_columns: bool = Field(
        False, description="Take a tested column that is absent as missing in every row."
    )
    trial: bool = Field(
        False, description="Answer, but neither count nor log. Not for the role predict."
    )

    def for_binder(self) -> dict[str, Any]:
        return {"strict": self.strict, "allow_absent_columns": self.allow_absent_columns}

    def for_predictor(self) -> dict[str, Any]:
        return {
            "explain": self.explain,
            "strict": self.strict,
            "counterfactuals": self.counterfactuals,
            "reasons_for": self.reasons_for,
        }


class PredictRequest(PredictOptions):
    records: list[dict[str, Any]] = Field(description="Null or absent fields are missing values.")


_DEFAULTS = PredictOptions()


def read_request(body: dict[str, Any]) -> tuple[list[Any], PredictOptions]:
    """A `PredictRequest`, whose records are left for the binder to check."""
    records = body.pop("records", None)
    if not body:
        return as_records(records), _DEFAULTS
    refuse_unknown(body, PredictRequest)
    return as_records(records), PredictOptions.parse(body, strict=True)


@dataclass
class Batch:
    """A request's rows, answered in pieces. Every refusal comes before the first piece.

    A logged model's has no answer until `store` or `store_soon` has returned.
    """

    tree: LoadedTree
    bound: Bound
    options: PredictOptions
    parts: Wiring
    observation: Observation
    _first_id: bytes | None = field(default=None, init=False)  # of its decisions, once stored
    _is_retry: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.observation.model = self.tree.model or {}

    @property
    def is_logged(self) -> bool:
        return self.tree.log is not None and not self.options.trial

    def entry(self, retry_key: bytes | None) -> Entry:
        """Its decisions, not yet stored. This raises any refusal that the answer would."""
        entry, self.bound = entries.entry_of(
            self.tree, self.bound, self.options.for_predictor(), self.observation, retry_key
        )
        return entry

    def store(self, retry_key: bytes | None) -> None:
        if self.is_logged:
            entry = self.entry(retry_key)
            self._stored(entry, self.parts.decision_writer.add(entry))

    async def store_soon(self, entry: Entry) -> bool:
        """False, with nothing stored, for a retry of a request that another version answered."""
        earlier = await self.parts.decision_writer.add_soon(entry)
        if earlier is not None and earlier.version != entry.version:
            return False
        self._stored(entry, earlier)
        return True

    def decision_ids(self) -> Iterator[str] | None:
        if not self.is_logged:
            return None
        first_id = self._first_id
        if first_id is None:
            raise RuntimeError("No answer may leave before its decisions are stored.")
        return (shown_id(id_of_row(first_id, row)) for row in range(len(self.bound.rows)))

    def as_json(self) -> Iterator[bytes]:
        pieces = self.tree.predictor.pieces(self.bound.rows, **self.options.for_predictor())
        if len(self.bound.rows) > 1:  # frees the input, which is not echoed
            self.bound = Bound(self.bound.rows, self.bound.warnings, ())
        yield self.tree.json_opening
        yield from array_items(self._completed(pieces))
        yield b"]}\n"

    def as_csv(self) -> Iterator[bytes]:
        tree, options = self.tree, self.options.for_predictor()
        yield from csv_answer(
            self.bound,
            tree.predictor,
            tree.schema,
            tree_id=tree.tree_id,
            model=tree.model,
            decision_ids=self.decision_ids(),
            **options,
        )
        self._count(tree.predictor.leaf_ids(self.bound.rows).tolist())

    def as_sentences(self) -> Iterator[Sentences]:
        """Unlike the predictor's, their warnings are all of a row's, by its place in the batch."""
        start = 0
        for leaf_ids, texts, found in self.tree.predictor.sentences(
            self.bound.rows, **self.options.for_predictor()
        ):
            warnings = {}
            for place in range(len(leaf_ids)):
                if notices := [*found.get(place, ()), *self.bound.warnings.get(start + place, ())]:
                    warnings[start + place] = notices
            start += len(leaf_ids)
            self._count(leaf_ids)
            yield Sentences(leaf_ids, texts, warnings)

    def _stored(self, entry: Entry, earlier: Receipt | None) -> None:
        if earlier is not None:
            entries.check_retry(entry, earlier)
        self._first_id, self._is_retry = (earlier or entry).first_id, earlier is not None

    def _completed(self, pieces: Iterator[list[Prediction]]) -> Iterator[list[Prediction]]:
        start, warnings, decision_ids = 0, self.bound.warnings, self.decision_ids()
        for piece in pieces:
            if decision_ids is not None:
                for prediction, decision_id in zip(piece, decision_ids, strict=False):
                    prediction["decision_id"] = decision_id
            if warnings:
                for row, prediction in enumerate(piece, start):
                    prediction["warnings"] += warnings.get(row, ())
            start += len(piece)
            self._count([prediction["leaf_id"] for prediction in piece])
            yield piece

    def _count(self, leaf_ids: Sequence[int]) -> None:
        if self.options.trial or self._is_retry:
            return
        model = self.tree.model or {}
        _counter(model.get("name", ""), model.get("version", "")).inc(len(leaf_ids))
        if model:
            self.parts.traffic.count(model["name"], model["version"], leaf_ids)
