"""The classes that a job's options name: the event, and the cost of each error."""

import numpy as np

from mctree.errors import suggest
from mctree.messages import listing, quote, quote_all, refused
from mctree.model.rows import Label, label_key
from mctree.options import JobOptions
from mctree.tables.training.targets.labels import ClassFinder, Labels
from mctree.tables.values.reading import GAP, Reading


class NamedClasses:
    def __init__(self, target: Labels, reading: Reading) -> None:
        self._classes, self._labels = target
        self._finder = ClassFinder(target.classes, reading)

    def positive(self, options: JobOptions) -> int | None:
        """The class that is named. What depends on the event is refused without one."""
        needs = ["min_recall"] if options.min_recall is not None else []
        for name, about in options.features.items():
            if about.monotone and len(self._classes) > 2:
                finding = f"It needs two classes, and the target has {len(self._classes)}."
                raise refused(f"features.{name}.monotone", finding)
            needs += ["monotone"] if about.monotone else []
        if options.positive_class is not None:
            return self._find(options.positive_class, "positive_class")
        if needs:
            finding = f"{needs[0]} needs it, to know which class is the event."
            raise refused("positive_class", f"{finding} The classes are {self._shares()}.")
        return None

    def error_costs(self, options: JobOptions) -> tuple[tuple[float, ...], ...] | None:
        if not options.error_costs:
            return None
        costs = 1 - np.eye(len(self._classes))
        named = set()
        for position, item in enumerate(options.error_costs):
            field = f"error_costs.{position}"
            actual = self._find(item.actual, f"{field}.actual")
            predicted = self._find(item.predicted, f"{field}.predicted")
            if actual == predicted and item.cost:
                finding = f"Predicting {quote(item.actual)} rightly is no error. Drop it."
                raise refused(field, finding)
            if (actual, predicted) in named:
                raise refused(field, "An earlier item gives this error's cost. Drop one of them.")
            named.add((actual, predicted))
            costs[actual, predicted] = item.cost
        if not costs.any():
            finding = "Every error costs 0, so every tree is as good as any other."
            raise refused("error_costs", finding)
        return tuple(map(tuple, costs.tolist()))

    def _shares(self) -> str:
        counts = np.bincount(self._labels[self._labels != GAP])
        shares = zip(self._classes, counts / counts.sum(), strict=True)
        return listing([f"{quote(c)} ({share:.1%} of rows)" for c, share in shares], shown=20)

    def _find(self, label: Label, field: str) -> int:
        index = self._finder.find(label_key(label))
        if index is None or index == GAP:
            advice = suggest(label_key(label), map(label_key, self._classes))
            advice = advice or f" The classes are {quote_all(self._classes, 20)}."
            raise refused(field, f"There is no class {quote(label)}.{advice}")
        return index
