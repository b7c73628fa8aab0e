"""A user's own tree: edited, written from nothing, or brought in."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    button,
    field,
    job_shown,
    link,
    numbers_in,
    open_job,
    open_tab,
    percent,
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
    expect(node(page, "credit_score at most 620")).to_contain_text("was 228")
    node(page, "credit_score at most 620").click()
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


def saved_tree(page, service):
    button(page, "Save").click()
    expect(tree_heading(page)).to_contain_text("Your own")
    return service.client.get(f"/trees/{re.search('tree=([^&]+)', page.url)[1]}").json()


def test_only_fixed_labels_stay_and_save_takes_what_is_typed(page, service, risk_job, editor):
    open_job(page, risk_job, f"tree={editor['id']}&max_depth=3")
    link(page, "Edit").click()
    expect(link(page, "Predicting repaid")).to_have_attribute("href", re.compile("max_depth=3"))
    fixed = page.locator(".leaf", has=page.locator(".badge", has_text="fixed"))
    page.locator(".leaf").nth(1).click()
    field(page, "Answer").select_option("no")
    expect(fixed).to_have_count(1)
    field(page, "Event").select_option("no")
    page.get_by_role("radio", name="Cut under leaf").first.click()
    expect(fixed).to_have_count(0)
    button(page, "Remove the cut-off").click()
    expect(fixed.locator(".swatched")).to_have_text(["no"])
    saved_tree(page, service)
    expect(field(page, "Most questions")).to_have_value("3")

    # Most of the first leaf repaid once the root's test is moved, so its label must turn.
    link(page, "Edit").click()
    expect(page.locator(".box.leaf .swatched")).to_have_text(["no", "no", "yes", "yes"])
    field(page, "Threshold").fill("900")
    root = saved_tree(page, service)["tree"]["root"]
    assert root["test"]["threshold"] == 900
    assert (root["yes"]["yes"]["label"], root["yes"]["no"]["label"]) == ("yes", "no")
    expect(fixed).to_have_count(1)


def test_a_cut_off_is_typed_as_it_is_shown_or_chosen_by_approval_rate(page, service, editor):
    leaves = editor["risk_table"]
    field(page, "Event").select_option("no")
    open_tab(page, "By approval rate")
    approved = leaves[1]["train"]["share_below"]
    field(page, "Approve at least (%)").fill(f"{100 * approved - 1:.0f}")
    button(page, "Set the cut-off").click()
    expect(page.get_by_role("radio", name="Cut under leaf").nth(1)).to_be_checked()
    shown = numbers_in(page.get_by_text("of the training rows below it"))[1:]
    assert shown == [percent(approved), percent(leaves[1]["train"]["rate_below"])]

    risks = [leaf["probability"] for leaf in leaves]
    rounded_up = next(risk for risk in risks if round(risk, 3) > risk)
    open_tab(page, "By risk")
    field(page, "Cut-off (%)").fill(f"{rounded_up:.1%}")
    assert saved_tree(page, service)["threshold"] == pytest.approx(rounded_up - 1e-4, abs=1e-4)


def test_a_typed_test_is_not_lost_by_picking_another_node(page, editor, questions):
    field(page, "Threshold").fill("700")
    questions.agree = False
    node(page, "income below 55").click()
    assert len(questions.asked) == 1
    expect(field(page, "Threshold")).to_have_value("700")
    questions.agree = True
    node(page, "income below 55").click()
    expect(page.get_by_text("not applied yet")).to_have_count(0)
    node(page, "credit_score at most 618").click()
    assert len(questions.asked) == 2


def test_edits_outlast_a_reload_and_can_be_undone(page, editor):
    node(page, "income below 55").click()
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
    node(page, "credit_score at most 618").click()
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
        (
            json.dumps(split("age", 30, split("incme", 1))),
            re.compile("^In the first branch: .*Did you mean 'income'"),
        ),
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
    expect(page.locator(".leaf .badge")).to_have_count(0)

    button(page, "Save").click()
    expect(tree_heading(page)).to_contain_text("Your own")
    saved = own_trees(service, risk_job)[0]
    button(page, "Delete tree").click()
    expect(tree_heading(page)).to_contain_text("Recommended")
    assert saved not in own_trees(service, risk_job)
