"""A dataset: its cells as uploaded, and what was concluded about each column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from mctree.errors import Notice, suggest
from mctree.messages import quote, quote_all, refuse_unknown_format, refused
from mctree.model.rows import Label
from mctree.tables.sheet.cells import Cells
from mctree.tables.sheet.sheet import column_name
from mctree.tables.values.reading import Reading
from mctree.tables.values.styles import Conventions

TABLE_FORMAT = 2  # format 1 lacks some fields, whose defaults are right for it


@dataclass(frozen=True)
class Column:
    name: str
    reading: Reading
    n_missing: int
    n_distinct: int
    examples: list[Label]
    left_out: str | None = None  # why no tree will use it
    may_group: bool = False  # it looks like an identifier that repeats
    levels: Sequence[str] = ()  # of a scale that the file says is ordered, lowest first
    missing_values: Sequence[str] = ()  # the user's for this column alone, folded


@dataclass(frozen=True)
class Table:
    n_rows: int
    columns: Sequence[Column]
    warnings: list[Notice]
    typed: bool
    conventions: Conventions
    missing_values: Sequence[str]  # the user's, folded
    load_cells: Callable[[int], Cells]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def warned_of(self, code: str) -> set[str | None]:
        """The columns that have this warning."""
        return {warning.get("column") for warning in self.warnings if warning["code"] == code}

    def find(self, name: str, field: str) -> int:
        """The index of the column that the option `field` names."""
        return find_column(self.names, name, field)

    def missing_values_of(self, index: int) -> tuple[str, ...]:
        return (*self.missing_values, *self.columns[index].missing_values)

    def describe(self) -> list[dict[str, Any]]:
        return [
            {
                "name": column.name,
                "kind": column.reading.kind,
                "n_missing": column.n_missing,
                "n_distinct": column.n_distinct,
                "examples": column.examples,
                "left_out": column.left_out,
            }
            for column in self.columns
        ]

    def header(self) -> dict[str, Any]:
        """Everything but the cells, as JSON values."""
        return {
            "format": TABLE_FORMAT,
            "n_rows": self.n_rows,
            "columns": [{**vars(c), "reading": c.reading.to_json()} for c in self.columns],
            "warnings": self.warnings,
            "typed": self.typed,
            "conventions": asdict(self.conventions),
            "missing_values": list(self.missing_values),
        }

    def pack_column(self, index: int) -> bytes:
        return self.load_cells(index).pack()

    @classmethod
    def restore(cls, header: Mapping[str, Any], load_column: Callable[[int], bytes]) -> Self:
        """The table of `header`. A column's bytes are asked for when it is used, and not kept."""
        refuse_unknown_format("dataset", header["format"], TABLE_FORMAT)
        return cls(
            header["n_rows"],
            [
                Column(**{**column, "reading": Reading.from_json(column["reading"])})
                for column in header["columns"]
            ],
            list(header["warnings"]),
            header["typed"],
            Conventions(**header["conventions"]),
            header["missing_values"],
            lambda index: Cells.unpack(load_column(index)),
        )


def find_column(names: list[str], name: str, field: str) -> int:
    try:
        return names.index(column_name(name))
    except ValueError:
        advice = suggest(name, names) or f" The columns are {quote_all(names, 20)}."
        if len(names) == 1:
            advice += " If the file has more columns than one, set delimiter."
        raise refused(field, f"No column is named {quote(name)}.{advice}") from None
