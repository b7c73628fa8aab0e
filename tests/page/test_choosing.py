"""From a finished job to one of its trees."""

import itertools
import json

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    LOANS,
    button,
    click_point,
    field,
    forgo_cross_validation,
    numbers_in,
    open_job,
    open_tab,
    percent,
    region,
    trained_job,
    tree_heading,
    unfold,
)

pytestmark = pytest.mark.slow


def candidate_points(page):
    return page.locator(".point:not(:has(.baseline))")


def test_the_chart_shows_training_figures_only(job_page, frontier):
    labels = [point.get_attribute("aria-label") for point in candidate_points(job_page).all()]
    charted = [float(label.rsplit(" ", 1)[1][:-1]) for label in labels]
    expected = [percent(tree["metrics"]["train"]["f1_macro"]) for tree in frontier()]
    assert sorted(charted) == sorted(expected, key=lambda figure: figure.expected)


def test_a_picked_tree_and_its_tab_are_in_the_address(job_page):
    click_point(job_page, 3)
    expect(job_page.locator(".box.leaf")).to_have_count(3)
    open_tab(job_page, "Rules")
    job_page.reload()
    expect(tree_heading(job_page)).to_contain_text("Tree with 3 leaves")
    expect(region(job_page, "Rules").locator("tbody tr")).to_have_count(3)


def test_the_keyboard_walks_the_chart(job_page):
    field(job_page, "Figure to chart").focus()
    job_page.keyboard.press("Tab")
    expect(job_page.get_by_role("radio", name="Recommended")).to_be_focused()
    job_page.keyboard.press("Home")
    expect(tree_heading(job_page)).to_contain_text("Tree with 1 leaf")
    job_page.keyboard.press("ArrowRight")
    expect(tree_heading(job_page)).to_contain_text("Tree with 2 leaves")


def test_filters_narrow_the_chart_and_the_list(job_page, frontier):
    field(job_page, "Most leaves").fill("5")
    unfold(job_page, "Do without features")
    job_page.get_by_role("checkbox", name="late_payments").check()
    field(job_page, "Catch at least (%)").fill("57")
    field(job_page, "Class to catch").select_option("no")
    passing = frontier(max_leaves=5, exclude_features="late_payments", min_recall="no:0.57")
    best = max(passing, key=lambda tree: tree["score"])
    for _ in ("as typed", "from the address"):
        expect(candidate_points(job_page)).to_have_count(len(passing))
        expect(tree_heading(job_page)).to_have_text(
            f"Tree with {best['n_leaves']} leaves Best within your constraints"
        )
        job_page.reload()

    unfold(job_page, "Runners-up")
    region(job_page, "Runners-up").get_by_role("button").last.click()
    job_page.wait_for_url("**tree=*")
    field(job_page, "Fewest leaves").fill("5")
    field(job_page, "Catch at least (%)").fill("100")
    field(job_page, "Most questions").fill("1")
    expect(job_page.get_by_text("No tree meets these constraints")).to_be_visible()
    expect(tree_heading(job_page)).to_have_count(0)
    button(job_page, "Clear").click()
    expect(tree_heading(job_page)).to_contain_text("Recommended")


def test_a_bad_field_leaves_the_other_filters_working(job_page):
    field(job_page, "Catch at least (%)").fill("700")
    field(job_page, "Most leaves").fill("3")
    expect(job_page.get_by_text("Give at most 100.")).to_be_visible()
    expect(tree_heading(job_page)).to_have_text(
        "Tree with 3 leaves Best within your valid constraints"
    )


def test_a_failed_request_shows_no_tree_that_breaks_the_filters(job_page, refusals):
    refusals.add(503)
    outage = {"status": 503, "json": {"detail": "The database is unavailable."}}
    job_page.route("**/frontier?*", lambda route: route.fulfill(**outage), times=1)
    field(job_page, "Most leaves").fill("2")
    expect(job_page.get_by_role("alert")).to_contain_text("unavailable")
    expect(tree_heading(job_page)).to_have_count(0)
    button(job_page, "Try again").click()
    expect(tree_heading(job_page)).to_contain_text("Tree with 2 leaves")


def test_a_floor_that_fails_on_test_rows_is_remarked(page, service, loans_job, frontier):
    floor = frontier()[-1]["metrics"]["train"]["recall"] - 0.005
    open_job(page, loans_job, f"min_recall=no:{floor:.3f}")
    expect(page.get_by_text("Counted on training rows.")).to_be_visible()
    best = max(frontier(min_recall=f"no:{floor:.3f}"), key=lambda tree: tree["score"])
    remark = page.get_by_text("On test rows this tree catches")
    assert numbers_in(remark) == [percent(best["metrics"]["test"]["recall"]), percent(floor)]


def test_a_runner_up_has_a_rank_and_takes_the_focus(job_page):
    unfold(job_page, "Runners-up")
    third = region(job_page, "Runners-up").locator("tbody tr").nth(2)
    expect(third.get_by_role("cell").first).to_have_text("3")
    assert numbers_in(third.locator("[data-title='From the first']"))[0] <= 0
    expect(region(job_page, "Runners-up")).not_to_contain_text("the same, with other tests")
    third.get_by_role("button").press("Enter")
    expect(region(job_page, "The picked tree")).to_be_focused()
    expect(third).to_contain_text("shown")


