"""The table of what it costs to do without each of the recommended tree's columns."""

from mctree.messages import listing
from mctree.model.alternatives import Alternatives
from mctree.model.quality import formats
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.panels import TablePanel, column, row, table


def alternatives_panel(found: Alternatives) -> TablePanel:
    name, items = found["metric"], found["items"]
    metric = METRICS[name]
    has_test = any(item["test_loss"] is not None for item in items)
    has_labels = any(item["agreement"] is not None for item in items)
    group = f"{metric.title} worse by{', in points' * metric.percent}"
    columns = [column("Without", "text"), column("Leaves"), column("Training", group=group)]
    columns += [column("Test", group=group)] * has_test + [column("Same label")] * has_labels
    rows = []
    for item in items:
        losses = [item["loss"], item["test_loss"]][: 1 + has_test]
        cells = [item["without"], formats.count(item["n_leaves"])]
        cells += [formats.metric(loss, name).removesuffix("%") for loss in losses]
        cells += [formats.share(item["agreement"])] * has_labels
        rows.append(row([*cells, listing(item["features"], shown=8) or "none"]))
    size = f"{found['n_leaves']} {'leaf' if found['n_leaves'] == 1 else 'leaves'}"
    other = f"the job's recommended tree of {size}, which is not this one"
    note = (
        "Each row is the best tree that the job found without that column, against "
        f"{'this tree' if found['is_recommended'] else other}. A figure under 0 is a gain. "
        "Small differences may be chance."
        + " Same label is the share of training rows on which the two agree."
        * has_labels
    )
    columns.append(column("Columns that it tests", "text"))
    return table("alternatives", "What if we did without…", columns, rows, note)
