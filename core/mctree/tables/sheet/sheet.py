"""Named columns of cells: what every format is read into."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow.compute as pc

from mctree.errors import Invalid, Notice, OverLimit
from mctree.limits import Limits, over_limit
from mctree.messages import listing, notice, quote
from mctree.model.arrays import Indexes
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells
from mctree.tables.values.spelling import tidy

_TITLE_ROWS = 2000  # more than titles and footers can take up
_QUICK_CELLS = 10_000_000  # so many are read in a second or two


@dataclass(frozen=True)
class SizeGuard:
    """The limits on a table's shape."""

    limits: Limits
    row_limit: str = "max_rows"  # max_records for a file of rows to predict

    def check(self, n_rows: int, n_columns: int, *, with_titles: bool = False) -> None:
        """`with_titles`: the count may include titles and footers. A small table is read to see."""
        if with_titles and n_rows * n_columns <= _QUICK_CELLS:
            n_rows -= _TITLE_ROWS
        if n_columns > self.limits.max_columns:
            raise over_limit(self.limits, "max_columns", "The table has too many columns")
        if n_rows > getattr(self.limits, self.row_limit):
            raise over_limit(self.limits, self.row_limit, "The table has too many rows")
        if n_rows * n_columns > self.limits.max_cells:
            raise over_limit(self.limits, "max_cells", "The table has too many cells")

    def check_cells(self, n_cells: int) -> None:
        """For cells that are no part of the table, but would be loaded with it."""
        if n_cells > max(self.limits.max_cells, _QUICK_CELLS):
            raise over_limit(self.limits, "max_cells", "The file has too many cells")

    def long_cell(self, where: str) -> OverLimit:
        return over_limit(self.limits, "max_cell_length", f"A cell {where} has too many characters")

    def unpacks_too_far(self) -> OverLimit:
        what = "The file declares or unpacks to too many bytes"
        return over_limit(self.limits, "max_decompressed_bytes", what)


@dataclass(frozen=True)
class Places:
    """Where each row stood in the upload, in the words that its owner would use."""

    word: str = "data row"
    numbers: Indexes | None = None

    def name(self, row: int) -> str:
        return f"{self.word} {row + 1 if self.numbers is None else self.numbers[row]}"

    def names(self, rows: Indexes) -> str:
        return listing([self.name(row) for row in rows[:5]], len(rows))


@dataclass
class Sheet:
    names: list[str]
    columns: list[Cells]
    places: Places = field(default_factory=Places)
    typed: bool = False  # the format tells text from numbers, so labels keep their types
    delimiter: str | None = None
    warnings: list[Notice] = field(default_factory=list)
    encoding: str | None = None  # of text that was not Unicode

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def check(self, guard: SizeGuard) -> None:
        if not self.n_rows:
            raise Invalid("The table has no data. It needs column names and at least one row.")
        guard.check(self.n_rows, len(self.columns))
        longest = guard.limits.max_cell_length
        for name, cells in zip(self.names, self.columns, strict=True):
            if len(name) > longest:
                raise guard.long_cell("among the column names")
            if cells.is_numbers or pc.max(pc.binary_length(cells.entries)).as_py() <= longest:
                continue
            too_long = cells.spread(pc.utf8_length(cells.entries).to_numpy() > longest)
            if too_long.any():
                place = self.places.name(int(too_long.argmax()))
                raise guard.long_cell(f"of column {quote(name)} at {place}")


def column_name(given: str) -> str:
    """A name as it is known here: a header that wraps over two lines is one line."""
    return " ".join(tidy(given).replace("\0", "").split())


def name_columns(given: Sequence[str], options: ReadOptions) -> tuple[list[str], list[Notice]]:
    names, warnings = [column_name(name) for name in given], []
    counts, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        seen[name] += 1
        if name and seen[name] == 1:
            continue
        if name and options.repeated_names == "refuse":
            raise Invalid(
                f"{counts[name]} columns are named {quote(name)}. Give each its own name, or set "
                "repeated_names to number, or header_row if the names are on another line.",
                field="repeated_names",
            )
        made = f"{name}_{seen[name]}" if name else f"column_{index + 1}"
        while made in counts:
            made += "_"
        names[index], counts[made] = made, 1
        if not name:
            message = f"Column {index + 1} has no name, so it is called {quote(made)}."
            warnings.append(notice("unnamed_column", message, made))
    return names, warnings
