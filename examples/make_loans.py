"""Write loans.csv, a synthetic table of loans and whether each was repaid."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

N_ROWS = 1000
SEED = 7
GAP_SHARES = {"income": 0.04, "credit_score": 0.02, "employment": 0.02}

Columns = dict[str, NDArray[np.generic]]


def draw_loans(rng: np.random.Generator) -> Columns:
    def choose(**shares: float) -> NDArray[np.str_]:
        return rng.choice(list(shares), N_ROWS, p=list(shares.values()))

    income = rng.lognormal(np.log(46_000), 0.4, N_ROWS).round(-2).astype(int)
    score = rng.normal(665, 70, N_ROWS).clip(420, 850).astype(int)
    debt = (100 * rng.beta(3.5, 7, N_ROWS)).astype(int)
    late = rng.poisson(np.interp(score, [500, 800], [1.6, 0.5]))
    employment = choose(salaried=0.52, freelance=0.2, temporary=0.17, retired=0.11)
    age = np.where(
        employment == "retired", rng.integers(60, 79, N_ROWS), rng.integers(21, 65, N_ROWS)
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
        "housing": choose(rent=0.45, mortgage=0.35, own=0.2),
        "purpose": choose(car=0.35, renovation=0.3, education=0.2, business=0.15),
        "amount": rng.lognormal(np.log(9_000), 0.6, N_ROWS).round(-2).astype(int),
        "credit_score": score,
        "debt_percent": debt,
        "late_payments": late,
        "repaid": np.where(rng.random(N_ROWS) < chance, "yes", "no"),
    }


def main() -> None:
    rng = np.random.default_rng(SEED)
    cells = {name: values.astype(str) for name, values in draw_loans(rng).items()}
    for name, share in GAP_SHARES.items():
        cells[name][rng.random(N_ROWS) < share] = ""
    with Path(__file__).with_name("loans.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(cells)
        writer.writerows(zip(*cells.values(), strict=True))


if __name__ == "__main__":
    main()
