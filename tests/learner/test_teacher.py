from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

from mctree.learner.classes.plan import ClassPlan
from mctree.learner.classes.sizing import UNTRIED
from mctree.learner.classes.targets import ClassTargets
from mctree.learner.classes.task import ClassTask
from mctree.learner.classes.teaching import class_course
from mctree.learner.collect import Collector
from mctree.learner.quantities.targets import CountTargets, NumberTargets
from mctree.learner.teacher import members, teach
from mctree.learner.teacher.classmates import mix_classmates
from mctree.learner.teacher.inputs import Examples
from mctree.learner.teacher.mixing import mix_neighbours
from mctree.learner.tuning import LABELS_TEACHER, SIZING, TEACHER
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Problem, Schema
from mctree.options import JobOptions
from tests.learner.problems import problem_of, retune


def examples_of(inputs, labels, weights=None, directions=None):
    """Rows beyond the labelled ones are asked about."""
    weights = np.ones(len(labels)) if weights is None else weights
    return Examples(
        inputs=np.ascontiguousarray(inputs, np.float32),
        features=np.arange(len(inputs)),
        directions=np.zeros(len(inputs)) if directions is None else np.array(directions, float),
        targets=ClassTargets(labels.astype(np.int64), weights, np.empty(0), int(labels.max()) + 1),
        tuning=LABELS_TEACHER,
        known=np.arange(len(labels)),
        asked=np.arange(len(labels), inputs.shape[1]),
    )


def rates(member, examples):
    return examples.targets.means(member(examples, np.random.default_rng(0)))


def lesson_of(values, labels, weights=None, monotone=None, positive_class=None, **options):
    features = [Feature(f"x{i}", "numeric") for i in range(len(values))]
    features[0] = replace(features[0], monotone=monotone)
    classes = tuple(range(int(labels.max()) + 1))
    schema = Schema("y", Classes(classes, positive_class=positive_class), tuple(features))
    rows = Rows(values, labels.astype(np.int32), weights=relative_weights(weights))
    with ThreadPoolExecutor(1) as pool:
        resolved = JobOptions(target="y", **options).resolved()
        task = ClassTask(Problem(schema, rows), resolved, Collector(), pool)
        course = class_course(task, UNTRIED)
        return course and teach(task, course)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("member", members.members_for(examples_of(np.ones((1, 2)), np.arange(2))))
def test_each_member_learns(member, n_classes):
    inputs = np.random.default_rng(1).normal(size=(6, 1200))
    labels = inputs[:n_classes].argmax(axis=0)
    guesses = rates(member, examples_of(inputs, labels[:600])).argmax(axis=0)
    assert (guesses == labels[600:]).mean() > 0.85


def test_the_linear_member_is_weighted_logistic_regression():
    rng = np.random.default_rng(2)
    inputs, weights = rng.normal(size=(3, 500)), rng.exponential(size=400)
    labels = inputs[0, :400] - inputs[1, :400] + rng.logistic(size=400) > 0.5
    theirs = LogisticRegression().fit(inputs.T[:400], labels, weights).predict_proba(inputs.T[400:])
    ours = rates(members.linear, examples_of(inputs, labels, weights))
    assert np.allclose(ours.T, theirs, atol=0.01)


def test_the_discriminant_is_linear_discriminant_analysis_and_weights_count_as_rows():
    rng = np.random.default_rng(8)
    labels, repeats = rng.choice(3, 700, p=[0.6, 0.3, 0.1]), rng.integers(1, 4, 600)
    inputs = rng.normal(size=(3, 700)) + rng.normal(size=700) + np.eye(3)[:, labels]
    repeated = np.repeat(np.arange(600), repeats)
    peer = LinearDiscriminantAnalysis().fit(inputs.T[repeated], labels[repeated])
    ours = rates(members.discriminant, examples_of(inputs, labels[:600], repeats.astype(float)))
    assert np.allclose(ours.T, peer.predict_proba(inputs.T[600:]), atol=0.02)


@pytest.mark.parametrize("kind", [NumberTargets, CountTargets])
def test_the_members_learn_numbers_and_counts_and_the_linear_one_is_their_regression(kind):
    rng = np.random.default_rng(2)
    inputs, sizes = rng.normal(size=(3, 700)), rng.uniform(0.5, 2, 600)
    truth = np.exp(0.6 * inputs[0] - 0.2)
    amounts = rng.poisson(sizes * truth[:600]).astype(float)
    examples = examples_of(inputs, amounts)
    examples = examples._replace(
        targets=kind(examples.targets.labels, sizes, amounts), tuning=TEACHER
    )
    for member in members.members_for(examples):
        assert np.corrcoef(rates(member, examples)[0], truth[600:])[0, 1] > 0.6
    peer = Ridge() if kind is NumberTargets else PoissonRegressor(alpha=1 / sizes.sum())
    theirs = peer.fit(inputs.T[:600], amounts / sizes, sizes).predict(inputs.T[600:])
    assert rates(members.linear, examples)[0] == pytest.approx(theirs, rel=0.02, abs=0.02)


@pytest.mark.parametrize("direction", [1, -1])
def test_members_obey_a_direction_that_the_data_breaks(direction):
    rng = np.random.default_rng(3)
    inputs = rng.normal(size=(3, 400))
    labels = np.sin(3 * inputs[0]) - 0.3 * direction * inputs[0] + inputs[1] > 0
    sweeps = np.repeat(inputs[:, :40], 30, axis=1)
    sweeps[0] = np.tile(np.linspace(-3, 3, 30), 40)
    free = examples_of(np.hstack([inputs, sweeps]), labels)
    bound = free._replace(directions=np.array([direction, 0.0, 0.0]))

    def worst_step(member, examples):
        return (direction * np.diff(rates(member, examples)[1].reshape(40, 30))).min()

    for member in members.members_for(bound):
        assert worst_step(member, free) < -1e-3
        assert worst_step(member, bound) > -1e-6


