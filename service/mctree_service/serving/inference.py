"""Answers a request of the Open Inference Protocol."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from mctree.errors import Invalid, OverLimit, suggest
from mctree.limits import Limits
from mctree.model.outcomes.answers import Output
from mctree.model.rows import label_key
from mctree.validation import as_invalid
from mctree_service.http.bodies import as_object
from mctree_service.http.observation import Observation
from mctree_service.http.replies import array_items, encode
from mctree_service.serving import tensors
from mctree_service.serving.handler import Batch, PredictOptions
from mctree_service.serving.tensors import Parameters, Tensor
from mctree_service.tree_cache import LoadedTree
from mctree_service.wiring import Wiring

_ROWS_A_PIECE = 1000
_OPTIONS = ("strict", "allow_absent_columns", "trial")


class RequestedOutput(BaseModel):
    name: str


class InferRequest(BaseModel):
    id: str | None = None
    parameters: Parameters | None = Field(None, description=f"{', '.join(_OPTIONS)} are read.")
    inputs: list[Tensor] = Field(min_length=1, fail_fast=True)
    outputs: Annotated[list[RequestedOutput], Field(max_length=10_000, fail_fast=True)] | None = (
        None
    )

    @property
    def options(self) -> PredictOptions:
        """Other parameters are other servers', and are passed over."""
        given = self.parameters or {}
        wanted = [output.name for output in self.outputs or ()]
        return PredictOptions.parse(
            {name: given[name] for name in _OPTIONS if given.get(name) is not None}
            | {"explain": not wanted or "explanation" in wanted}
        )


def read_request(body: Any, limits: Limits) -> InferRequest:
    inputs, most = as_object(body).get("inputs"), limits.max_columns
    if isinstance(inputs, list) and len(inputs) > most:
        raise OverLimit(f"The request has more than {most:,} inputs (MCTREE_MAX_COLUMNS).")
    try:
        return InferRequest.model_validate(body)
    except ValidationError as error:
        raise as_invalid(error) from None


def prepare(
    tree: LoadedTree,
    asked: InferRequest,
    binary: bytes,
    limits: Limits,
    parts: Wiring,
    observation: Observation,
) -> tuple[Batch, Iterator[bytes]]:
    """The batch, and the pieces of the reply's JSON, none of which is made yet.

    `binary` is what followed the request's JSON.
    """
    outputs, options = _wanted_outputs(asked, tree), asked.options
    records = tensors.as_records(asked.inputs, binary, limits)
    bound = tree.binder.records(records, limits, **options.for_binder())
    batch = Batch(tree, bound, options, parts, observation)
    return batch, _reply(batch, outputs, observation.request_id if asked.id is None else asked.id)


def _wanted_outputs(asked: InferRequest, tree: LoadedTree) -> list[dict[str, Any]]:
    """Their metadata, each once."""
    answers, is_logged = tree.predictor.answers, tree.log is not None
    offered = {output["name"]: output for output in tensors.output_metadata(answers, is_logged)}
    sent = {tensor.name for tensor in asked.inputs}
    lacking = {name for name, column in answers.row_outputs.items() if column not in sent}
    usual = [name for name in offered if name not in lacking]
    wanted = dict.fromkeys(output.name for output in asked.outputs or ()) or usual
    for name in wanted:
        if name not in offered:
            advice = suggest(name, offered) or f" The outputs are {', '.join(offered)}."
            raise Invalid(f"There is no output {name!r}.{advice}", field="outputs")
    return [offered[name] for name in wanted]


def _reply(batch: Batch, outputs: Sequence[dict[str, Any]], request_id: str) -> Iterator[bytes]:
    tree, model, decision_ids = batch.tree, batch.tree.model or {}, batch.decision_ids()
    batch.bound = replace(batch.bound, source=())  # the input is not echoed
    about = {"model_name": model["name"], "model_version": str(model["version"]), "id": request_id}
    yield encode({**about, "parameters": {"tree_id": tree.tree_id}}).removesuffix(b"}}\n")
    leaf_ids: list[int] = []
    texts: list[str] = []
    is_warned = False
    for piece in batch.as_sentences():
        leaf_ids += piece.leaf_ids
        texts += piece.texts
        if piece.warnings:  # parameters cannot nest, so they are JSON within a string
            members = encode({str(row): found for row, found in piece.warnings.items()})[1:-2]
            yield (b"," if is_warned else b',"warnings":"{') + encode(members.decode())[1:-2]
            is_warned = True
    yield b'}"},"outputs":[' if is_warned else b'},"outputs":['
    by_leaf = {output.name: output for output in tree.predictor.answers.outputs}
    by_row: dict[str, list[Any]] = {"explanation": texts, **tree.predictor.by_row(batch.bound.rows)}
    by_row["decision_id"] = list(decision_ids or ())
    for place, metadata in enumerate(outputs):
        tensor = {**metadata, "shape": [len(leaf_ids), *metadata["shape"][1:]]}
        if (output := by_leaf.get(tensor["name"])) is None:
            data = _in_pieces(by_row.get(tensor["name"]) or [None] * len(leaf_ids))
        else:
            data = _of_leaves(output, tensor["datatype"], leaf_ids)
            if output.parts:
                tensor["parameters"] = {"classes": json.dumps(output.parts)}
        yield (b"," if place else b"") + encode({**tensor, "data": []}).removesuffix(b"]}\n")
        yield from array_items(data)
        yield b"]}"
    yield b"]}\n"


def _of_leaves(output: Output, datatype: str, leaf_ids: list[int]) -> Iterator[list[Any]]:
    def elements(given: Any) -> list[Any]:
        if output.parts:
            return list(map(float, given))
        return [label_key(given) if datatype == "BYTES" else given]

    leaves = {leaf_id: elements(output.by_node[leaf_id]) for leaf_id in set(leaf_ids)}
    return ([x for leaf_id in piece for x in leaves[leaf_id]] for piece in _in_pieces(leaf_ids))


def _in_pieces(values: list[Any]) -> Iterator[list[Any]]:
    return (values[at : at + _ROWS_A_PIECE] for at in range(0, len(values), _ROWS_A_PIECE))
