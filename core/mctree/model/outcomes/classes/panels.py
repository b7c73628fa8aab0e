"""The tables and charts of a tree of classes."""

from collections.abc import Callable, Sequence
from typing import Literal

from mctree.model.quality import formats
from mctree.model.quality.formats import count, share
from mctree.model.quality.intervals import Rates
from mctree.model.quality.methods import INTERVAL_NOTES
from mctree.model.quality.panels import (
    FAINT_COLOUR,
    SET_TITLES,
    ChartPanel,
    PanelColumn,
    PanelRow,
    Series,
    TablePanel,
    axis,
    calibration_chart,
    chart,
    column,
    groups_table,
    interval_column,
    mark,
    row,
    table,
)
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import Group, Metrics, MetricSets, RiskFigures, RiskRow

# More classes are numbered across the top. Still more fit no page, so their errors are listed.
_CLASSES_NAMED = 6
_CLASSES_IN_A_MATRIX = 24


def risk_panels(
    risks: Sequence[RiskRow], event: str, new_rows: str, *, weighted: bool
) -> list[TablePanel]:
    """The leaves' own rates, and what a cut-off at each does. `new_rows` heads those of `test`."""
    sets: list[tuple[Literal["train", "test"], str]] = [
        ("train", "Training rows"),
        ("test", new_rows),
    ]
    sets = [(name, group) for name, group in sets if any(risk[name] for risk in risks)]

    def by_leaf(
        titles: Sequence[PanelColumn], cells: Callable[[RiskFigures | None], list[str]]
    ) -> tuple[list[PanelColumn], list[PanelRow]]:
        columns = [column("Leaf"), column("Probability")]
        columns += [{**title, "group": group} for _, group in sets for title in titles]
        rows = []
        for risk in risks:
            own = (cell for name, _ in sets for cell in cells(risk[name]))
            leaf = risk["leaf_id"]
            rows.append(row([str(leaf), share(risk["probability"]), *own], leaf, [1]))
        return columns, rows

    rates = by_leaf([*map(column, ("Rows", "Events", "Rate")), interval_column()], _rate_cells)
    of_rates = (
        f"The leaves by their probability of {event}, riskiest first. "
        f"{'Rates are weighted, so they differ from events over rows. ' * weighted}"
        f"{INTERVAL_NOTES['rates' if sets[0][0] == 'train' else 'new_rates']}"
    )
    titles = "Share below", "Rate below", "Recall", "Spec."
    of_cut_offs = (
        "A cut-off at a leaf's probability flags that leaf and all riskier ones. The share and "
        f"the rate of {event} below it are those of the safer leaves: for a lender, the approval "
        f"rate and the bad rate.{' All are weighted.' * weighted}"
    )
    cut_offs = by_leaf(list(map(column, titles)), _cut_off_cells)
    return [
        table("risk_table", "Risk table", *rates, of_rates),
        table("cut_offs", "Cut-offs", *cut_offs, of_cut_offs),
    ]


def leaves_panel(leaves: Sequence[int], scored: Sample, right: Rates) -> TablePanel:
    """How far other rows bear out the label of each leaf."""
    columns = [column("Leaf"), column("Rows"), column("Labelled rightly"), interval_column()]
    rows = [
        row([str(leaf), count(n), share(right.value(i)), formats.interval(right.interval(i))], leaf)
        for i, (leaf, n) in enumerate(zip(leaves, scored.counts().sum(axis=0), strict=True))
    ]
    return table("leaves", "Leaves, on these rows", columns, rows, INTERVAL_NOTES["new_rates"])


def classes_panel(metrics: Metrics, rows_name: str) -> TablePanel:
    columns = [column("Class", "text"), column("Rows")]
    has_intervals = "intervals" in metrics
    for title in ("Recall", "Precision"):
        columns.append(column(title + ", weighted" * ("weighted_confusion" in metrics)))
        columns += [interval_column()] * has_intervals
    rows = []
    for key, scores in metrics["per_class"].items():
        cells = [key, count(scores["n"])]
        for name, rate in (("recall", scores["recall"]), ("precision", scores["precision"])):
            cells.append(share(rate))
            cells += [formats.interval(scores.get("intervals", {}).get(name))] * has_intervals
        rows.append(row(cells))
    return table("classes", f"Each class, on {rows_name}", columns, rows)


