"""A table that a request brings, as a file or as records, on its way into the store."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from flask import request
from pydantic import Field

from mctree.store.records import Dataset
from mctree.tables import ReadOptions, Table, read_file, read_json_upload, read_records
from mctree.tables.columns.inference import infer_table
from mctree.tables.readers import Infer
from mctree_service.http.access import caller
from mctree_service.http.bodies import (
    SentFile,
    as_object,
    as_records,
    parsed_json,
    query_fields,
    sent_file,
    whole_body,
)
from mctree_service.http.fields import parse_fields, refuse_unknown
from mctree_service.http.replies import encode
from mctree_service.http.spooling import size_of
from mctree_service.http.workload import expect, reading_limits
from mctree_service.wiring import parts


class UploadOptions(ReadOptions):
    name: str | None = Field(None, max_length=200, description="Default: the file's name.")

    def overrides(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)


class TableRequest(UploadOptions):
    records: list[dict[str, Any]]


@dataclass(frozen=True)
class Upload:
    name: str | None
    # Both are put off: a refusal needs no digest, and a repeated request no table.
    sha256: Callable[[], str]
    read: Callable[[], Table]
    options: UploadOptions

    @classmethod
    def of_file(cls, sent: SentFile, options: UploadOptions, infer: Infer = infer_table) -> Self:
        def read() -> Table:
            with reading_limits() as limits:
                return read_file(
                    sent.content,
                    options,
                    limits,
                    name=sent.name,
                    media_type=sent.media_type,
                    infer=infer,
                )

        return cls(options.name or sent.name, cache(sent.sha256), read, options)

    @classmethod
    def of_records(cls, given: Any, options: UploadOptions, infer: Infer = infer_table) -> Self:
        records = as_records(given)

        def read() -> Table:
            with reading_limits() as limits:
                return read_records(records, options, limits, infer)

        digest = cache(lambda: hashlib.sha256(encode(records)).hexdigest())
        return cls(options.name, digest, read, options)

    def store(self, table: Table) -> Dataset:
        overrides = self.options.overrides()
        return parts().store.datasets.add(table, self.name, self.sha256(), overrides, caller().name)


@contextmanager
def sent_table(
    infer: Infer = infer_table,
    without_records: Callable[[dict[str, Any]], Upload | None] = lambda _: None,
) -> Iterator[Upload]:
    """The table in a request's body: a form, a file, or a `TableRequest` of any length.

    `without_records` may find a table that the members of other JSON name.
    """
    if not request.is_json:
        with sent_file() as (sent, fields):
            yield Upload.of_file(sent, parse_fields(fields, UploadOptions), infer)
        return
    limits = parts().body_limits
    in_query = parse_fields(query_fields(), UploadOptions).model_dump(exclude_unset=True)

    def options_of(members: dict[str, Any]) -> UploadOptions:
        refuse_unknown(members, TableRequest)
        return UploadOptions.parse(in_query | members)

    with whole_body(limits.json_or_file, limits.inflated) as content:
        if size_of(content) > limits.json.size:
            yield _long_json(SentFile(content, None, request.content_type), options_of, infer)
            return
        body = parsed_json(content.read())
    given = {"records": body} if isinstance(body, list) else as_object(body)
    records = given.pop("records", None)
    named = without_records(in_query | given) if records is None else None
    yield named or Upload.of_records(records, options_of(given), infer)


def _long_json(
    sent: SentFile, options_of: Callable[[dict[str, Any]], UploadOptions], infer: Infer
) -> Upload:
    """Read now, since its options may follow its records."""
    found: list[UploadOptions] = []

    def noted(members: dict[str, Any]) -> UploadOptions:
        found.append(options_of(members))
        return found[0]

    table = read_json_upload(sent.content, parts().settings, noted, infer)
    return Upload(found[0].name, sent.sha256, lambda: table, found[0])


def stored_table(dataset_id: str) -> Table:
    """Call it before writing anything: on a large table, the request starts again."""
    table = Table.restore(*parts().store.datasets.open(dataset_id))
    expect(n_cells=table.n_rows * len(table.columns))
    return table
