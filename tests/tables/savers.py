"""One synthetic table, and every way to save it."""

import datetime
import gzip
import json

import numpy as np
import pandas as pd

from tests.tables.samples import ods, parquet, statistical, workbook, xls


def visits(n=60):
    rng = np.random.default_rng(0)
    age, ward = rng.integers(20, 80, n), rng.choice(["east wing", "west", "it's"], n)
    day = [datetime.date(2024, 1, 1) + datetime.timedelta(int(d)) for d in rng.integers(0, 99, n)]
    dose = [None if n % 7 == 0 else round(float(rng.random()), 2) for n in range(n)]
    y = ((age > 50) ^ (ward == "west")).astype(int)
    return {"age": age.tolist(), "ward": ward.tolist(), "dose": dose, "day": day, "y": y.tolist()}


def arff(columns):
    types = {"ward": "{'east wing',west,'it\\'s'}", "day": "date yyyy-MM-dd", "y": "{0,1}"}
    types |= dict.fromkeys(["code", "seen", "debt", "town"], "string")
    lines = ["% Synthetic, 'as is", "@RELATION visits"]
    lines += [f"@attribute '{name}' {types.get(name, 'numeric')}" for name in columns]
    lines += ["@data", "% first, the morning"]
    for row in zip(*columns.values(), strict=True):
        cells = ("?" if v is None else str(v).replace("'", "\\'") for v in row)
        lines.append(", ".join(f"'{c}'" if set(c) & set(" ',") else c for c in cells))
    return "\n".join(lines)


def _rows(columns):
    return [list(columns), *zip(*columns.values(), strict=True)]


def _records(columns):
    return [dict(zip(columns, row, strict=True)) for row in _rows(columns)[1:]]


def _csv(columns, **how):
    return pd.DataFrame(columns).to_csv(index=False, **how)


SAVERS = {
    "csv": _csv,
    "tsv": lambda columns: _csv(columns, sep="\t").encode("utf-16"),
    "json": lambda columns: json.dumps(_records(columns), default=str),
    "jsonl": lambda columns: "\n".join(json.dumps(r, default=str) for r in _records(columns)),
    "xlsx": lambda columns: workbook(Data=_rows(columns)),
    "xls": lambda columns: xls(_rows(columns)),
    "ods": lambda columns: ods(pd.DataFrame(columns)),
    "parquet": lambda columns: parquet(**columns),
    "arff": arff,
    "sav": lambda columns: statistical("sav", columns),
    "packed sav": lambda columns: statistical("sav", columns, row_compress=True),
    "zsav": lambda columns: statistical("sav", columns, compress=True),
    "dta": lambda columns: statistical("dta", columns),
    "old dta": lambda columns: statistical("dta", columns, version=12),
    "sas7bdat": lambda columns: statistical("sas7bdat", columns),
    "xpt": lambda columns: statistical("xport", columns),
    "sav.gz": lambda columns: gzip.compress(statistical("sav", columns)),
}
