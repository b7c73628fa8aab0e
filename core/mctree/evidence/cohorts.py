"""The table that describes a study's cohorts: each tested column, with its missing values."""

from collections.abc import Iterator, Sequence

import numpy as np

from mctree.model.explain import plain, wording
from mctree.model.profiles import cohort, is_crowd
from mctree.model.quality import formats
from mctree.model.quality.panels import TablePanel, column, row, table
from mctree.model.rows import Rows, label_key
from mctree.model.schema import Cohort, Feature, Schema
from mctree.model.tree import Tree

_CATEGORIES_SHOWN = 6


def cohorts_panel(tree: Tree, schema: Schema, new: Rows | None = None) -> TablePanel | None:
    """Training and test rows, and any `new` ones. None for a tree without profiles."""
    by_feature: list[tuple[Feature, Sequence[float], dict[str, Cohort]]] = []
    for index in tree.tested_features:
        feature = schema.features[index]
        if (profile := feature.profile) is None:
            return None
        these = cohort(feature, profile.cuts, new, index) if new and is_crowd(new) else None
        named = {"Training": profile.train, "Test": profile.test, "These rows": these}
        by_feature.append((feature, profile.cuts, {k: c for k, c in named.items() if c}))
    if not by_feature:
        return None
    first = by_feature[0][2]
    rows = [row(["Rows", *(formats.count(sum(own.counts)) for own in first.values())])]
    for feature, cuts, cohorts in by_feature:
        rows += map(row, _lines(feature, cuts, list(cohorts.values())))
    note = (
        "Figures are of real rows, without weights. So that no person is disclosed, medians and "
        "quartiles are rounded, and rare categories are counted together."
    )
    note += " A column without a line for missing values has none."
    return table("cohorts", "Cohorts", [column("Column", "text"), *map(column, first)], rows, note)


def _lines(feature: Feature, cuts: Sequence[float], cohorts: list[Cohort]) -> Iterator[list[str]]:
    name, counts = plain.subject(feature), np.array([own.counts for own in cohorts])

    def shares(title: str, n_rows: Sequence[int]) -> list[str]:
        pairs = zip(n_rows, counts.sum(axis=1), strict=True)
        return [title, *(f"{formats.count(n)} ({formats.share(n / total)})" for n, total in pairs)]

    if feature.kind == "categorical":
        commonest = np.argsort(-counts[0, : len(cuts)], kind="stable")
        shown = sorted(commonest[: len(cuts) if feature.ordered else _CATEGORIES_SHOWN].tolist())
        for place in shown:
            category = label_key(feature.categories[int(cuts[place])])
            yield shares(f"{name}: {category}", counts[:, place].tolist())
        if (others := np.delete(counts[:, :-1], shown, axis=1).sum(axis=1)).any():
            yield shares(f"{name}: all other values", others.tolist())
    elif plain.is_flag(feature) and cuts:
        yield shares(f"{name} = {wording.with_unit(feature, cuts[0])}", counts[:, 1].tolist())
    else:
        unit = "".join(wording.unit_affixes(feature)).strip()
        title = f"{name}{f' ({unit})' * bool(unit)}: median (quartiles)"
        yield [title, *(_quartiles(feature, own) for own in cohorts)]
    if counts[:, -1].any():
        yield shares(f"{name}: missing", counts[:, -1].tolist())


def _quartiles(feature: Feature, own: Cohort) -> str:
    if not own.quartiles:
        return formats.ABSENT
    before, after = wording.unit_affixes(feature)
    low, median, high = (
        wording.with_unit(feature, value).removeprefix(before).removesuffix(after)
        for value in own.quartiles
    )
    return f"{median} ({formats.span(low, high)})"
