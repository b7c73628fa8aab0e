"""Other people's learners, on one-hot columns."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.learning.datasets import Part
from benchmarks.learning.fitting import SIZES, Fitted, Learner

_LEAF_CAPS = (2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_STREED_TIME_LIMIT_S = 4


def one_hot(*, fill_gaps: bool = False) -> Any:
    return make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
        remainder=SimpleImputer(strategy="median") if fill_gaps else "passthrough",
    )


def _class_weights(train: Part) -> dict[Any, float]:
    """prior^-0.5, which suits macro F1 better than none or full balancing."""
    return dict(train.labels.value_counts(normalize=True) ** -0.5)


def _cart(**options: Any) -> Any:
    return DecisionTreeClassifier(criterion="entropy", random_state=0, **options)


def cart_of_size(train: Part, *, leaves: int, weights: dict[Any, float] | None = None) -> Fitted:
    tree = _cart(max_leaf_nodes=leaves, class_weight=weights or _class_weights(train))
    model = make_pipeline(one_hot(), tree).fit(*train)
    return Fitted(model.predict, int(tree.get_n_leaves()))


def cart_tuned(train: Part) -> Fitted:
    search = GridSearchCV(
        _cart(),
        {"max_leaf_nodes": _LEAF_CAPS, "class_weight": [None, _class_weights(train)]},
        scoring="f1_macro",
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
    )
    model = make_pipeline(one_hot(), search).fit(*train)
    return Fitted(model.predict, int(search.best_estimator_.get_n_leaves()))


def regression_tree_tuned(features: pd.DataFrame, y: pd.Series, exposure: pd.Series | None) -> Any:
    """With an exposure, a Poisson tree of rates."""
    criterion = "squared_error" if exposure is None else "poisson"
    search = GridSearchCV(
        DecisionTreeRegressor(criterion=criterion, min_samples_leaf=5, random_state=0),
        {"max_leaf_nodes": [cap for cap in _LEAF_CAPS if cap <= 64]},
        cv=KFold(5, shuffle=True, random_state=0),
    )
    rates = y if exposure is None else y / exposure
    return make_pipeline(one_hot(), search).fit(
        features, rates, gridsearchcv__sample_weight=exposure
    )


def random_forest(train: Part) -> Fitted:
    model = make_pipeline(one_hot(), RandomForestClassifier(100, random_state=0)).fit(*train)
    weights = pd.Series(_class_weights(train))[model.classes_].to_numpy()
    return Fitted(lambda x: model.classes_[(model.predict_proba(x) * weights).argmax(axis=1)], None)


def streed(train: Part) -> Fitted:
    """The most accurate tree of 8 leaves and depth 4 over five thresholds a feature."""
    from pystreed import STreeDClassifier  # only this learner needs it installed

    classes, labels = np.unique(train.labels, return_inverse=True)
    encoder = one_hot(fill_gaps=True)
    tree = STreeDClassifier(
        max_depth=4, max_num_nodes=7, n_thresholds=5, time_limit=_STREED_TIME_LIMIT_S
    )
    tree.fit(encoder.fit_transform(train.features), labels)
    return Fitted(lambda x: classes[tree.predict(encoder.transform(x))], int(tree.get_n_leaves()))


def _single(fit: Any) -> Learner:
    return lambda train, _seed: {"": fit(train)}


PEERS: dict[str, Learner] = {
    "cart_tuned": _single(cart_tuned),
    **{f"cart_{size}": _single(partial(cart_of_size, leaves=size)) for size in SIZES},
    "streed_8": _single(streed),
    "random_forest": _single(random_forest),
}