def confusion_panel(metrics: Metrics, rows_name: str) -> TablePanel:
    confusion, title = metrics["confusion"], f"Confusion, in {rows_name}"
    if len(confusion) > _CLASSES_IN_A_MATRIX:
        columns = [column("Actual class", "text"), column("Labels given (rows)", "text")]
        return table(
            "confusion", title, columns, [row([k, _given(v)]) for k, v in confusion.items()]
        )
    numbered = len(confusion) > _CLASSES_NAMED
    columns, rows = [column("Actual class ↓, label →", "text")], []
    for number, (actual, given) in enumerate(confusion.items(), 1):
        columns.append(column(str(number) if numbered else actual))
        name = f"{number}\u2002{actual}" if numbered else actual
        rows.append(row([name, *(count(given[key]) for key in confusion)], strong=[number]))
    return table("confusion", title, columns, rows)


def risk_charts(series: Sequence[Series], preface: str = "") -> list[ChartPanel]:
    x, y = (axis(title, [0, 1], percent=True) for title in ("1 − specificity", "Recall"))
    marks = [mark("dashes", [(0, 0), (1, 1)], FAINT_COLOUR)]
    for name, curves, colour, _ in series:
        if points := [(1 - point["specificity"], point["recall"]) for point in curves["roc"]]:
            marks.append(mark("line", points, colour, name))
    of_roc = f"{preface}A ROC curve passes through every cut-off; the diagonal is chance."
    whiskers = ", with the 95% interval of its rate" * any(s.has_intervals for s in series)
    of_calibration = (
        f"In calibration, a point is a leaf, or leaves of similar probability{whiskers}; on the "
        "diagonal, probabilities are right."
    )
    titles = "Calibration", "Probability", "Observed rate"
    return [
        chart("roc", "ROC curve", x, y, marks, of_roc),
        calibration_chart(series, titles, of_calibration, percent=True),
    ]


def rows_panel(target: str, metrics: MetricSets) -> TablePanel:
    found = metrics["train"], metrics["validation"], metrics["test"]
    sets = {title: own for title, own in zip(SET_TITLES.values(), found, strict=True) if own}
    rows = []
    for key in metrics["train"]["per_class"]:
        sizes = ((own["per_class"][key]["n"], own["n"]) for own in sets.values())
        rows.append(row([key, *(f"{count(n)} ({share(n / total)})" for n, total in sizes)]))
    rows.append(
        row(["All", *(count(own["n"]) for own in sets.values())], strong=range(len(sets) + 1))
    )
    return table("rows", "Rows", [column(target, "text"), *map(column, sets)], rows)


def groups_panel(
    by: str, groups: Sequence[Group], keys: Sequence[str], metrics: Sequence[str], *, risks: bool
) -> TablePanel:
    """With the selection rates of the classes that have these `keys`, and perhaps the `risks`."""
    has_outcomes = any(group.get("observed") is not None for group in groups)
    columns = [column("Predicted risk")] * risks
    columns += [column("Observed"), interval_column()] * has_outcomes
    for key in keys:
        columns += [column(f"Labelled {key}"), interval_column(), column(f"Ratio, {key}")]
    cells = (
        [share(g.get("predicted"))] * risks
        + [share(g.get("observed")), formats.interval(g.get("observed_interval"))] * has_outcomes
        + [cell for key in keys for cell in _selection_cells(g, key)]
        for g in groups
    )
    note = (
        "A ratio is the group's share of that label over the highest share among the groups, "
        "small ones aside."
    )
    return groups_table(by, groups, columns, cells, metrics, note * bool(keys))


def _rate_cells(found: RiskFigures | None) -> list[str]:
    if found is None:
        return ["0", "", "", ""]
    ends = formats.interval((found["low"], found["high"]))
    return [count(found["n"]), count(found["events"]), share(found["rate"]), ends]


def _cut_off_cells(found: RiskFigures | None) -> list[str]:
    if found is None:
        return [""] * 4
    figures = found["share_below"], found["rate_below"], found["recall"], found["specificity"]
    return list(map(share, figures))


def _given(labels: dict[str, int]) -> str:
    commonest = sorted(labels.items(), key=lambda item: -item[1])
    return ", ".join(f"{key} ({count(n)})" for key, n in commonest if n)


def _selection_cells(group: Group, key: str) -> list[str]:
    if not (selection := group["selection"]):
        return [formats.ABSENT, "", formats.ABSENT]
    own = selection[key]
    return [share(own["rate"]), formats.interval(own["interval"]), formats.decimal(own["ratio"], 2)]
