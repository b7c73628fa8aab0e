"""The one chart of the report that is no tree's own: how the folds fare by size."""

from collections.abc import Iterable, Mapping
from typing import Any

from mctree.model.explain.appearance import PLAIN_COLOUR
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.panels import ChartPanel, Point, axis, chart, mark

_FEWEST_LEAVES_SHOWN = 5


def size_chart(cross_validation: Mapping[str, Any], metric: str) -> ChartPanel:
    """The held-out metric by the number of leaves, with its band, beside the baseline."""

    def curve(sizes: Iterable[Any], figure: str) -> list[Point]:
        scored = (size for size in sizes if size and size["metrics"].get(metric))
        return [(size["n_leaves"], size["metrics"][metric][figure]) for size in scored]

    sizes = cross_validation["by_leaves"]
    marks = [
        mark("band", curve(sizes, "low") + curve(sizes, "high")[::-1], PLAIN_COLOUR, "95% band"),
        mark("line", curve(sizes, "mean"), PLAIN_COLOUR, "Best of each size"),
        mark("dots", curve([cross_validation["recommended"]], "mean"), "#d55e00", "Recommended"),
    ]
    x = axis("Leaves", [0, _FEWEST_LEAVES_SHOWN, *(x for m in marks for x, _ in m["points"])])
    for _, level in curve([cross_validation["baseline"]], "mean"):
        across = [(0, level), (x["ticks"][-1]["value"], level)]
        marks.append(mark("dashes", across, "#52606d", "Baseline"))
    about = METRICS[metric]
    y = axis(about.title, [y for m in marks for _, y in m["points"]], percent=about.percent)
    return chart("sizes", f"{about.title} on held-out rows, by size", x, y, marks)