def test_a_picked_leaf_lights_its_path_and_shows_its_rule(job_page, service, frontier):
    click_point(job_page, 4)
    tree = service.client.get(f"/trees/{frontier()[3]['id']}").json()
    rule = tree["rules"][-1]
    job_page.locator(".box.leaf").last.click()
    for _ in ("as picked", "from the address"):
        conditions = [condition["text"] for condition in rule["conditions"]]
        expect(job_page.locator(".picked-rule li")).to_have_text(conditions)
        expect(job_page.locator(".box.lit").first).to_contain_text("All cases")
        expect(job_page.locator(".leaf.lit .condition")).to_have_text(
            tree["branches"][str(rule["leaf_id"])]["text"]
        )
        job_page.reload()


def test_a_leaf_of_gaps_alone_says_so(page, service):
    rows = "".join(f"{('a', 'b', '')[i % 3]},{'xxy'[i % 3]}\n" for i in range(90))
    job = trained_job(service, f"kind,outcome\n{rows}".encode(), target="outcome", method="greedy")
    open_job(page, job)
    leaf = page.locator(".leaf", has=page.locator(".swatched", has_text="y"))
    expect(leaf.locator(".condition")).to_contain_text("kind is missing")


def test_test_figures_stand_beside_the_baselines(job_page, service, loans_job):
    ours, baseline = (
        service.client.get(f"/trees/{loans_job[name]}").json()["metrics"]["test"]
        for name in ("recommended_tree_id", "baseline_tree_id")
    )
    open_tab(job_page, "Quality")
    cells = job_page.get_by_role("row", name="Macro F1").get_by_role("cell")
    for cell, figures in ((cells.nth(1), ours), (cells.nth(2), baseline)):
        expected = [figures["f1_macro"], *figures["intervals"]["f1_macro"]]
        assert numbers_in(cell) == [percent(share) for share in expected]
    expect(job_page.get_by_text("makes those figures optimistic")).to_be_visible()
    counts = [str(n) for row in ours["confusion"].values() for n in row.values()]
    expect(job_page.locator(".confusion .cell")).to_have_text(counts)


def test_the_baseline_has_its_own_name(page, service):
    job = trained_job(service, LOANS.read_bytes(), target="repaid", method="greedy", max_leaves=4)
    open_job(page, job, f"tree={job['baseline_tree_id']}")
    expect(tree_heading(page)).to_contain_text(job["baseline_name"])
    expect(page.locator(".legend")).to_contain_text(job["baseline_name"])


def test_on_a_phone_the_confusion_matrix_keeps_its_row_names(job_page):
    job_page.set_viewport_size({"width": 340, "height": 700})
    open_tab(job_page, "Quality")
    matrix = region(job_page, "Confusion matrix")
    assert matrix.evaluate("view => (view.scrollLeft = 1000) && view.scrollLeft") > 0
    name = matrix.get_by_role("rowheader", name="yes").locator(".swatched").bounding_box()
    assert name["x"] >= matrix.bounding_box()["x"]
    assert name["width"] > 20


def test_no_box_covers_another_in_the_largest_tree(page, frontier):
    largest = frontier()[-1]
    page.goto(f"/#/trees/{largest['id']}")
    open_tab(page, "Diagram")
    expect(page.locator(".lines path").first).to_be_attached()
    boxes = page.locator(".box").evaluate_all("all => all.map(b => b.getBoundingClientRect())")
    assert len(boxes) == 2 * largest["n_leaves"] - 1 > 60
    for a, b in itertools.combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_an_unknown_id_says_so(page, refusals):
    refusals.add(404)
    page.goto("/#/jobs/nothing")
    expect(page.get_by_role("alert")).to_contain_text("There is no such job.")


def test_the_drawing_and_the_tables_number_the_leaves_as_warnings_do(page, service, risk_job):
    tree = service.client.get(f"/trees/{risk_job['recommended_tree_id']}").json()
    open_job(page, risk_job)
    for drawing in ("Diagram", "Outline"):
        open_tab(page, drawing)
        numbers = [f"leaf {rule['leaf_id']}" for rule in tree["rules"]]
        expect(page.locator(".leaf .leaf-number")).to_have_text(numbers)
    open_tab(page, "Risk")
    numbers = [str(leaf["leaf_id"]) for leaf in tree["risk_table"]]
    expect(page.get_by_label("Risk table").locator("td[data-title=Leaf]")).to_have_text(numbers)


def test_a_weighted_leaf_gives_its_share_by_weight(page, service):
    options = {"max_leaves": 2, "iterations": 20, "teacher": "off", "weight_column": "amount"}
    job = trained_job(service, LOANS.read_bytes(), target="repaid", **options)
    leaf = service.client.get(f"/trees/{job['recommended_tree_id']}").json()["tree"]["root"]["yes"]
    weights, n_rows = leaf["weighted_counts"], sum(leaf["counts"].values())
    share = weights[leaf["label"]] / sum(weights.values())
    open_job(page, job)
    expect(page.locator(".leaf .rows").first).to_have_text(
        f"{share:.0%} by weight of {n_rows} rows"
    )


def test_a_job_with_a_direction_shows_risks_and_says_what_the_baseline_ignores(page, service):
    options = {"max_leaves": 4, "iterations": 50, "teacher": "off", "positive_class": "no"}
    features = json.dumps({"credit_score": {"monotone": "decreasing"}})
    job = trained_job(service, LOANS.read_bytes(), target="repaid", features=features, **options)
    forgo_cross_validation(service, job)
    open_job(page, job, "open=options")
    expect(page.locator(".trade-off")).to_contain_text("The baseline ignores")
    expect(page.locator(".leaf").first).to_contain_text("% risk")
    expect(page.locator(".options")).to_contain_text("Direction: Lowers the risk")
    open_tab(page, "Quality")
    expect(page.locator(".tab-content")).to_contain_text("The baseline ignores")
    expect(page.locator(".tab-content")).to_contain_text("The event is “no”")
