"""A table that a request brings, as a file or as records, on its way into the store."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from pydantic import Field

from mctree.store.records import Dataset
from mctree.tables import ReadOptions, Table, read_file, read_records
from mctree_service.http.bodies import SentFile, as_records
from mctree_service.http.replies import encode
from mctree_service.wiring import parts


class UploadOptions(ReadOptions):
    name: str | None = Field(None, max_length=200, description="Default: the file's name.")

    def overrides(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)


@dataclass(frozen=True)
class Upload:
    name: str | None
    # Both are put off: a refusal needs no digest, and a repeated request no table.
    sha256: Callable[[], str]
    read: Callable[[], Table]
    options: UploadOptions

    @classmethod
    def of_file(cls, sent: SentFile, options: UploadOptions) -> Self:
        def read() -> Table:
            return read_file(
                sent.content, options, parts().settings, name=sent.name, media_type=sent.media_type
            )

        return cls(options.name or sent.name, cache(sent.sha256), read, options)

    @classmethod
    def of_records(cls, given: Any, options: UploadOptions) -> Self:
        records = as_records(given)
        return cls(
            options.name,
            cache(lambda: hashlib.sha256(encode(records)).hexdigest()),
            lambda: read_records(records, options, parts().settings),
            options,
        )

    def store(self, table: Table) -> Dataset:
        return parts().store.datasets.add(table, self.name, self.sha256(), self.options.overrides())


def stored_table(dataset_id: str) -> Table:
    return Table.restore(*parts().store.datasets.open(dataset_id))
