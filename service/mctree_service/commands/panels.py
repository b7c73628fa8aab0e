"""The tables that the API gives ready to print, such as a risk table or a tariff."""

from collections.abc import Iterator, Sequence

from mctree_service.commands.client import Failure, Json
from mctree_service.commands.display import class_name, show, show_table

_WIDEST = 96  # characters


def is_by_leaf(panel: Json) -> bool:
    return any(row["leaf_id"] is not None for row in panel.get("rows", ()))


def leaf_panels(panels: Sequence[Json]) -> list[Json]:
    if not (found := list(filter(is_by_leaf, panels))):
        raise Failure("There is no table of these leaves. A risk table needs --positive-class.")
    return found


def show_panel(panel: Json, tree: Json | None = None) -> None:
    """As several tables if need be, to fit a terminal. `tree` adds its rules."""
    columns, rows = panel["columns"], panel["rows"]
    if len(list(_parts(ungrouped := list(map(_with_its_group, columns)), rows))) == 1:
        columns = ungrouped
    titled = set()
    for group, places in _parts(columns, rows):
        headings = [columns[place]["title"] for place in places]
        cells = [[row["cells"][place] for place in places] for row in rows]
        if tree is not None and 1 in places:
            rules = {rule["leaf_id"]: _rule(rule) for rule in tree["rules"]}
            headings.append("Rule")
            for own, row in zip(cells, rows, strict=True):
                own.append(rules.get(row["leaf_id"], ""))
        if group not in titled:
            titled.add(group)
            show(f"{group or panel['title']}:\n")
        show_table(headings, cells, wrap=True)
        show("")
    if panel["note"]:
        show(panel["note"])


def _with_its_group(column: Json) -> Json:
    group, title = column["group"], column["title"]
    is_bare = group is None or column["style"] == "interval"
    return column | {"group": None, "title": title if is_bare else f"{group}: {title}"}


def _parts(columns: list[Json], rows: list[Json]) -> Iterator[tuple[str | None, list[int]]]:
    """Each has the first column, and others of one group. An interval stays with its figure."""
    widths = [
        2 + max(len(text) for text in (column["title"], *(row["cells"][place] for row in rows)))
        for place, column in enumerate(columns)
    ]
    group, places = None, [0]
    for place, column in enumerate(columns[1:], 1):
        is_full = sum(widths[p] for p in [*places, place]) > _WIDEST
        if places[1:] and column["style"] != "interval" and (is_full or column["group"] != group):
            yield group, places
            places = [0]
        group = column["group"]
        places.append(place)
    yield group, places


def _rule(rule: Json) -> str:
    """A value has a column in the panel already, and a label does not."""
    return str(rule["words"]) + (f" → {class_name(rule['label'])}" if "label" in rule else "")
