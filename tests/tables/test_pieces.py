"""A long file to predict is cut into pieces that are read as the whole is."""

import numpy as np

from mctree.tables import ReadOptions, file_pieces
from mctree.tables.formats import text as text_module
from tests.tables.samples import (
    MONTH_FIRST,
    as_file,
    codes,
    decoded,
    of_file,
    parquet,
    schema_of,
    table_of,
)


def test_the_pieces_of_a_long_file_are_read_as_the_whole_is(monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", 256)
    days = ["02/03/2024"] * 50 + [f"{day}/03/2024" for day in range(13, 31)] * 2 + ["04/05/2024"]
    rows = table_of(";", x=days, note=['Köln\n"Süd"'] * len(days), y="a" * len(days))
    content = f"Applicants\n\n{rows}\nSource: our own records\n".encode()
    schema = schema_of(MONTH_FIRST)
    pieces = list(file_pieces(as_file(content), ReadOptions(), {"x": "date"}, 10))
    parts, whole = (
        [of_file(schema, p.content, **p.options) for p in pieces],
        of_file(schema, content),
    )
    assert max(len(part.rows) for part in parts) <= 10
    assert np.hstack([part.rows.values for part in parts]).tolist() == whole.rows.values.tolist()
    assert [row for part in parts for row in part.echo()[1]] == list(whole.echo()[1])
    assert codes(warning for piece in pieces for warning in piece.warnings) == ["skipped_rows"] * 2
    [only] = file_pieces(as_file(content), ReadOptions(), {"x": "date"}, 100)
    assert only.content == content


def test_a_typed_file_is_cut_into_pieces_that_keep_its_numbers():
    schema = schema_of(["1.234,5", "7,25"] * 10)
    values = [1.234, None, 3.0, 1e300] * 5
    content = parquet(x=values, flag=[True, None] * 10, note=["Köln", ""] * 10)
    pieces = list(file_pieces(as_file(content), ReadOptions(), {"x": "numeric"}, 8))
    parts = [of_file(schema, piece.content, **piece.options) for piece in pieces]
    assert [piece.n_before for piece in pieces] == [0, 8, 16]
    assert [x for part in parts for x in decoded(schema, part.rows)["x"]] == values
    assert [row for part in parts for row in part.echo()[1]] == list(
        of_file(schema, content).echo()[1]
    )
