"""Limits on input. Each is set by the variable MCTREE_<NAME IN CAPITALS>."""

from pydantic import BaseModel, PositiveInt

from mctree.errors import OverLimit


class Limits(BaseModel):
    max_upload_bytes: PositiveInt = 1 << 30
    max_decompressed_bytes: PositiveInt = 1 << 30
    max_rows: PositiveInt = 2_000_000
    max_columns: PositiveInt = 2_000
    max_cells: PositiveInt = 100_000_000
    max_classes: PositiveInt = 100
    max_cell_length: PositiveInt = 32_767
    max_json_depth: PositiveInt = 16
    max_records: PositiveInt = 100_000


def over_limit(limits: Limits, name: str, what: str) -> OverLimit:
    return OverLimit(
        f"{what}: the limit {name} is {getattr(limits, name)}. "
        f"Send less, or raise MCTREE_{name.upper()}."
    )
