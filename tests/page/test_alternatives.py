"""Doing without a column, paying less for columns, and asking for what was never searched."""

import json

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    LOANS,
    assert_worded,
    button,
    field,
    forgo_cross_validation,
    job_shown,
    link,
    numbers_in,
    open_job,
    open_tab,
    percent,
    region,
    trained_job,
    tree_heading,
)

pytestmark = pytest.mark.slow

COSTS = {"credit_score": 8, "income": 4, "debt_percent": 2, "late_payments": 1}


@pytest.fixture(scope="module")
def costly_job(service):
    features = json.dumps({name: {"cost": cost} for name, cost in COSTS.items()})
    options = {"max_leaves": 8, "iterations": 50, "teacher": "off", "alternatives": True}
    job = trained_job(service, LOANS.read_bytes(), target="repaid", features=features, **options)
    forgo_cross_validation(service, job)
    return job


def test_each_column_shows_what_doing_without_it_costs(page, service, costly_job):
    route = f"/jobs/{costly_job['id']}"
    items = service.client.get(f"{route}/alternatives").json()["items"]
    open_job(page, costly_job, "open=alternatives")
    rows = region(page, "Alternatives").locator("tbody tr")
    expect(rows.locator(".name")).to_have_text([item["without"] for item in items])
    first = items[0]
    shown = numbers_in(rows.first.get_by_role("cell").nth(1))
    assert shown == [
        percent(first["tree"]["metrics"]["train"]["f1_macro"]),
        percent(-first["loss"]),
    ]

    open_tab(page, "Cost")
    expect(page.locator(".axes")).to_contain_text("Feature cost")
    charted = {point.get_attribute("data-tree") for point in page.locator(".point").all()}
    trees = service.client.get(f"{route}/trees", params={"limit": 1000}).json()["items"]
    for budget in range(sum(COSTS.values()) + 1):
        assert next(tree for tree in trees if tree["max_feature_cost"] <= budget)["id"] in charted

    link(page, f"Compare the tree without {first['without']}").click()
    expect(field(page, "Tree A")).to_have_value(costly_job["recommended_tree_id"])
    expect(field(page, "Tree B")).to_have_value(first["tree"]["id"])
    expect(page.locator(".finding")).to_be_visible()
    assert_worded(page)
    frontier = service.client.get(f"{route}/frontier").json()["items"]
    figures = [tree["metrics"]["train"]["f1_macro"] for tree in frontier]
    offered = field(page, "Tree A").locator("option", has_text="Best with")
    better = [
        tree["id"]
        for index, tree in enumerate(frontier)
        if figures[index] > max(figures[:index], default=0)
        or tree["id"] in (costly_job["recommended_tree_id"], first["tree"]["id"])
    ]
    assert [option.get_attribute("value") for option in offered.all()] == better


def test_a_filter_beyond_the_search_badges_nothing_and_can_be_searched(page, service, costly_job):
    items = service.client.get(f"/jobs/{costly_job['id']}/alternatives").json()["items"]
    first, second = (item["without"] for item in items[:2])
    open_job(page, costly_job, f"exclude_features={first}&max_depth=3&open=without")
    expect(tree_heading(page)).to_contain_text("Best within your constraints")

    page.get_by_role("checkbox", name=second).check()
    expect(page.get_by_text(f"did not search without {first} and {second}")).to_be_visible()
    expect(page.get_by_text("Best within").or_(page.locator(".mark.best"))).to_have_count(0)
    button(page, "Search for it").click()
    expect(tree_heading(page)).to_contain_text("Best within your constraints")
    expect(field(page, "Most questions")).to_have_value("3")
    job = job_shown(page, service)
    assert (set(job["options"]["ignore"]), job["split"]) == ({first, second}, costly_job["split"])
