"""The Open Inference Protocol (KServe v2) over HTTP, serving the same models."""

from typing import Any

from flask import Response, g, request
from pydantic import BaseModel

from mctree.errors import Malformed, StoreUnavailable
from mctree.version import __version__
from mctree_service.http.bodies import body_bytes, parsed_json
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply, reply_in_pieces
from mctree_service.http.workload import reading_limits
from mctree_service.routes.predictions import RETRY_HEADER, asked_model, check_trial
from mctree_service.serving import inference, tensors
from mctree_service.serving.inference import InferRequest
from mctree_service.serving.tensors import Parameters, Tensor, TensorMetadata
from mctree_service.wiring import parts

routes = Routes("open-inference", prefix="/v2")

_SERVING: dict[str, Any] = {"access": "predict", "lane": "serving"}


class InferReply(BaseModel):
    model_name: str
    model_version: str
    id: str
    parameters: Parameters
    outputs: list[Tensor]


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ServerHealth(BaseModel):
    live: bool
    ready: bool


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelHealth(BaseModel):
    name: str
    ready: bool


_INFERRING = _SERVING | {"json": InferRequest, "headers": RETRY_HEADER, "reply": InferReply}


@routes.add("GET", "", access="predict", lane="instant", reply=ServerMetadata)
def server_metadata() -> Response:
    """Name the server."""
    return reply({"name": "mctree", "version": __version__, "extensions": []})


@routes.add("GET", "/health/live", access="public", lane="instant", reply=ServerHealth)
def server_live() -> Response:
    """Say that the process answers."""
    return reply({"live": True, "ready": True})


@routes.add("GET", "/health/ready", access="public", lane="health", reply=ServerHealth)
def server_ready() -> Response:
    """Say whether every model can be served, which takes the database but not the broker."""
    if "database" not in parts().readiness.check("database"):
        raise StoreUnavailable("The database does not answer.")
    return server_live()


@routes.add("GET", "/models/<name>/versions/<int:version>", **_SERVING, reply=ModelMetadata)
@routes.add("GET", "/models/<name>", **_SERVING, reply=ModelMetadata)
def model_metadata(name: str, version: int | None = None) -> Response:
    """Describe a model's inputs, one a column, and its outputs."""
    tree = parts().trees.model(name, version)
    answers = tree.predictor.answers
    return reply(
        {
            "name": name,
            "versions": [str(number) for number in parts().trees.versions(name, version)],
            "platform": "mctree",
            "inputs": tensors.input_metadata(answers, tree.binder.case_column),
            "outputs": tensors.output_metadata(answers, tree.log is not None),
        }
    )


@routes.add("GET", "/models/<name>/versions/<int:version>/ready", **_SERVING, reply=ModelHealth)
@routes.add("GET", "/models/<name>/ready", **_SERVING, reply=ModelHealth)
def model_ready(name: str, version: int | None = None) -> Response:
    """Load a model, and say that it is ready."""
    parts().trees.model(name, version)
    return reply({"name": name, "ready": True})


@routes.add("POST", "/models/<name>/versions/<int:version>/infer", **_INFERRING)
@routes.add("POST", "/models/<name>/infer", **_INFERRING)
def infer(name: str, version: int | None = None) -> Response:
    """Predict. Null, or NaN in binary data, is a missing value."""
    # Clients often send no Content-Type, and Triton's sends binary data after the JSON.
    (tree, key), body = asked_model(name, version), body_bytes()
    json_length = request.headers.get("Inference-Header-Content-Length", str(len(body)))
    if not (json_length.isascii() and json_length.isdigit() and len(json_length) < 20):
        raise Malformed("Inference-Header-Content-Length must be the JSON's length in bytes.")
    asked = inference.read_request(parsed_json(body[: int(json_length)]), parts().settings)
    check_trial(asked.options)
    binary = body[int(json_length) :]
    with reading_limits() as limits:
        batch, pieces = inference.prepare(tree, asked, binary, limits, parts(), g.observation)
    batch.store(key)
    return reply_in_pieces(pieces, "application/json")
