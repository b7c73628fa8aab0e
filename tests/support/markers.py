"""A synthetic table in which single people have values that nobody else has."""

import re
from typing import Any, NamedTuple

import numpy as np


class Marked(NamedTuple):
    records: list[dict[str, Any]]
    markers: list[str]  # each as it would be written anywhere
    probes: list[dict[str, Any]]  # records that come near the markers, but hold none


def marked_table(seed: int, with_groups: bool, outcome: str = "class") -> Marked:
    """`income`, `joined` and `job` decide the `outcome`. `town` and `age` are noise."""
    rng, records, markers = np.random.default_rng(seed), [], []

    def word() -> str:
        markers.append("zq" + "".join(rng.choice(list("bcdfghjklmnp"), 8)))
        return markers[-1].title()

    for _ in range(600):
        income, year = int(rng.integers(20, 90)) * 1000, int(rng.integers(2005, 2020))
        job = str(rng.choice(["clerk", "driver", "nurse", "baker"]))
        risk = (income < 50_000) + (job in ("clerk", "driver")) + (year > 2012)
        records.append(
            {
                "income": income,
                "joined": f"{year}-0{rng.integers(1, 10)}-15",
                "job": job,
                "town": str(rng.choice(["Ely", "Rye", "Hull"])),
                "age": int(rng.integers(20, 70)),
                "outcome": "bad" if risk + rng.normal(0, 0.3) > 1.5 else "good",
            }
        )
    usual, people = dict(records[0]), iter(rng.permutation(records[20:]))
    probes = [usual, usual | {"income": 9e9, "joined": "2400-01-01", "age": 9e9}, {"age": 30}]
    for column in ["job", "town"] * 4:
        name = word()
        for _ in range(rng.integers(1, 4)):
            next(people)[column] = name
        probes.append(usual | {column: f"{name[:5]}x{name[6:]}"})
    extremes = [("income", 1_234_567), ("income", 1789), ("age", 123_987), ("joined", "1961-07-23")]
    for column, value in extremes:
        next(people)[column] = value
        markers.append(str(value))
    for column in "income", "age":
        next(people)[column] = word()
    for place, record in enumerate(records):
        record["email"] = f"zqmail{place}@example.org"
        if with_groups:
            record["person"] = f"zqperson{max(place, 19) // 2}"
    if outcome == "time":  # its curves show single times, so those are no markers
        for record in records:
            time = rng.exponential(3 if record["outcome"] == "bad" else 30)
            record |= {"outcome": min(round(time, 1), 40), "died": int(time < 40)}
    elif outcome != "class":
        markers += _give_amounts(rng, records, outcome)
    if with_groups:  # many rows, but one person
        job = word()
        for record in records[:20]:
            record["job"] = job
    return Marked(records, [*markers, "zqmail", "zqperson"], probes)


def _give_amounts(rng: np.random.Generator, records: list[dict[str, Any]], kind: str) -> list[str]:
    """Everybody's `outcome` becomes a sum of money of their own, and a count's has `years`."""
    markers = []
    for place, record in enumerate(records):
        size = rng.lognormal(0, 0.4) * (9000 if record["outcome"] == "bad" else 3000)
        own = {"outcome": f"{size * (40 if place == 50 else 1):.0f}.{place:03}7"}
        if kind == "count":
            own["years"] = f"1.{place:03}37"
        markers += own.values()
        record.update({column: float(text) for column, text in own.items()})
    return markers


def named_by_tests(node: dict[str, Any]) -> set[str]:
    if "test" not in node:
        return set()
    own = {str(value).lower() for value in node["test"].get("values", [])}
    return own | named_by_tests(node["yes"]) | named_by_tests(node["no"])


def found_in(content: str | bytes, markers: set[str]) -> list[str]:
    text = (content if isinstance(content, str) else content.decode("latin-1")).lower()
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    present = (m for m in markers if m in text)
    return sorted(m for m in present if re.search(rf"(?<![\w.]){m}(?![\da-f])|(?=zq){m}", text))
