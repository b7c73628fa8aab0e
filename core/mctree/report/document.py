"""Gathers what the templates show. Every figure comes from `model` and `evidence`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mctree.evidence.breakdown import SMALLEST_GROUP
from mctree.evidence.methods import INTERVAL_NOTES
from mctree.evidence.stability import cuts_of
from mctree.messages import one_line
from mctree.model.disclosure import disclosed, disclosed_options, disclosed_warnings
from mctree.model.explain import appearance, wording
from mctree.model.export import captions
from mctree.model.export.svg import svg_parts
from mctree.model.outcomes.classes.access import classes_of, is_risk_tree
from mctree.model.outcomes.classes.risk_table import curves
from mctree.model.quality.description import describe_columns
from mctree.model.quality.metrics import METRICS, OBJECTIVES
from mctree.model.quality.sample import Sample
from mctree.model.quality.scoring import Scorer
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.report import charts
from mctree.report.charts import Chart, Series
from mctree.report.formats import FILTERS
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
    positive, aim = classes_of(schema).positive_class, OBJECTIVES[schema.objective]
    metric = "auc" if is_risk_tree(schema) and aim.metric == "log_loss" else aim.metric
    notices = [*description["warnings"], *disclosed_warnings(provenance.warnings)]
    new_curves = evaluation["curves"] if evaluation and evaluated_on is not None else None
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
            event=None if positive is None else wording.class_text(schema, positive),
            aim=aim,
            main_metric=metric,
            warnings=list(dict.fromkeys(notice["message"] for notice in notices)),
            # The drawing escapes its own text.
            parts=[Markup(part) for part in svg_parts(tree, schema, _PART_WIDTH, _PART_HEIGHT)],
            figure_notes=captions.notes(tree, schema),
            charts=_risk_charts(_series(tree, schema, description)),
            folds=cross_validation,
            shown_cuts=_shown_cuts(tree, schema, cross_validation) if cross_validation else {},
            size_chart=cross_validation and charts.size_chart(cross_validation, metric),
            evaluation=evaluation,
            evaluation_warnings=disclosed_warnings(evaluation["warnings"] if evaluation else []),
            evaluation_charts=_risk_charts(
                [Series(None, new_curves, appearance.PLAIN_COLOUR, True)] if new_curves else []
            ),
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
        METRICS=METRICS, NOTES=INTERVAL_NOTES, VERSION=__version__, SMALLEST_GROUP=SMALLEST_GROUP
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


def _series(tree: Tree, schema: Schema, description: Mapping[str, Any]) -> list[Series]:
    """The positive class on training and test rows, or else each class against the rest."""
    if (of_event := description["curves"]) is not None:
        train, test = of_event["train"], of_event["test"]
        if test is None:
            return [Series("Training rows", train, appearance.PLAIN_COLOUR, True)]
        return [
            Series("Training rows", train, charts.FAINT_COLOUR),
            Series("Test rows", test, appearance.PLAIN_COLOUR, True),
        ]
    sample = Sample.stored(tree, "test") or Sample.stored(tree, "train")
    assert sample is not None
    rates, colours = Scorer.of(tree, schema).rates, appearance.class_colours(tree, schema)
    return [
        Series(
            wording.class_text(schema, index) if colours else None,
            curves(sample, rates[index], index),
            colours[index] if colours else appearance.PLAIN_COLOUR,
        )
        for index, counts in enumerate(sample.counts())
        if counts.any()
    ]


def _risk_charts(series: list[Series]) -> list[Chart]:
    return [charts.roc_chart(series), charts.calibration_chart(series)] if series else []
