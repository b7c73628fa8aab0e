"""A folder of datasets: NAME.csv with the target last, index.json and splits.json."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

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
    is_held_back: bool  # from all tuning: every third of a folder, by name
    event: Any  # the positive class, if one is named
    monotone: Mapping[str, int]  # 1 where a column should raise the event's risk, -1 lower it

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
            f"{folder} has no splits.json. docs/benchmarks/datasets.md has the format."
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
            is_held_back=sorted(splits).index(name) % 3 == 2,
            event=entries.get(name, {}).get("event"),
            monotone=entries.get(name, {}).get("monotone", {}),
        )
        for name in sorted(only or splits)
    ]


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--datasets", nargs="+", help="only these")
    parser.add_argument("--part", choices=["tuning", "held_back"], help="only these datasets")


def chosen_datasets(arguments: argparse.Namespace) -> list[Dataset]:
    datasets = load_folder(arguments.folder, arguments.datasets)
    if arguments.part is None:
        return datasets
    return [each for each in datasets if each.is_held_back == (arguments.part == "held_back")]
