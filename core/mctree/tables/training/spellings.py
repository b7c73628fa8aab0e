"""The raw values that training merged, which an export must list since it has no reader."""

import math

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.rows import label_key
from mctree.model.schema import Feature
from mctree.tables.sheet.cells import Cells
from mctree.tables.values.reading import Reading

MAX_SPELLINGS = 1000  # of one column; the commonest are kept


def category_spellings(
    feature: Feature, cells: Cells, codes: Floats, train_rows: Indexes
) -> dict[str, int | None]:
    """`codes` has each row's index into the feature's categories, or NaN."""
    cells = cells.distinct()
    entry_of_row = cells.entry_of(train_rows)
    counts = np.bincount(entry_of_row, minlength=len(cells.tags))
    code_of_entry = np.full(len(counts), np.nan)
    code_of_entry[entry_of_row] = codes[train_rows]
    own = set(map(label_key, feature.categories))
    entries = zip(counts.tolist(), cells.texts.to_pylist(), code_of_entry.tolist(), strict=True)
    others = sorted((-n, text, code) for n, text, code in entries if n and text not in own)
    return {
        text: None if math.isnan(code) else int(code) for _, text, code in others[:MAX_SPELLINGS]
    }


def gap_numbers(reading: Reading) -> dict[str, int | None]:
    """Those that were declared to be gaps, such as -999."""
    numbers = sorted(reading.gap_values) if reading.kind == "numeric" else []
    return dict.fromkeys(map(repr, numbers[:MAX_SPELLINGS]))
