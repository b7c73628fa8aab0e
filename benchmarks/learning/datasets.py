"""A folder of datasets: NAME.csv with the target last, index.json and splits.json."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Part(NamedTuple):
    features: pd.DataFrame
    labels: pd.Series


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    test_rows: Sequence[Sequence[int]]  # of each split
    categorical: Sequence[str]
    paper_name: str | None

    def splits(self) -> Iterator[tuple[Part, Part]]:
        """The training and test part of each split."""
        whole = read_table(self.path, self.categorical)
        for rows in self.test_rows:
            held_out = whole.features.index.isin(rows)
            train, test = (Part(*(side[mask] for side in whole)) for mask in (~held_out, held_out))
            yield train, test


def read_table(path: Path, categorical: Sequence[str] = ()) -> Part:
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(categorical, "str"),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    return Part(frame.iloc[:, :-1], frame.iloc[:, -1])


def load_folder(folder: Path, only: Sequence[str] | None = None) -> list[Dataset]:
    if not (folder / "splits.json").is_file():
        raise SystemExit(
            f"{folder} has no splits.json. docs/benchmarks/learning.md has the format."
        )
    splits = json.loads((folder / "splits.json").read_text())
    index = folder / "index.json"
    entries = {e["name"]: e for e in json.loads(index.read_text())} if index.is_file() else {}
    if unknown := sorted(set(only or ()) - set(splits)):
        raise SystemExit(f"{folder} has no dataset {', '.join(unknown)}.")
    return [
        Dataset(
            name=name,
            path=folder / f"{name}.csv",
            test_rows=splits[name],
            categorical=entries.get(name, {}).get("categorical", ()),
            paper_name=entries.get(name, {}).get("paper_name"),
        )
        for name in sorted(only or splits)
    ]
