"""Answers a request of the Open Inference Protocol."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from mctree.errors import Invalid, OverLimit, suggest
from mctree.limits import Limits
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.predictor import Predictor
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.validation import as_invalid
from mctree_service.http.bodies import as_object
from mctree_service.http.observation import Observation
from mctree_service.http.replies import array_items, encode
from mctree_service.serving import tensors
from mctree_service.serving.handler import Batch, PredictOptions
from mctree_service.serving.tensors import Parameters, Tensor
from mctree_service.serving.tree_cache import LoadedTree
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


def answer(
    tree: LoadedTree,
    asked: InferRequest,
    binary: bytes,
    limits: Limits,
    parts: Wiring,
    observation: Observation,
) -> Iterator[bytes]:
    """The reply's JSON, in pieces. `binary` is what followed the request's JSON."""
    outputs, options = _wanted_outputs(asked, tree.schema), asked.options
    records = tensors.as_records(asked.inputs, binary, limits)
    bound = tree.binder.records(records, limits, **options.for_binder())
    batch = Batch(tree, replace(bound, source=()), options, parts, observation)
    return _reply(batch, outputs, observation.request_id if asked.id is None else asked.id)


def _wanted_outputs(asked: InferRequest, schema: Schema) -> list[dict[str, Any]]:
    """Their metadata, each once."""
    offered = {output["name"]: output for output in tensors.output_metadata(schema)}
    wanted = dict.fromkeys(output.name for output in asked.outputs or ()) or offered
    for name in wanted:
        if name not in offered:
            advice = suggest(name, offered) or f" The outputs are {', '.join(offered)}."
            raise Invalid(f"There is no output {name!r}.{advice}", field="outputs")
    return [offered[name] for name in wanted]


def _reply(batch: Batch, outputs: Sequence[dict[str, Any]], request_id: str) -> Iterator[bytes]:
    tree, model = batch.tree, batch.tree.model or {}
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
    for place, metadata in enumerate(outputs):
        tensor = {**metadata, "shape": [len(leaf_ids), *metadata["shape"][1:]]}
        if metadata["name"] == "probabilities":
            tensor["parameters"] = {"classes": json.dumps(classes_of(tree.schema).labels)}
        yield (b"," if place else b"") + encode({**tensor, "data": []}).removesuffix(b"]}\n")
        yield from array_items(_data(tensor, tree.predictor, leaf_ids, texts))
        yield b"]}"
    yield b"]}\n"


def _data(
    tensor: dict[str, Any], predictor: Predictor, leaf_ids: list[int], texts: list[str]
) -> Iterator[list[Any]]:
    leaves = {leaf_id: predictor.leaf(leaf_id) for leaf_id in set(leaf_ids)}
    for start in range(0, len(leaf_ids), _ROWS_A_PIECE):
        reached = [leaves[leaf_id] for leaf_id in leaf_ids[start : start + _ROWS_A_PIECE]]
        if tensor["name"] == "explanation":
            yield texts[start : start + _ROWS_A_PIECE]
        elif tensor["name"] == "probabilities":
            yield [rate for leaf in reached for rate in leaf.probabilities.values()]
        elif tensor["datatype"] == "BYTES":
            yield [label_key(leaf.label) for leaf in reached]
        else:
            yield [leaf.label for leaf in reached]
