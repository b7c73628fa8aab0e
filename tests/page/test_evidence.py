"""What the page says of whether a tree will hold."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    LOANS,
    button,
    click_point,
    field,
    link,
    numbers_in,
    open_job,
    percent,
    point,
    region,
    trained_job,
    unfold,
)

pytestmark = pytest.mark.slow


def three_places(figure):
    return pytest.approx(figure, abs=0.00051)


def column(table, title):
    return table.locator(f"td[data-title='{title}']")


@pytest.mark.parametrize(("seconds", "starts_itself"), [(3, True), (40, False)])
def test_cross_validation_follows_a_quick_job_and_is_offered_after_a_slow_one(
    page, service, seconds, starts_itself
):
    job = trained_job(service, LOANS.read_bytes(), target="repaid", method="greedy", max_leaves=6)
    began = datetime.now(UTC)
    ended = began + timedelta(seconds=seconds)
    times = {"started_at": began.isoformat(), "finished_at": ended.isoformat()}
    page.route(
        f"**/jobs/{job['id']}", lambda route: route.fulfill(json={**route.fetch().json(), **times})
    )
    open_job(page, job)
    if not starts_itself:
        expect(button(page, "Cross-validate")).to_be_visible()
        assert service.client.get(f"/jobs/{job['id']}").json()["cross_validation"] is None
        button(page, "Cross-validate").click()
    expect(page.locator(".axes")).to_contain_text("on held-out rows")


def test_held_out_figures_stay_while_other_folds_run_and_once_those_are_stopped(page, service):
    job = trained_job(service, LOANS.read_bytes(), target="repaid", max_leaves=3, iterations=20)
    open_job(page, job, "open=stability")
    field(page, "Folds").fill("20")
    field(page, "Repeats").fill("10")
    button(page, "Cross-validate again").click()
    expect(page.get_by_text("of 200 folds done")).to_be_visible()
    expect(page.locator(".axes")).to_contain_text("on held-out rows")
    expect(button(page, "Cross-validate again")).to_have_count(0)
    button(page, "Stop").click()
    expect(button(page, "Cross-validate again")).to_be_visible()
    expect(page.get_by_text("Each of 5 folds")).to_be_visible()


def test_the_held_out_curve_leads_the_chart(page, service, risk_job):
    run = service.client.get(f"/jobs/{risk_job['id']}/cross-validation").json()
    open_job(page, risk_job)
    expect(page.locator(".plot .band")).to_be_visible()
    expect(page.locator(".plot .curve.faint")).to_be_visible()
    mean, low, high = (run["by_leaves"][2]["metrics"]["auc"][n] for n in ("mean", "low", "high"))
    expect(point(page, 3)).to_have_attribute(
        "aria-label", f"3 leaves, {mean:.3f} held out ({low:.3f} to {high:.3f})"
    )

    unfold(page, "Stability")
    features = [row["feature"] for row in run["stability"]["features"]]
    expect(column(region(page, "Stability"), "Feature")).to_have_text(features)

    field(page, "Most questions").fill("2")
    expect(page.locator(".axes")).to_contain_text("on training rows")
    expect(page.get_by_text("known only without these constraints")).to_be_visible()


def test_the_risk_tab_ranks_the_leaves(page, service, risk_job):
    tree = service.client.get(f"/trees/{risk_job['recommended_tree_id']}").json()
    open_job(page, risk_job, "tab=risk")
    table = region(page, "Risk table")
    risks = [numbers_in(cell)[0] for cell in column(table, "Probability").all()]
    assert risks == [percent(leaf["probability"]) for leaf in tree["risk_table"]]
    for rows, name in (("test", "test rows"), ("train", "training rows")):
        events = column(table, f"Events, {name}").first
        expect(events).to_have_text(str(tree["risk_table"][0][rows]["events"]))
    roc, calibration = (page.get_by_role("img", name=n) for n in ("ROC curve", "Calibration"))
    expect(roc.locator(".curve:not(.faint)")).to_have_count(2)
    n_points = sum(len(curves["calibration"]) for curves in tree["curves"].values())
    expect(calibration.locator(".mark")).to_have_count(n_points)


def test_two_trees_are_compared(job_page, service, frontier):
    click_point(job_page, 2)
    link(job_page, "Compare").click()
    field(job_page, "Tree B").select_option(label="Best with 5 leaves")
    job_page.reload()
    sizes = region(job_page, "Differences").get_by_role("row", name="Leaves").get_by_role("cell")
    expect(sizes).to_have_text(["Leaves", "2", "5"])
    expect(job_page.locator(".outline .leaf")).to_have_count(2 + 5)

    a, b = frontier()[1]["id"], frontier()[4]["id"]
    paired = service.client.post(f"/trees/{a}/evaluate", json={"against": b}).json()["difference"]
    finding = job_page.locator(".finding")
    expect(finding).to_contain_text("Tree B is better")
    value, low, high = (percent(paired["f1_macro"][end]) for end in ("value", "low", "high"))
    assert numbers_in(finding) == [1, value, 95, low, high]


def test_a_comparison_keeps_both_trees_and_the_constraints(job_page):
    field(job_page, "Most leaves").fill("4")
    click_point(job_page, 2)
    link(job_page, "Compare").click()
    expect(field(job_page, "Tree B").locator("option")).to_have_count(4)
    job_page.wait_for_url("**b=tree_*")
    link(job_page, "Predicting repaid").click()
    expect(field(job_page, "Most leaves")).to_have_value("4")


def test_a_comparison_leaves_out_the_training_rows_unless_asked(page, loans_job):
    page.goto(f"/#/jobs/{loans_job['id']}/compare")
    on_test_rows = page.locator(".finding").text_content()
    field(page, "Rows").select_option(loans_job["dataset_id"])
    expect(page.locator(".notice.warning", has_text="200 of the 1,000 rows")).to_be_visible()
    expect(page.locator(".finding")).to_have_text(on_test_rows)
    page.get_by_label("Include training rows").check()
    expect(page.locator(".finding")).not_to_have_text(on_test_rows)


def test_no_tree_wins_under_its_recall_floor_or_on_a_rate_of_no_rows(page, service):
    options = {"min_recall": 0.9, "max_leaves": 4, "teacher": "off", "iterations": 30}
    job = trained_job(service, LOANS.read_bytes(), target="repaid", positive_class="no", **options)
    flags_nobody = {"tree": {"label": "yes"}}
    lax = service.client.post(f"/jobs/{job['id']}/trees", json=flags_nobody).json()
    page.goto(f"/#/jobs/{job['id']}/compare?a={lax['id']}&b={job['recommended_tree_id']}")
    claim = "Tree B is better. Tree A misses the floor on recall. Recall, A minus B: −"
    expect(page.locator(".finding")).to_contain_text(claim)
    expect(column(region(page, "Paired figures"), "Better").first).to_contain_text("by missing")
    precision = region(page, "Paired figures").get_by_role("row", name="Precision")
    for title, text in ("Better", "unknown"), ("A minus B", "–"), ("Tree A", "–"):
        expect(column(precision, title)).to_have_text(text)


def test_a_comparison_refuses_another_jobs_tree(page, loans_job, risk_job):
    page.goto(f"/#/jobs/{loans_job['id']}/compare?b={risk_job['recommended_tree_id']}")
    expect(page.get_by_role("alert")).to_contain_text("belongs to another job")
    expect(page.locator(".outline")).to_have_count(0)


def test_quality_is_broken_down_by_a_column_and_reported(page, service, risk_job):
    route = f"/trees/{risk_job['recommended_tree_id']}/evaluate"
    groups = service.client.post(route, json={"by": "housing"}).json()["groups"]
    open_job(page, risk_job, "tab=check")
    field(page, "Break down by").select_option("housing")
    table = region(page, "Breakdown by housing")
    expect(column(table, "Group")).to_have_text([group["value"] for group in groups])
    for label in "no", "yes":
        ratios = [numbers_in(cell)[0] for cell in column(table, f"Ratio, {label}").all()]
        expected = [group["selection"][label]["ratio"] for group in groups]
        assert ratios == pytest.approx(expected, abs=0.0051)

    with page.expect_popup() as report:
        link(page, "Report with these figures").click()
    expect(report.value.locator("body")).to_contain_text("housing")


def test_newer_rows_without_outcomes_are_checked_for_drift(page, service, risk_job):
    loans = csv.DictReader(io.StringIO(LOANS.read_text()))
    poorer = [row for row in loans if row.pop("repaid") == "no"]
    for index, row in enumerate(poorer):
        row["branch"] = "main" if index > 5 else "abc"[index % 3]
    newer = service.client.post("/datasets", json={"records": poorer}).json()
    open_job(page, risk_job, "tab=check")
    field(page, "Rows").select_option(newer["id"])
    expect(page.get_by_text("These rows have no outcomes")).to_be_visible()
    route = f"/trees/{risk_job['recommended_tree_id']}/evaluate"
    evaluation = service.client.post(route, json={"dataset_id": newer["id"]}).json()
    assert numbers_in(page.locator(".facts span", has_text="PSI")) == [
        three_places(evaluation["psi"])
    ]
    expect(page.get_by_text(evaluation["warnings"][0]["message"])).to_be_visible()

    field(page, "Break down by").select_option("branch")
    pool = region(page, "Breakdown by branch").get_by_role("row").last
    expect(pool.get_by_role("cell")).to_have_text(["(3 other values)", "6", *"–––––"])
    expect(page.get_by_text("Small groups are pooled")).to_be_visible()
