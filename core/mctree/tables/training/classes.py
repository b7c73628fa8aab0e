"""The classes that a job's options name: the event, and the cost of each error."""

import numpy as np
from numpy.typing import NDArray

from mctree.errors import suggest
from mctree.messages import quote, quote_all, refused
from mctree.model.schema import Label, label_key
from mctree.options import JobOptions
from mctree.tables.training.labels import ClassFinder
from mctree.tables.values.reading import GAP, Reading


class NamedClasses:
    def __init__(self, classes: tuple[Label, ...], reading: Reading) -> None:
        self._classes = classes
        self._finder = ClassFinder(classes, reading)

    def positive(self, options: JobOptions, class_weights: NDArray[np.number]) -> int | None:
        """The class that is named; else the rarer of two, or the later if they weigh alike."""
        classes = self._classes
        for name, about in options.features.items():
            if about.monotone and len(classes) > 2:
                finding = f"It needs two classes, and the target has {len(classes)}."
                raise refused(f"features.{name}.monotone", finding)
        if options.positive_class is not None:
            positive = self._find(options.positive_class, "positive_class")
            if not class_weights[positive]:
                raise refused("positive_class", "Every training row of this class has weight 0.")
            return positive
        if len(classes) == 2:
            return int(class_weights[1] <= class_weights[0])
        if options.min_recall is not None:
            finding = f"min_recall needs it, to know which of {quote_all(classes, 20)} to find."
            raise refused("positive_class", finding)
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

    def _find(self, label: Label, field: str) -> int:
        index = self._finder.find(label_key(label))
        if index is None or index == GAP:
            advice = suggest(label_key(label), map(label_key, self._classes))
            advice = advice or f" The classes are {quote_all(self._classes, 20)}."
            raise refused(field, f"There is no class {quote(label)}.{advice}")
        return index
