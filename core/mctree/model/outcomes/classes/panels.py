"""The tables and charts of a tree of classes."""

from collections.abc import Sequence

from mctree.model.quality import formats
from mctree.model.quality.formats import count, share
from mctree.model.quality.methods import INTERVAL_NOTES
from mctree.model.quality.panels import (
    FAINT_COLOUR,
    SET_TITLES,
    ChartPanel,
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
from mctree.model.quality.shapes import Group, Metrics, MetricSets, RiskFigures, RiskRow

# More classes are numbered across the top. Still more fit no page, so their errors are listed.
_CLASSES_NAMED = 6
_CLASSES_IN_A_MATRIX = 24


def risk_panel(risks: Sequence[RiskRow], event: str, *, weighted: bool) -> TablePanel:
    has_test = any(risk["test"] for risk in risks)
    columns = [column("Leaf"), column("Probability")]
    for group in ("Training rows", "Test rows")[: 1 + has_test]:
        columns += [column(title, group=group) for title in ("Rows", "Events", "Rate")]
        columns += [
            interval_column(group),
            column("Recall", group=group),
            column("Spec.", group=group),
        ]
    rows = []
    for risk in risks:
        cells = [str(risk["leaf_id"]), share(risk["probability"]), *_risk_cells(risk["train"])]
        rows.append(row(cells + _risk_cells(risk["test"]) * has_test, risk["leaf_id"], [1]))
    note = (
        f"The leaves by their probability of {event}, riskiest first. Recall and specificity are "
        "those of a cut-off just under the leaf. "
        f"{'Rates are weighted, so they differ from events over rows. ' * weighted}"
        f"{INTERVAL_NOTES['rates']}"
    )
    return table("risk_table", "Risk table", columns, rows, note)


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
    by: str, groups: Sequence[Group], keys: Sequence[str], metrics: Sequence[str]
) -> TablePanel:
    """With the selection rates of the classes that have these `keys`."""
    columns = []
    for key in keys:
        columns += [column(f"Labelled {key}"), interval_column(), column(f"Ratio, {key}")]
    cells = ([cell for key in keys for cell in _selection_cells(group, key)] for group in groups)
    note = (
        "A ratio is the group's share of that label over the highest share among the groups, "
        "small ones aside."
    )
    return groups_table(by, groups, columns, cells, metrics, note * bool(keys))


def _risk_cells(found: RiskFigures | None) -> list[str]:
    if found is None:
        return ["0", *[""] * 5]
    return [
        count(found["n"]),
        count(found["events"]),
        share(found["rate"]),
        formats.interval((found["low"], found["high"])),
        share(found["recall"]),
        share(found["specificity"]),
    ]


def _given(labels: dict[str, int]) -> str:
    commonest = sorted(labels.items(), key=lambda item: -item[1])
    return ", ".join(f"{key} ({count(n)})" for key, n in commonest if n)


def _selection_cells(group: Group, key: str) -> list[str]:
    if not (selection := group["selection"]):
        return [formats.ABSENT, "", formats.ABSENT]
    own = selection[key]
    return [share(own["rate"]), formats.interval(own["interval"]), formats.decimal(own["ratio"], 2)]
