"""What each column is to a model's log."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mctree.model.schema import Schema
from mctree.tables.sheet.sheet import column_name
from mctree.tables.values.reading import Reading

DECISION_ID, DECIDED_AT, CASE_ID = "decision_id", "decided_at", "case_id"


@dataclass(frozen=True)
class Roles:
    schema: Schema
    options: Mapping[str, Any]  # of the job
    id_column: str | None

    def named(self, option: str) -> str | None:
        """The column that one of the job's options names."""
        name = self.options.get(option)
        return column_name(name) if isinstance(name, str) else None

    @property
    def late(self) -> list[str]:
        """The columns that only an outcome can give."""
        return [name for name in (self.schema.target, self.named("event_column")) if name]

    @property
    def outcome_readings(self) -> dict[str, Reading]:
        """Of `late`, and of an exposure, which a record or its outcome may give."""
        names = {
            "target": self.schema.target,
            "event_column": self.named("event_column"),
            "exposure_column": self.schema.outcome.exposure_name,
        }
        return {
            name: Reading.from_json(self.schema.reading.get(option, {"kind": "categorical"}))
            for option, name in names.items()
            if name is not None
        }
