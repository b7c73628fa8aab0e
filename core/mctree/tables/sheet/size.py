"""The limits on a table's shape."""

from dataclasses import dataclass

from mctree.errors import OverLimit
from mctree.limits import Limits
from mctree.tables.messages import over_limit

SPARE_ROWS = 2000  # more than titles and footers can take up


@dataclass(frozen=True)
class SizeGuard:
    limits: Limits
    row_limit: str = "max_rows"  # max_records for a file of rows to predict

    def check(self, n_rows: int, n_columns: int, *, spare_rows: int = 0) -> None:
        """`spare_rows` may yet turn out to be titles or footers."""
        n_rows -= spare_rows
        if n_columns > self.limits.max_columns:
            raise over_limit(self.limits, "max_columns", "The table has too many columns")
        if n_rows > getattr(self.limits, self.row_limit):
            raise over_limit(self.limits, self.row_limit, "The table has too many rows")
        if n_rows * n_columns > self.limits.max_cells:
            raise over_limit(self.limits, "max_cells", "The table has too many cells")

    def long_cell(self, where: str) -> OverLimit:
        return over_limit(self.limits, "max_cell_length", f"A cell {where} has too many characters")

    def unpacks_too_far(self) -> OverLimit:
        what = "The file declares or unpacks to too many bytes"
        return over_limit(self.limits, "max_decompressed_bytes", what)
