"""A model's log on its screen: from turning it on to publishing a tree trained on it."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    assert_worded,
    button,
    field,
    link,
    open_tab,
    region,
    trained_job,
    tree_heading,
)
from tests.support.jobs import as_csv
from tests.support.outcomes import EXAMPLES, defaults
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

QUICK = {"max_leaves": 3, "iterations": 30, "teacher": "off", "alternatives": False}


@pytest.fixture(scope="module")
def trees(service):
    """Of one, two and three leaves."""
    job = trained_job(service, defaults().csv, **defaults().options, **QUICK)
    return [
        tree["id"] for tree in service.client.get(f"/jobs/{job['id']}/frontier").json()["items"]
    ]


def publish(service, name, tree_id):
    service.client.put(f"/models/{name}", json={"tree_id": tree_id}).raise_for_status()


def log_cases(service, name, example):
    """Gives the cases with their outcomes, and the answers that they got without."""
    route = f"/models/{name}"
    service.client.patch(route, json={"log": {"id_column": "case"}}).raise_for_status()
    cases = [{"case": f"<b>{n}", **row} for n, row in enumerate(example.records)]
    sent = [{column: case[column] for column in ("case", *example.features)} for case in cases]
    answer = service.client.post(f"{route}/predict", json={"records": sent}).raise_for_status()
    return cases, answer.json()["predictions"]


def add_outcomes(page, cases):
    file = {"name": "outcomes.csv", "mimeType": "text/csv", "buffer": as_csv(cases)}
    page.get_by_label("File of outcomes").set_input_files(file)
    button(page, "Add outcomes").click()


def test_a_case_is_shown_on_the_tree_as_it_then_was_and_erased(page, service, trees):
    publish(service, "audited", trees[2])
    page.goto("/#/models/audited?part=decisions")
    field(page, "Case id column").fill("case")
    button(page, "Start logging").click()
    expect(page.get_by_text("No decision is logged yet")).to_be_visible()
    expect(page.locator("pre").first).to_contain_text(re.compile('audited/predict.*"case"', re.S))
    _, answers = log_cases(service, "audited", defaults(5, seed=1))
    publish(service, "audited", trees[0])

    page.get_by_label("Case id", exact=True).fill("<b>3")
    button(page, "Find").click()
    expect(page.get_by_role("heading", name="The decision on <b>3")).to_be_visible()
    expect(page.locator(".explanation")).to_contain_text(answers[3]["explanation"]["text"])
    expect(page.get_by_role("heading", name="Its path in version 1")).to_be_visible()
    expect(region(page, "Tree diagram").locator(".box")).to_have_count(5)
    assert "%3Cb" not in page.url

    decision = service.client.get(f"/decisions/{answers[3]['decision_id']}").json()
    decision["prediction"]["explanation"] = None
    page.route("**/decisions/dec_*", lambda route: route.fulfill(json=decision))
    page.reload()
    expect(page.locator(".answer")).to_contain_text(str(answers[3]["label"]))

    button(page, "Erase this case").click()
    expect(page.get_by_text("No decision matches")).to_be_visible()
    assert len(service.client.get("/models/audited/decisions").json()["items"]) == 4
    open_tab(page, "History")
    expect(region(page, "Events").locator("td[data-title=What]")).to_contain_text(
        ["Erased a case", "Published version 2", "by the case id in “case”", "Published version 1"]
    )


def test_a_tree_is_retrained_on_the_log_compared_and_published(page, service, trees):
    publish(service, "challenged", trees[0])
    cases, _ = log_cases(service, "challenged", defaults(600, seed=1))
    before = service.client.get("/datasets").json()
    page.goto("/#/models/challenged?part=outcomes")
    add_outcomes(page, [*cases, cases[0] | {"case": "stranger"}])
    expect(page.get_by_text("600 rows matched the log. 1 did not: stranger.")).to_be_visible()
    expect(page.get_by_text("These rows have no outcomes")).to_have_count(0)
    assert_worded(page)
    assert service.client.get("/datasets").json() == before

    button(page, "Retrain on these cases").click()
    expect(tree_heading(page)).to_be_visible()
    job = service.client.get("/jobs").json()["items"][0]
    page.go_back()
    field(page, "Job").select_option(job["id"])
    expect(page.locator(".finding")).to_contain_text("The challenger is better.")
    button(page, "Publish the challenger").click()
    expect(link(page, "Version 2")).to_be_visible()
    assert service.client.get("/models/challenged").json()["tree_id"] == job["recommended_tree_id"]


def test_leaving_the_page_leaves_no_copy_of_the_log(page, service, trees):
    publish(service, "abandoned", trees[1])
    log_cases(service, "abandoned", defaults(20, seed=1))
    before = service.client.get("/datasets").json()
    # A fetch that never ends stands for a long evaluation.
    page.add_init_script("""
        const send = fetch;
        fetch = (url, options) => url.endsWith("/evaluate")
          ? new Promise(() => { window.isEvaluating = true }) : send(url, options);
    """)
    page.goto("/#/models/abandoned?part=outcomes")
    page.wait_for_function("() => window.isEvaluating")
    assert service.client.get("/datasets").json() != before
    page.goto("about:blank")
    wait_for(lambda: service.client.get("/datasets").json() == before, "the copy's deletion", 20)


@pytest.mark.parametrize("outcome", ["number", "count", "time"])
def test_each_outcome_is_logged_and_scored_by_month(page, service, outcome):
    example, name = EXAMPLES[outcome](), f"logged-{outcome}"
    job = trained_job(service, example.csv, **example.options, **QUICK)
    publish(service, name, job["recommended_tree_id"])
    cases, answers = log_cases(service, name, EXAMPLES[outcome](200, seed=1))
    service.client.post(f"/models/{name}/outcomes", json={"records": cases}).raise_for_status()
    page.goto(f"/#/models/{name}?part=decisions&decision={answers[0]['decision_id']}")
    expect(page.locator(".explanation")).to_contain_text(answers[0]["explanation"]["text"])
    assert_worded(page)
    open_tab(page, "Outcomes")
    month = region(page, "Breakdown by decided_at").locator("tbody tr").first
    expect(month).to_contain_text(re.compile(r"20\d\d-\d\d"))
    assert_worded(page)


def test_publishing_over_a_version_that_was_not_shown_is_refused(page, service, trees, refusals):
    refusals.add(412)
    publish(service, "contested", trees[2])
    page.goto(f"/#/trees/{trees[0]}")
    open_tab(page, "Publish")
    field(page, "Model name").fill("contested")
    expect(page.get_by_text("This replaces version 1")).to_be_visible()
    publish(service, "contested", trees[1])
    button(page, "Publish").click()
    expect(page.get_by_role("alert")).to_contain_text("2")
    assert service.client.get("/models/contested").json()["tree_id"] == trees[1]
    expect(page.get_by_text("This replaces version 2")).to_be_visible()
    button(page, "Publish").click()
    expect(link(page, "Version 3")).to_be_visible()
