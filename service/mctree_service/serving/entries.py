"""What a request leaves in its model's log."""

import hashlib
import itertools
from dataclasses import replace
from typing import Any
from wsgiref.types import WSGIEnvironment

from mctree.errors import Conflict, Invalid, Notice
from mctree.messages import notice, quote
from mctree.store.decision_ids import new_first_id
from mctree.store.decisions import Content, Entry, Receipt, Retry, pack
from mctree.tables import Bound
from mctree_service.http.observation import Observation
from mctree_service.tree_cache import LoadedTree

_DIGEST_BYTES = 16
_EXPLAINING = ("counterfactuals", "reasons_for")


def retry_key(environ: WSGIEnvironment, observation: Observation) -> bytes | None:
    """Each caller has keys of its own, so that none is given another's decisions."""
    if not (given := environ.get("HTTP_IDEMPOTENCY_KEY")):
        return None
    return hashlib.blake2b(pack([observation.key, given]), digest_size=_DIGEST_BYTES).digest()


def entry_of(
    tree: LoadedTree,
    bound: Bound,
    options: dict[str, Any],
    observation: Observation,
    key: bytes | None,
) -> tuple[Entry, Bound]:
    """`options` are the predictor's. The rows come back warned, where they lack a case id."""
    log, model = tree.log, tree.model
    assert log is not None and model is not None
    pieces = tree.predictor.pieces(
        bound.rows, explain=False, strict=options["strict"], reasons_for=options["reasons_for"]
    )
    decided = zip(tree.keeper.kept(bound), itertools.chain.from_iterable(pieces), strict=True)
    explaining = {name: options[name] for name in _EXPLAINING if options[name] is not None}
    if not explaining["counterfactuals"]:
        del explaining["counterfactuals"]
    rows, warned = [], dict[int, list[Notice]]()
    digest = hashlib.blake2b(digest_size=_DIGEST_BYTES) if key else None
    for row, ((case_id, record, exact), answer) in enumerate(decided):
        if case_id is None and log.id_column is not None:
            warned[row] = [*bound.warnings.get(row, ()), _no_case_id(log.id_column)]
        answer["warnings"] += warned.get(row) or bound.warnings.get(row, [])
        content = Content(
            observation.key, observation.request_id, record, answer, exact, explaining
        )
        rows.append((case_id, pack(content)))
        if digest:
            digest.update(pack([sorted(record.items()), sorted(exact.items())]))
    retry = Retry(key, digest.digest()) if key and digest else None
    entry = Entry(log.number, model["version"], new_first_id(), rows, retry)
    return entry, replace(bound, warnings=bound.warnings | warned) if warned else bound


def check_retry(entry: Entry, earlier: Receipt) -> None:
    if earlier.version != entry.version:
        raise Conflict(
            f"Version {earlier.version} answered this Idempotency-Key. Ask the model by name, or "
            "that version, for the same decisions; or use a new key for a new request."
        )
    if entry.retry is None or earlier.request_digest != entry.retry.request_digest:
        raise Invalid(
            "This Idempotency-Key was used for other records. Use a new key for a new request.",
            field="Idempotency-Key",
        )


def _no_case_id(column: str) -> Notice:
    message = f"The record has no {quote(column)}, so its decision cannot be found by its case."
    return notice("no_case_id", message, column)
