"""Plot test macro F1 against leaves, from the figures that benchmarks.quality kept.

A peer that has none there is quoted from baselines.csv.
"""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.learning import markdown, quoted, results
from benchmarks.learning.datasets import load_folder
from benchmarks.learning.fitting import SIZES
from benchmarks.learning.peers import PEERS

_OURS, _CART, _OTHERS = "#0072b2", "#d55e00", "#52606d"
_CURVES = {"frontier": ("mctree, best tree of each size", _OURS), "cart": ("CART", _CART)}
_POINTS = {
    "frontier": ("mctree, recommended", _OURS, "*"),
    "cart_tuned": ("CART, tuned", _CART, "D"),
    "j48_tuned": ("J48, tuned", _OTHERS, "s"),
    "streed_8": ("STreeD", _OTHERS, "^"),
}


def draw(axes: Axes, means: pd.DataFrame) -> None:
    for name, (caption, colour) in _CURVES.items():
        scores = means.f1_macro.reindex([f"{name}_{size}" for size in SIZES])
        axes.plot(SIZES, scores, "o-", color=colour, markersize=4, label=caption)
    for name, (caption, colour, marker) in _POINTS.items():
        if name in means.index:
            point = means.at[name, "leaves"], means.at[name, "f1_macro"]
            size = 12 if marker == "*" else 6
            axes.plot(*point, marker, color=colour, markersize=size, label=caption)
    if "random_forest" in means.index:
        ceiling = means.at["random_forest", "f1_macro"]
        axes.axhline(ceiling, color=_OTHERS, linestyle=":", label="Random forest (not readable)")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.margins(x=0.12, y=0.08)
    axes.set(xlabel="Leaves", ylabel="Mean test macro F1 (%)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e7eb")
    axes.legend(loc="lower right", frameon=False, fontsize="small")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of datasets; a panel each")
    parser.add_argument("--results", type=Path, default=results.DEFAULT_FOLDER)
    parser.add_argument("--output", type=Path, default=Path("docs/images/f1-by-leaves.png"))
    arguments = parser.parse_args()

    figure = Figure(figsize=(5.6 * len(arguments.folders), 4.2), layout="constrained")
    panels = figure.subplots(1, len(arguments.folders), squeeze=False)[0]
    for axes, folder in zip(panels, arguments.folders, strict=True):
        datasets, name = load_folder(folder), folder.resolve().name
        figures = results.load(arguments.results / name, datasets)
        if baselines := quoted.find(folder, "baselines.csv"):
            unmeasured = set(PEERS) - set(figures.learner)
            figures = pd.concat([figures, quoted.baselines(baselines, datasets, unmeasured)])
        draw(axes, markdown.complete_means(figures, len(datasets)))
        axes.set_title(f"{len(datasets)} datasets ({name})", loc="left", fontweight="bold")
    figure.savefig(arguments.output, dpi=130)


if __name__ == "__main__":
    main()
