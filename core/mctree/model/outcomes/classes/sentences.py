"""What a leaf says in words, and how its training rows bear that out."""

from mctree.messages import percent, rough
from mctree.model.outcomes.classes.access import classes_of, is_risk_tree
from mctree.model.outcomes.classes.rates import smoothed_rates
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import Tree

_BARE_ANSWERS = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f"])


def class_text(schema: Schema, index: int) -> str:
    """A class in a sentence. One that means nothing alone (1, yes) is given its column."""
    label = classes_of(schema).labels[index]
    if isinstance(label, str) and label.casefold() not in _BARE_ANSWERS:
        return label
    return f"{schema.target} = {label_key(label)}"


def verdict(tree: Tree, schema: Schema, leaf_id: int) -> str:
    """`Predicted bad`, and for a risk tree the risk against the average."""
    text = f"Predicted {class_text(schema, tree.nodes[leaf_id].label)}"
    if (event := _event(tree, schema)) is None:
        return text
    overall = tree.nodes[0].train.by_weight
    risk, average = smoothed_rates(tree, leaf_id)[event], overall[event] / sum(overall)
    times = rough(risk / average) if average else "1"
    against = "about" if times == "1" else f"{times} times"
    noun = "weighted risk" if tree.nodes[0].train.weights else "risk"
    return (
        f"{text} (the {noun} of {class_text(schema, event)} is {percent(risk)}, "
        f"{against} the average of {percent(average)})"
    )


def evidence(tree: Tree, schema: Schema, leaf_id: int) -> str:
    leaf = tree.nodes[leaf_id]
    if not any(leaf.train.rows):
        return "No training row was like this one."
    event = _event(tree, schema)
    counted = leaf.label if event is None else event
    text = _rows_like_it(tree, schema, leaf_id, counted)
    weights = leaf.train.by_weight
    if leaf.train.weights and 0 < weights[counted] < sum(weights):
        text += f" By weight, that is {percent(weights[counted] / sum(weights))}."
    if weights[leaf.label] == max(weights):
        return text
    return f"{text} {_why_not_the_commonest(tree, schema, leaf_id)}"


def _event(tree: Tree, schema: Schema) -> int | None:
    return classes_of(schema).positive_class if is_risk_tree(schema) else None


def _rows_like_it(tree: Tree, schema: Schema, leaf_id: int, counted: int) -> str:
    counts = tree.nodes[leaf_id].train.rows
    n_rows, n_counted = sum(counts), counts[counted]
    rows = "training rows like this one" if leaf_id else "training rows"
    were = _being(schema, counted, n_counted)
    if n_rows == 1:
        return f"The only training row like this one {_being(schema, counts.index(1), 1)}."
    if n_counted == n_rows:
        return f"{'Both' if n_rows == 2 else f'All {n_rows:,}'} {rows} {were}."
    return f"{f'{n_counted:,}' if n_counted else 'None'} of the {n_rows:,} {rows} {were}."


def _being(schema: Schema, label: int, n_rows: int) -> str:
    name = class_text(schema, label)
    if name != label_key(classes_of(schema).labels[label]):
        return f"had {name}"
    return f"{'was' if n_rows == 1 else 'were'} {name}"


def _why_not_the_commonest(tree: Tree, schema: Schema, leaf_id: int) -> str:
    """A user may have set the label, so a cause is named only where it would give this label."""
    classes = classes_of(schema)
    leaf, overall = tree.nodes[leaf_id], tree.nodes[0].train.by_weight
    label, weights = leaf.label, leaf.train.by_weight
    commonest = weights.index(max(weights))
    chosen, other = (class_text(schema, index) for index in (label, commonest))
    how_many = "by weight" if leaf.train.weights else f"({leaf.train.rows[commonest]:,})"
    more = f"More {how_many} {_being(schema, commonest, 2)}"
    if classes.min_recall is not None and label == classes.positive_class:
        return (
            f"{more}, but this tree is meant to find at least {100 * classes.min_recall:g}% of the "
            f"cases of {chosen}."
        )
    if classes.error_costs is not None:
        pairs = list(zip(weights, classes.error_costs, strict=True))
        ours, theirs = (
            sum(weight * costs[index] for weight, costs in pairs) / sum(weights)
            for index in (label, commonest)
        )
        if ours <= theirs:
            return (
                f"{more}, but some mistakes cost more than others: the expected cost is "
                f"{rough(ours, 3)} for predicting {chosen} and "
                f"{rough(theirs, 3)} for predicting {other}."
            )
    is_enriched = weights[label] * overall[commonest] >= weights[commonest] * overall[label]
    if schema.objective in ("f1_macro", "balanced_accuracy") and is_enriched:
        whole = "training rows by weight" if leaf.train.weights else "training rows"
        return (
            f"{more}, but {chosen} is rarer overall "
            f"({percent(overall[label] / sum(overall))} of all {whole}), and this "
            "tree gives rarer outcomes more weight so as not to miss them."
        )
    return f"{more}, but a cut-off or a chosen label makes this leaf {chosen}."
