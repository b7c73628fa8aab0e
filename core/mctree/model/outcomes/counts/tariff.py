"""The tariff table: each leaf's rate, with the exposure and the amounts behind it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from mctree.model.outcomes.quantities.means import BASE, EXPECTED, OBSERVED, MeanScorer
from mctree.model.outcomes.scorer import SMALLEST_LEAF
from mctree.model.quality import formats
from mctree.model.quality.panels import TablePanel, column, interval_column, row, table
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import TariffFigures, TariffRow

if TYPE_CHECKING:
    from mctree.model.outcomes.counts.outcome import Count

_WHOLE_FROM = 100


def outcome_of(scorer: MeanScorer) -> "Count":
    return cast("Count", scorer.schema.outcome)


def unit_of_exposure(scorer: MeanScorer) -> str:
    name = outcome_of(scorer).exposure_column
    return f"one unit of {name}" if name else "a row"


def tariff(scorer: MeanScorer, train: Sample | None, test: Sample | None) -> list[TariffRow]:
    """Highest rate first. A rate's interval is the one that predictions give."""
    rates, on_train, on_test = scorer.by_node, _by_leaf(scorer, train), _by_leaf(scorer, test)
    bounds = outcome_of(scorer).bounds(scorer.tree)
    return [
        {
            "leaf_id": leaf,
            "rate": float(rates[leaf]),
            "low": float(bounds[leaf][0]),
            "high": float(bounds[leaf][1]),
            "relativity": float(rates[leaf] / rates[0]),
            "train": on_train.get(leaf),
            "test": on_test.get(leaf),
        }
        for leaf in sorted(scorer.tree.leaf_ids, key=lambda leaf: -rates[leaf])
    ]


def _by_leaf(scorer: MeanScorer, sample: Sample | None) -> dict[int, TariffFigures]:
    """By id, of the leaves that have rows."""
    if sample is None:
        return {}
    sums = sample.sums_by(sample.leaf, sample.n_leaves).T.tolist()
    levels = scorer.levels_by(sample, sample.leaf, sample.n_leaves)
    found = {}
    for place, leaf in enumerate(scorer.tree.leaf_ids):
        own, point = sums[place], levels.point(place)
        figures = {"exposure": own[BASE], "amount": own[OBSERVED], "expected": own[EXPECTED]}
        ratios = {
            "actual_over_expected": point["observed"],
            "low": point["low"],
            "high": point["high"],
        }
        figures |= {name: level / scorer.values[place].item() for name, level in ratios.items()}
        if point["n"] < SMALLEST_LEAF or not own[BASE]:
            figures = dict.fromkeys(figures)
        if point["n"]:
            found[leaf] = cast(TariffFigures, {"n": point["n"], **figures})
    return found


def tariff_panel(scorer: MeanScorer, leaves: Sequence[TariffRow], new_rows: str) -> TablePanel:
    """`new_rows` heads the figures of `test`."""
    has_train, has_test = (any(leaf[rows] for leaf in leaves) for rows in ("train", "test"))
    columns = [column("Leaf"), column("Rate"), interval_column(), column("Relativity")]
    columns += [
        column(title, group="Training rows") for title in ("Exposure", "Amount")
    ] * has_train
    of_test = [column(title, group=new_rows) for title in ("Exposure", "Actual", "Expected", "A/E")]
    columns += [*of_test, interval_column(new_rows)] * has_test
    rows = []
    for leaf in leaves:
        cells = [str(leaf["leaf_id"]), scorer.cell(leaf["rate"])]
        cells += [scorer.span((leaf["low"], leaf["high"])), formats.decimal(leaf["relativity"], 2)]
        cells += _cells(leaf["train"])[:2] * has_train + _cells(leaf["test"]) * has_test
        rows.append(row(cells, leaf["leaf_id"], [1]))
    sentences = [
        f"The leaves by their rate of {scorer.name} for {unit_of_exposure(scorer)}, highest first.",
        f"Relativity is to the overall rate of {scorer.cell(scorer.by_node[0])}.",
        "A/E is the actual amount over the expected." * has_test,
        "Intervals allow for amounts that vary more than Poisson counts do.",
        "Exposures and amounts are weighted." * bool(scorer.schema.weight_column),
        f"Fewer than {SMALLEST_LEAF} rows get no figures."
        * any(formats.ABSENT in r["cells"] for r in rows),
    ]
    return table("tariff", "Tariff", columns, rows, " ".join(filter(None, sentences)))


def total(amount: float | None) -> str:
    """An exposure or an amount."""
    if amount is None or not 0 < amount < 1:
        return formats.decimal(
            amount, int(bool(amount and amount < _WHOLE_FROM and round(amount, 6) % 1))
        )
    return f"{amount:.2g}"


def _cells(own: TariffFigures | None) -> list[str]:
    if own is None or own["low"] is None or own["high"] is None:
        return [formats.ABSENT] * 4 + [""]
    ratio, low, high = (
        formats.decimal(x, 2) for x in (own["actual_over_expected"], own["low"], own["high"])
    )
    return [
        *map(total, (own["exposure"], own["amount"], own["expected"])),
        ratio,
        formats.span(low, high),
    ]
