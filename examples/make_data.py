"""Write the synthetic tables of the worked examples."""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SEED = 7
FIRST_APPLICANT = 1001
GAP_SHARES = {"income": 0.04, "credit_score": 0.02, "employment": 0.02, "lactate": 0.05}

Columns = dict[str, NDArray[np.generic]]


def choose(rng: np.random.Generator, n_rows: int, **shares: float) -> NDArray[np.str_]:
    return rng.choice(list(shares), n_rows, p=list(shares.values()))


def draw_loans(rng: np.random.Generator, n_rows: int, mean_score: int, strain: float) -> Columns:
    """`strain` is the share of otherwise good loans that go bad for reasons that no column has."""
    income = rng.lognormal(np.log(46_000), 0.4, n_rows).round(-2).astype(int)
    score = rng.normal(mean_score, 70, n_rows).clip(420, 850).astype(int)
    debt = (100 * rng.beta(3.5, 7, n_rows)).astype(int)
    late = rng.poisson(np.interp(score, [500, 800], [1.6, 0.5]))
    employment = choose(rng, n_rows, salaried=0.52, freelance=0.2, temporary=0.17, retired=0.11)
    age = np.where(
        employment == "retired", rng.integers(60, 79, n_rows), rng.integers(21, 65, n_rows)
    )

    # The hidden rules. The first that fits a loan gives its chance of being repaid.
    weak_score, steady_work = score < 620, np.isin(employment, ["salaried", "retired"])
    rules = [
        (weak_score & (income >= 55_000), 0.82),
        (weak_score, 0.13),
        ((debt >= 40) & steady_work, 0.85),
        (debt >= 40, 0.16),
        (late >= 3, 0.2),
    ]
    chance = np.select([fits for fits, _ in rules], [rate for _, rate in rules], default=0.94)

    return {
        "age": age,
        "income": income,
        "employment": employment,
        "housing": choose(rng, n_rows, rent=0.45, mortgage=0.35, own=0.2),
        "purpose": choose(rng, n_rows, car=0.35, renovation=0.3, education=0.2, business=0.15),
        "amount": rng.lognormal(np.log(9_000), 0.6, n_rows).round(-2).astype(int),
        "credit_score": score,
        "debt_percent": debt,
        "late_payments": late,
        "repaid": np.where(rng.random(n_rows) < chance * (1 - strain), "yes", "no"),
    }


def draw_patients(rng: np.random.Generator, n_rows: int) -> Columns:
    age = rng.normal(63, 16, n_rows).clip(18, 98).astype(int)
    levels = {"none": 0.45, "mild": 0.28, "moderate": 0.18, "severe": 0.09}
    breathlessness = choose(rng, n_rows, **levels)
    grade = np.array([list(levels).index(level) for level in breathlessness])
    pulse = rng.normal(84 + 4 * grade, 15).astype(int)
    systolic = rng.normal(126, 22, n_rows).clip(65, 210).astype(int)
    lactate = rng.lognormal(np.log(1.4), 0.5, n_rows).round(1)

    log_odds = (
        -4.6
        + np.array([0, 0.3, 2.6, 3.4])[grade]
        + np.interp(lactate, [1.9, 2.7], [0, 3.4])
        + np.interp(systolic, [88, 102], [3.2, 0])
        + 0.02 * (age - 63)
    )
    return {
        "age": age,
        "sex": choose(rng, n_rows, female=0.5, male=0.5),
        "breathlessness": breathlessness,
        "pulse": pulse,
        "systolic": systolic,
        "lactate": lactate,
        "deteriorated": np.where(rng.logistic(size=n_rows) < log_odds, "yes", "no"),
    }


def draw_policies(rng: np.random.Generator, n_rows: int) -> Columns:
    driver_age = rng.triangular(18, 38, 85, n_rows).astype(int)
    area = choose(rng, n_rows, city=0.35, town=0.4, country=0.25)
    power = rng.lognormal(np.log(85), 0.3, n_rows).round(-1).astype(int)
    # Most policies run the whole year; the others start or end within it.
    years = np.where(rng.random(n_rows) < 0.6, 1, rng.uniform(0.05, 1, n_rows)).round(2)

    # The hidden tariff, in claims a year. Drivers also differ in ways that no column has.
    young = driver_age < 30
    rules = [(young & (power >= 100), 0.9), (young, 0.4), (area == "city", 0.24)]
    rate = np.select([fits for fits, _ in rules], [rate for _, rate in rules], default=0.1)
    proneness = rng.gamma(4, 1 / 4, n_rows)
    return {
        "driver_age": driver_age,
        "area": area,
        "power": power,
        "fuel": choose(rng, n_rows, petrol=0.55, diesel=0.3, electric=0.15),
        "years": years,
        "claims": rng.poisson(rate * proneness * years),
    }


def draw_follow_up(rng: np.random.Generator, n_rows: int) -> Columns:
    nodes = rng.negative_binomial(1, 0.25, n_rows)
    size = rng.lognormal(np.log(22), 0.45, n_rows).astype(int)

    # The hidden monthly hazards of a relapse.
    rules = [(nodes >= 4, 0.03), (size >= 30, 0.012)]
    hazard = np.select([fits for fits, _ in rules], [rate for _, rate in rules], default=0.003)
    relapse, last_visit = rng.exponential(1 / hazard), rng.uniform(24, 120, n_rows)
    return {
        "age": rng.normal(57, 12, n_rows).clip(25, 90).astype(int),
        "nodes": nodes,
        "size": size,
        "months": np.ceil(np.minimum(relapse, last_visit)).astype(int),
        "status": np.where(relapse <= last_visit, "relapsed", "censored"),
    }


TABLES: dict[str, Callable[[np.random.Generator], Columns]] = {
    "loans.csv": partial(draw_loans, n_rows=1000, mean_score=665, strain=0.0),
    "later_loans.csv": partial(draw_loans, n_rows=500, mean_score=620, strain=0.25),
    "patients.csv": partial(draw_patients, n_rows=1500),
    "policies.csv": partial(draw_policies, n_rows=8000),
    "follow_up.csv": partial(draw_follow_up, n_rows=1000),
}


def write(name: str) -> None:
    rng = np.random.default_rng(SEED + list(TABLES).index(name))
    cells = {column: values.astype(str) for column, values in TABLES[name](rng).items()}
    for column, share in GAP_SHARES.items():
        if column in cells:
            cells[column][rng.random(len(cells[column])) < share] = ""
    write_cells(name, cells)
    if name == "later_loans.csv":  # again, as a lender comes to know them
        repaid = cells.pop("repaid")
        ids = {
            "applicant": np.char.add("A-", (FIRST_APPLICANT + np.arange(len(repaid))).astype(str))
        }
        write_cells("applications.csv", ids | cells)
        write_cells("outcomes.csv", ids | {"repaid": repaid})


def write_cells(name: str, cells: dict[str, NDArray[np.str_]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(cells)
        writer.writerows(zip(*cells.values(), strict=True))


if __name__ == "__main__":
    for table in TABLES:
        write(table)