@pytest.mark.parametrize("positive_class", [0, 1])
def test_a_direction_is_that_of_the_positive_class(positive_class):
    rng = np.random.default_rng(4)
    values = rng.normal(size=(2, 400))
    is_event = values.sum(axis=0) + rng.normal(size=400) > 0
    labels = np.where(is_event, positive_class, 1 - positive_class)

    def slope(direction):
        sources, made_rates, _ = lesson_of(values, labels, None, direction, positive_class)
        made = np.vstack([np.take_along_axis(values, sources, 1), np.ones(len(made_rates))])
        return np.linalg.lstsq(made.T, made_rates[:, positive_class])[0][0]

    assert slope("increasing") > 0.1
    assert slope("decreasing") < 0.02


@pytest.mark.parametrize("objective", ["f1_macro", "log_loss"])
def test_weights_restore_the_rate_of_a_table_that_kept_every_event(objective):
    rng = np.random.default_rng(5)
    values = rng.normal(size=(3, 4000))
    labels = values[0] + values[1] + rng.logistic(size=4000) > 2.5
    kept = labels | (np.arange(4000) % 4 == 0)
    lesson = lesson_of(
        values[:, kept], labels[kept], np.where(labels[kept], 1.0, 4.0), objective=objective
    )
    assert labels[kept].mean() > 2 * labels.mean()
    assert lesson.means[:, 1].mean() == pytest.approx(labels.mean(), rel=0.12)


def test_rows_without_weight_give_nothing():
    values = np.random.default_rng(6).normal(size=(3, 300))
    is_weighed = np.arange(300) % 3 > 0
    lesson = lesson_of(values, (values[0] > 0) == is_weighed, is_weighed.astype(float))
    assert is_weighed[lesson.sources].all()
    assert ((lesson.means[:, 1] > 0.5) == (values[0, lesson.sources[0]] > 0)).mean() > 0.9


def test_made_rows_keep_what_matters_and_shuffle_the_rest():
    rng = np.random.default_rng(7)
    inputs = rng.normal(size=(8, 1000))
    labels = inputs[0] > 0
    sources = mix_neighbours(examples_of(inputs, labels), 5000, rng)
    assert (sources[0] != sources[1]).mean() > 0.6
    assert (labels[sources[0]] == labels[sources[1]]).mean() > 0.7


def made_by_classmates(examples):
    sources = mix_classmates(examples, 10_000, np.random.default_rng(0))
    return np.take_along_axis(examples.inputs, sources[examples.features], axis=1), sources


def test_classmates_make_new_rows_whose_numbers_vary_together_as_the_real_ones_do():
    rng = np.random.default_rng(9)
    labels, size = np.arange(200) % 2, rng.normal(size=200)
    inputs = np.array([size, size + 0.2 * rng.normal(size=200), labels + rng.normal(size=200)])
    made, sources = made_by_classmates(examples_of(inputs, labels))
    assert np.allclose(np.corrcoef(made), np.corrcoef(inputs), atol=0.05)
    assert len(np.unique(sources, axis=1).T) > 9000


def test_classmates_keep_a_heap_of_zeros_and_a_class_its_gaps():
    rng = np.random.default_rng(10)
    labels = np.arange(400) % 2
    is_gap = (labels == 1) & (rng.random(400) < 0.5)
    amounts = rng.exponential(size=400) * (rng.random(400) < 0.3)
    inputs = np.array([labels, amounts, rng.normal(3, size=400) * ~is_gap, is_gap])
    examples = examples_of(inputs, labels)._replace(features=np.array([0, 1, 2, 2]))
    (classes, made_amounts, _, gaps), _ = made_by_classmates(examples)
    assert (made_amounts == 0).mean() == pytest.approx((amounts == 0).mean(), abs=0.02)
    assert gaps.mean() == pytest.approx(is_gap.mean(), abs=0.02)
    assert not gaps[classes == 0].any()


@pytest.mark.parametrize(("objective", "is_taught"), [("f1_macro", False), ("accuracy", True)])
def test_the_teacher_stands_down_where_a_class_of_few_rows_counts(objective, is_taught):
    values = np.random.default_rng(0).normal(size=(4, 200))
    labels = np.where(values[3] >= np.sort(values[3])[-3], 2, values[:3].sum(axis=0) > 0)
    assert (lesson_of(values, labels, objective=objective) is not None) == is_taught


@pytest.mark.parametrize("n_sized_rows", [1200, 500])
def test_a_tree_does_not_outdo_the_teacher_by_being_tried_on_fewer_rows(monkeypatch, n_sized_rows):
    retune(monkeypatch, SIZING, max_cells=0, min_sample_rows=n_sized_rows)
    rng = np.random.default_rng(11)
    values = rng.normal(size=(4, 1200))
    problem = problem_of(values, 2 * values[0] + values[1] + rng.logistic(size=1200) > 0)
    options = JobOptions(target="y", objective="log_loss", max_leaves=8).resolved()
    with ThreadPoolExecutor(1) as pool:
        assert ClassPlan(ClassTask(problem, options, Collector(), pool)).taught_table() is not None
