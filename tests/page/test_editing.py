"""A user's own tree: edited, written from nothing, or brought in."""

import json

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    button,
    field,
    job_shown,
    link,
    open_job,
    open_tab,
    region,
    train,
    tree_heading,
    unfold,
)

pytestmark = pytest.mark.slow


def split(feature, threshold, yes=None, no=None):
    test = {"feature": feature, "op": "<", "threshold": threshold, "missing": "no"}
    return {"test": test, "yes": yes or {}, "no": no or {}}


POLICY = split("credit_score", 618.5, split("income", 55_800), split("debt_percent", 39.5))


@pytest.fixture
def editor(page, service, risk_job):
    """The editor, open on a tree whose tests are known."""
    parent = service.client.post(f"/jobs/{risk_job['id']}/trees", json={"tree": POLICY}).json()
    open_job(page, risk_job, f"tree={parent['id']}")
    link(page, "Edit").click()
    expect(nodes(page)).to_have_count(7)
    return parent


def nodes(page):
    return page.locator(".box")


def node(page, condition):
    return nodes(page).filter(has_text=condition)


def own_trees(service, job):
    return service.client.get(f"/jobs/{job['id']}/trees", params={"origin": "user"}).json()["items"]


def test_a_tree_is_edited_saved_published_and_asked(page, service, risk_job, editor):
    n_stored = len(own_trees(service, risk_job))
    field(page, "Threshold").fill("620,5")
    expect(page.get_by_text("not applied yet")).to_be_visible()
    button(page, "Apply").click()
    expect(node(page, "credit_score < 620.5")).to_contain_text("was 228")
    node(page, "credit_score < 620.5").click()
    button(page, "Prune to a leaf").click()
    expect(nodes(page)).to_have_count(5)
    expect(field(page, "Cut-off (%)")).to_have_count(0)
    field(page, "Event").select_option("yes")
    expect(page.get_by_text("Leaves with at least this risk answer “yes”")).to_be_visible()
    field(page, "Event").select_option("no")
    expect(page.get_by_text("Leaves with at least this risk answer “no”")).to_be_visible()
    page.get_by_role("radio", name="Cut under leaf").nth(1).click()
    expect(page.locator(".leaf .swatched", has_text="no")).to_have_count(2)
    expect(region(page, "Figures of the draft")).to_contain_text("from")
    expect(page.get_by_text("Editing by the test figures flatters them")).to_be_visible()
    assert len(own_trees(service, risk_job)) == n_stored

    field(page, "Note").fill("Agreed with the committee")
    button(page, "Save").click()
    expect(tree_heading(page)).to_have_text("Tree with 3 leaves Your own")
    open_tab(page, "Publish")
    field(page, "Model name").fill("edited")
    button(page, "Publish").click()
    expect(page.get_by_role("heading", name="Version 1: 3 leaves")).to_be_visible()
    version = service.client.get("/models/edited/versions/1").json()
    assert (version["parent_id"], version["note"]) == (editor["id"], "Agreed with the committee")
    assert version["tree"]["root"]["test"]["threshold"] == 620.5
    _, second, third = (leaf["probability"] for leaf in version["risk_table"])
    assert third < version["threshold"] <= second

    open_tab(page, "Predict")
    for score, debt, answer in (("620", "10", "no"), ("621", "10", "yes"), ("621", "50", "no")):
        field(page, "credit_score").fill(score)
        field(page, "debt_percent").fill(debt)
        button(page, "Predict").click()
        expect(page.locator(".answer")).to_have_text(f"repaid: {answer}")


def test_edits_outlast_a_reload_and_can_be_undone(page, editor):
    node(page, "income < 55").click()
    field(page, "Column").select_option("housing")
    page.get_by_role("checkbox", name="own").check()
    button(page, "Split").click()
    expect(nodes(page)).to_have_count(9)
    page.get_by_role("checkbox", name="rent").check()
    button(page, "Apply").click()
    expect(node(page, "housing").first).to_contain_text("rent")

    page.reload()
    expect(page.get_by_role("checkbox", name="rent")).to_be_checked()
    button(page, "Undo").click()
    expect(page.get_by_role("checkbox", name="rent")).not_to_be_checked()
    button(page, "Undo").click()
    expect(nodes(page)).to_have_count(7)
    expect(button(page, "Undo")).to_be_disabled()
    button(page, "Redo").click()
    expect(nodes(page)).to_have_count(9)


def test_the_top_is_kept_and_the_rest_searched_again(page, service, editor):
    node(page, "credit_score < 618.5").click()
    button(page, "Keep to here, search the rest").click()
    expect(page.get_by_text("starts with the 2 tests that you fixed")).to_be_visible()
    train(page)
    job = job_shown(page, service)
    assert job["options"]["start_tree"] == split("credit_score", 618.5, split("income", 55_800))
    assert job["options"]["objective"] == "log_loss"


def test_a_trees_json_is_brought_in(page, service, risk_job, refusals):
    refusals.add(422)
    open_job(page, risk_job)
    unfold(page, "Your own trees")
    link(page, "Write or bring in a tree").click()
    for text, complaint in (
        ("{tree", "not JSON"),
        (json.dumps(split("age", 30, split("incme", 1))), "Did you mean 'income'"),
    ):
        field(page, "The tree’s JSON").fill(text)
        button(page, "Bring it in").click()
        expect(page.get_by_role("alert")).to_contain_text(complaint)

    export = service.client.get(f"/trees/{risk_job['recommended_tree_id']}/export?format=json")
    file = {"name": "tree.json", "mimeType": "application/json", "buffer": export.content}
    page.get_by_label("Or a file of it").set_input_files(file)
    expect(field(page, "The tree’s JSON")).to_have_value(export.text)
    button(page, "Bring it in").click()
    remarks = region(page, "Figures of the draft").locator(".interval")
    expect(remarks).to_have_text(["the same"] * 8)

    button(page, "Save").click()
    expect(tree_heading(page)).to_contain_text("Your own")
    saved = own_trees(service, risk_job)[0]
    button(page, "Delete tree").click()
    expect(tree_heading(page)).to_contain_text("Recommended")
    assert saved not in own_trees(service, risk_job)
