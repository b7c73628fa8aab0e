"""Gathers what the templates show. Every figure comes from `model` and `evidence`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, cast

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mctree.evidence.cohorts import cohorts_panel
from mctree.evidence.stability import cuts_of
from mctree.messages import one_line
from mctree.model.disclosure import disclosed, disclosed_options, disclosed_warnings
from mctree.model.explain import wording
from mctree.model.explain.structure import describe_columns
from mctree.model.export import captions
from mctree.model.export.svg import svg_parts
from mctree.model.outcomes.scorer import SMALLEST_GROUP
from mctree.model.quality.methods import INTERVAL_NOTES
from mctree.model.quality.metrics import FAMILIES, METRICS, OBJECTIVES
from mctree.model.quality.panels import Panel
from mctree.model.quality.shapes import Figures
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.report import charts
from mctree.report.alternatives import alternatives_panel
from mctree.report.filters import FILTERS
from mctree.report.provenance import Provenance
from mctree.version import __version__

# In pixels. Shrunk to the width of an A4 or letter page, a part is still readable and fits on it.
_PART_WIDTH, _PART_HEIGHT = 920, 1080


def report(
    tree: Tree,
    schema: Schema,
    description: Mapping[str, Any],
    provenance: Provenance,
    *,
    cross_validation: Mapping[str, Any] | None = None,
    evaluation: Mapping[str, Any] | None = None,
    by: str | None = None,
    evaluated_on: str | None = None,
) -> str:
    """One HTML document that has no scripts and loads nothing.

    `description` is `describe_tree`'s, perhaps with the API's `id`, `origin`, `parent_id`,
    `threshold` and `note`. `evaluation` is of the dataset named `evaluated_on`, or else of the
    test rows, and has its groups by the column `by`.
    """
    tree, schema = disclosed(tree, schema)
    provenance = replace(provenance, options=disclosed_options(provenance.options, schema))
    scorer, aim = schema.outcome.scorer(tree, schema), OBJECTIVES[schema.objective]
    metric, panels = scorer.main_metric, description["panels"]
    of_evaluation = {panel["name"]: panel for panel in evaluation["panels"]} if evaluation else {}
    # Without a dataset, the evaluated rows are the test rows, which have their column already.
    cohorts = evaluated_on and of_evaluation.get("cohorts")
    notices = [*description["warnings"], *disclosed_warnings(provenance.warnings)]
    return (
        _environment()
        .get_template("report.html")
        .render(
            tree={**description, "columns": describe_columns(tree, schema)},
            schema=schema,
            ranges={
                f.name: f"{wording.with_unit(f, f.low)} to {wording.with_unit(f, f.high)}"
                for f in schema.tested_by(tree)
                if f.low is not None and f.high is not None
            },
            about=provenance,
            terms=scorer.terms(),
            headline=scorer.headline(),
            leading=scorer.leading_metrics,
            test_calibration=scorer.calibration_summary(cast(Figures, description)),
            floors=scorer.floors,
            aim=aim,
            warnings=list(dict.fromkeys(notice["message"] for notice in notices)),
            # The drawing escapes its own text.
            parts=[Markup(part) for part in svg_parts(tree, schema, _PART_WIDTH, _PART_HEIGHT)],
            figure_notes=captions.notes(tree, schema),
            looks=schema.outcome.looks(tree, schema).to_json(),
            rule_figures=scorer.rule_figures(),
            rows_panel=scorer.rows_panel(description["metrics"]),
            cohorts=cohorts or cohorts_panel(tree, schema),
            without=provenance.alternatives and alternatives_panel(provenance.alternatives),
            leaf_panels=[panel for panel in panels if _is_by_leaf(panel)],
            other_panels=[panel for panel in panels if not _is_by_leaf(panel)],
            folds=cross_validation,
            shown_cuts=_shown_cuts(tree, schema, cross_validation) if cross_validation else {},
            size_chart=cross_validation and charts.size_chart(cross_validation, metric),
            evaluation=evaluation,
            evaluation_warnings=disclosed_warnings(evaluation["warnings"] if evaluation else []),
            groups_panel=of_evaluation.pop("groups", None),
            trend=of_evaluation.pop("trend", None),
            evaluation_panels=[p for name, p in of_evaluation.items() if name != "cohorts"],
            by=by,
            evaluated_on=evaluated_on,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.globals.update(
        FAMILIES=FAMILIES,
        METRICS=METRICS,
        NOTES=INTERVAL_NOTES,
        VERSION=__version__,
        SMALLEST_GROUP=SMALLEST_GROUP,
    )
    return environment


def _printable(value: Any) -> Any:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return "\n".join(map(one_line, value.split("\n"))) if is_plain_text else value


def _shown_cuts(tree: Tree, schema: Schema, folds: Mapping[str, Any]) -> dict[str, list[Any]]:
    """By column. Of the folds' cuts on categories, only those that this tree makes too."""
    own = {cut["text"] for cut in cuts_of(tree, schema)}
    categorical = {feature.name for feature in schema.features if feature.kind == "categorical"}
    return {
        found["feature"]: [
            cut
            for cut in found["cuts"]
            if found["feature"] not in categorical or cut["text"] in own
        ]
        for found in folds["stability"]["features"]
    }


def _is_by_leaf(panel: Panel) -> bool:
    return panel["kind"] == "table" and panel["rows"][0]["leaf_id"] is not None
