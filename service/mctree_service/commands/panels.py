"""The tables that the API gives ready to print, such as a risk table or a tariff."""

from collections.abc import Sequence
from itertools import groupby

from mctree_service.commands.client import Failure, Json
from mctree_service.commands.display import class_name, show, show_table


def leaf_panel(panels: Sequence[Json]) -> Json:
    """The table that has a row for each leaf."""
    for panel in panels:
        if any(row["leaf_id"] is not None for row in panel.get("rows", ())):
            return panel
    raise Failure("There is no table of these leaves. A risk table needs --positive-class.")


def show_panel(panel: Json, tree: Json | None = None) -> None:
    """Each group of columns is a table of its own, to fit a terminal. `tree` adds its rules."""
    columns, rows = panel["columns"], panel["rows"]
    for group, members in groupby(range(len(columns)), lambda place: columns[place]["group"]):
        places = list(dict.fromkeys([0, *members]))
        headings = [columns[place]["title"] for place in places]
        cells = [[row["cells"][place] for place in places] for row in rows]
        if tree is not None and group is None:
            rules = {rule["leaf_id"]: _rule(rule) for rule in tree["rules"]}
            headings.append("Rule")
            for own, row in zip(cells, rows, strict=True):
                own.append(rules.get(row["leaf_id"], ""))
        show(f"{group or panel['title']}:\n")
        show_table(headings, cells, wrap=True)
        show("")
    if panel["note"]:
        show(panel["note"])


def _rule(rule: Json) -> str:
    """A value has a column in the panel already, and a label does not."""
    return str(rule["text"]) + (f" → {class_name(rule['label'])}" if "label" in rule else "")
