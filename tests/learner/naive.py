"""Slow, obvious versions of what the kernels do. Rows are index arrays; tests are (feature, t)."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np


def log_loss(labels):
    counts = np.bincount(labels)
    return -sum(n * math.log(n / len(labels)) for n in counts if n)


def gini(labels):
    return len(labels) - (np.bincount(labels) ** 2).sum() / len(labels)


def errors(labels):
    return len(labels) - np.bincount(labels).max()


def pessimistic_errors(labels, confidence):
    n, wrong = len(labels), errors(labels)
    if wrong == 0:
        return n * (1 - confidence ** (1 / n))
    z, rate = NormalDist().inv_cdf(1 - confidence), (wrong + 0.5) / n
    spread = math.sqrt(rate / n - rate**2 / n + z**2 / (4 * n**2))
    return n * (rate + z**2 / (2 * n) + z * spread) / (1 + z**2 / n)


def sides(values, rows, test):
    yes = values[test[0], rows] < test[1]
    return rows[yes], rows[~yes]


def every_test(values, rows, min_rows=1):
    for feature, column in enumerate(values):
        distinct = np.unique(column[rows])
        for threshold in (distinct[1:] + distinct[:-1]) / 2:
            if min(map(len, sides(values, rows, (feature, threshold)))) >= min_rows:
                yield feature, float(threshold)


def gain(values, labels, rows, test):
    after = sum(log_loss(labels[side]) for side in sides(values, rows, test))
    return round(log_loss(labels[rows]) - after, 6)


def ranked_tests(values, labels, rows, min_rows=1):
    """The best test of each feature, by information gain; ties keep their order."""
    gains = {test: gain(values, labels, rows, test) for test in every_test(values, rows, min_rows)}
    best = {}
    for test in sorted(gains, key=lambda test: -gains[test]):
        if gains[test] > 0:
            best.setdefault(test[0], test)
    return list(best.values())


def fewest_errors(values, labels, max_leaves):
    """By brute force: the fewest errors of any tree of at most 1, 2, ... leaves."""

    @cache
    def least(rows, n_leaves):
        best, rows = errors(labels[list(rows)]), np.array(rows)
        for test in every_test(values, rows) if n_leaves > 1 and best else ():
            yes, no = map(tuple, sides(values, rows, test))
            best = min(best, *(least(yes, k) + least(no, n_leaves - k) for k in range(1, n_leaves)))
        return best

    return [least(tuple(range(len(labels))), n) for n in range(1, max_leaves + 1)]


def every_tree(values, rows, n_leaves):
    """Each tree of exactly that size: None for a leaf, else (test, yes, no)."""
    if n_leaves == 1:
        yield None
    for test in every_test(values, rows) if n_leaves > 1 else ():
        yes_rows, no_rows = sides(values, rows, test)
        for n_yes in range(1, n_leaves):
            for yes in every_tree(values, yes_rows, n_yes):
                for no in every_tree(values, no_rows, n_leaves - n_yes):
                    yield test, yes, no


def leaves(tree, values, rows):
    """The rows of each leaf of such a tree."""
    if tree is None:
        return [rows]
    yes, no = sides(values, rows, tree[0])
    return leaves(tree[1], values, yes) + leaves(tree[2], values, no)
