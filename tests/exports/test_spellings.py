"""Training records the raw values that it merged."""

from mctree.tables.training.spellings import MAX_SPELLINGS
from tests.tables.samples import problem, read, with_labels


def features(rows, read_options=None, **options):
    table = read(with_labels(rows), **(read_options or {}))
    return problem(table, **options)[0].schema.features


def test_each_other_spelling_names_its_category_or_a_gap():
    [job_title] = features(["clerk"] * 9 + ["driver"] * 8 + ["Clerk", " clerk ", "DRIVER", "?", ""])
    assert job_title.categories == ("clerk", "driver")
    assert job_title.spellings == {"Clerk": 0, " clerk ": 0, "DRIVER": 1, "?": None, "": None}


def test_spellings_follow_the_order_of_levels():
    levels = {"x": {"levels": ["mild", "severe"]}}
    [pain] = features(["severe"] * 9 + ["mild"] * 8 + ["Mild"], features=levels)
    assert pain.spellings == {"Mild": 0}


def test_a_number_that_means_a_gap_is_recorded():
    [age] = features([*range(20, 40), -999], {"missing_values": ["-999"]})
    assert age.spellings == {"-999.0": None}


def test_only_the_commonest_spellings_are_kept():
    padded = [f"{' ' * before}a{' ' * after}" for before in range(1, 36) for after in range(36)]
    [feature] = features(["a", "b"] * 50 + padded + ["B", "B"])
    assert len(feature.spellings) == MAX_SPELLINGS
    assert feature.spellings["B"] == 1
