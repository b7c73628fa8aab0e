"""From a dataset to a job."""

import itertools
import json
import re

import pytest
from playwright.sync_api import expect

from mctree.options import JobOptions
from tests.page.steps import (
    LOANS,
    button,
    choose_file,
    field,
    job_shown,
    keep_it_quick,
    last_segment,
    link,
    open_example,
    open_tab,
    region,
    settle,
    train,
    trained_job,
    tree_heading,
    unfold,
)

pytestmark = pytest.mark.slow


def options_in_curl(page):
    options = json.loads(re.search(r"-d '(.*)'", page.locator(".curl pre").text_content())[1])
    del options["dataset_id"]
    return options


def add_error_cost(page, cost):
    button(page, "Add an error cost").click()
    field(page, "When the truth is").select_option("no")
    field(page, "and the tree says").select_option("yes")
    field(page, "it costs").fill(cost)


def test_an_uploaded_file_leads_to_an_explained_prediction(page):
    choose_file(page, LOANS.read_text(), "loans.csv")
    expect(field(page, "Read credit_score as")).to_have_value("numeric")
    expect(field(page, "Read employment as")).to_have_value("categorical")
    field(page, "Column to predict").select_option("repaid")
    train(page)
    expect(tree_heading(page)).to_contain_text("Recommended")

    open_tab(page, "Predict")
    field(page, "credit_score").fill("540")
    field(page, "income").fill("30000")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_have_text("repaid: no")
    expect(page.locator(".explanation > p").first).to_contain_text("credit_score is 540")
    expect(page.locator(".leaf.lit .swatched")).to_have_text("no")
    expect(page.locator(".lit .condition").first).to_contain_text("All cases")

    button(page, "Try it").first.click()
    expect(page.locator(".answer")).to_have_text("repaid: yes")
    expect(page.locator(".leaf.lit .swatched")).to_have_text("yes")


def test_advanced_options_reach_the_job(page, service):
    open_example(page)
    keep_it_quick(page)
    unfold(page, "What you know about the columns")
    field(page, "Group column").select_option("amount")
    page.get_by_label("Ignore housing").check()
    page.get_by_label("Never suggest changing age").check()
    field(page, "Cost of credit_score").fill("2,5")
    expect(page.get_by_text("Read as 2.5")).to_be_visible()
    field(page, "Label of credit_score").fill("Bureau score")
    page.keyboard.press("Enter")
    field(page, "Most feature cost").fill("3")
    field(page, "Smallest leaf (%)").fill("5")
    add_error_cost(page, "4,5")
    train(page)

    options = job_shown(page, service)["options"]
    assert options["error_costs"] == [{"actual": "no", "predicted": "yes", "cost": 4.5}]
    assert (options["group_column"], options["ignore"]) == ("amount", ["housing"])
    assert (options["max_leaves"], options["max_feature_cost"]) == (8, 3)
    assert options["features"]["age"]["fixed"]
    assert (options["min_leaf_share"], options["alternatives"]) == (0.05, False)
    unfold(page, "Options")
    expect(page.locator(".options")).to_contain_text("Eventno")
    assert options["features"]["credit_score"]["cost"] == 2.5
    expect(page.locator(".axes")).to_contain_text("Error cost")
    expect(page.locator(".condition", has_text="Bureau score").first).to_be_visible()
    field(page, "Most feature cost").fill("1")
    expect(page.locator(".condition", has_text="Bureau score")).to_have_count(0)


def test_a_risk_job_is_shown_and_run_again_with_changes(page, service, questions):
    open_example(page)
    keep_it_quick(page)
    page.get_by_role("radio", name="Rank by risk").check()
    field(page, "Name of the job").fill("First try")
    field(page, "Event").select_option("yes")
    field(page, "Weight column").select_option("amount")
    unfold(page, "What you know about the columns")
    field(page, "Direction of credit_score").select_option(label="Raises the risk")
    button(page, "Set the order of housing").click()
    levels = page.locator(".levels span")
    expect(levels).to_have_count(3)
    first, second, third = levels.all_text_contents()
    button(page, f"Move {third} lower").click()
    train(page)

    job = job_shown(page, service)
    options = job["options"]
    assert (options["objective"], options["positive_class"]) == ("log_loss", "yes")
    assert options["weight_column"] == "amount"
    assert options["features"]["credit_score"]["monotone"] == "increasing"
    assert options["features"]["housing"]["levels"] == [first, third, second]
    expect(page.get_by_role("heading", name="First try")).to_be_visible()
    expect(page.locator(".axes")).to_contain_text("AUC")
    unfold(page, "Options")
    expect(page.locator(".options")).to_contain_text("Eventyes")
    expect(page.locator(".options")).to_contain_text(f"Order: {first} < {third} < {second}")

    page.go_back()
    expect(field(page, "Name of the job")).to_have_value("First try")
    page.go_forward()
    questions.text = "Renamed"
    button(page, "Rename").click()
    expect(page.get_by_role("heading", name="Renamed")).to_be_visible()

    page.evaluate("sessionStorage.clear()")
    page.reload()
    button(page, "Run again with changes").click()
    page.get_by_role("radio", name="Miss at most").check()
    field(page, "Events to catch (%)").fill("92,5")
    train(page)
    again = job_shown(page, service)["options"]
    assert again == {**options, "objective": "specificity", "min_recall": 0.925}
    assert job_shown(page, service)["split"] == job["split"]
    assert job_shown(page, service)["name"] == "Renamed"
    expect(page.locator(".axes")).to_contain_text("Specificity")

    link(page, "Jobs").click()
    rows = region(page, "Jobs").locator("tbody tr")
    expect(rows.nth(0)).to_contain_text("Specificity, test rows")
    loss = job["recommended"]["metrics"]["test"]["log_loss"]
    expect(rows.nth(1)).to_contain_text(f"{loss:.3f} Log loss, test rows")


def test_a_change_of_method_keeps_the_objective_and_the_costs(page, refusals):
    refusals.add(422)
    open_example(page)
    unfold(page, "Advanced options")
    field(page, "Objective").select_option("accuracy")
    field(page, "Method").select_option("uct")
    expect(field(page, "Objective")).to_have_value("accuracy")

    field(page, "Objective").select_option("")
    add_error_cost(page, "5")
    expect(page.get_by_text("The UCT method does not take “Error costs”")).to_be_visible()
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("“Error costs”: Method uct does not use it")
    field(page, "Method").select_option("frontier")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(field(page, "it costs")).to_have_value("5")

    field(page, "and the tree says").select_option("no")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("“Error costs”, number 1: ")
    field(page, "Column to predict").select_option("housing")
    expect(field(page, "it costs")).to_have_count(0)


def test_a_lost_reply_makes_no_second_job(page, service, refusals):
    refusals.add(502)

    def lose(route):
        route.fetch()
        route.fulfill(status=502, body="")

    open_example(page)
    dataset_id = last_segment(page)
    unfold(page, "Advanced options")
    field(page, "Method").select_option("c45")
    field(page, "Test on the latest by").select_option("age")
    page.route("**/api/v1/jobs", lose, times=1)
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.reload()
    train(page)
    [job] = service.client.get("/jobs", params={"dataset_id": dataset_id}).json()["items"]
    assert job["options"]["order_column"] == "age"


def test_the_form_warns_of_just_what_each_method_refuses(page):
    open_example(page)
    unfold(page, "Advanced options")
    unfold(page, "The same with curl")
    field(page, "Event").select_option("no")
    methods = JobOptions.model_json_schema()["properties"]["method"]["enum"]
    verdicts = set()
    for aim, iterations, method in itertools.product(("Label", "Rank", "Miss"), ("", "9"), methods):
        page.get_by_role("radio", name=aim).check()
        field(page, "Iterations").fill(iterations)
        field(page, "Method").select_option(method)
        expect(page.locator(".curl pre")).to_contain_text(f'"method":"{method}"')
        try:
            is_taken = bool(JobOptions(**options_in_curl(page)))
        except ValueError:
            is_taken = False
        expect(page.get_by_text("does not take")).to_have_count(0 if is_taken else 1)
        verdicts.add(is_taken)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("label", "typed", "outcome"),
    [
        ("Time limit in seconds", "29,7", {"time_limit_s": 29.7}),
        ("Time limit in seconds", "1,234.5", {"time_limit_s": 1234.5}),
        ("Iterations", "20,000", {"iterations": 20_000}),
        ("Rows kept for testing (%)", "29.7%", {"test_fraction": 0.297}),
        ("Time limit in seconds", "1,500", "Write 1500 or 1.500."),
        ("Iterations", "2,5", "Give a whole number."),
        ("Seed", "1e", "This is not a number."),
    ],
)
def test_a_number_is_read_as_typed_or_refused(page, loans_job, label, typed, outcome):
    page.goto(f"/#/datasets/{loans_job['dataset_id']}?open=advanced&open=curl")
    field(page, label).fill(typed)
    if isinstance(outcome, str):
        button(page, "Train").click()
        expect(page.get_by_role("alert")).to_have_text(f"“{label}”: {outcome}")
    else:
        expect(page.get_by_text("Read as")).to_be_visible()
        assert options_in_curl(page) == {"target": "repaid", **outcome}


def test_a_refused_job_says_why_and_its_table_can_be_deleted(page, service, refusals):
    refusals.add(422)
    choose_file(page, "size,outcome\n" + "".join(f"{i % 7},same\n" for i in range(30)))
    field(page, "Column to predict").select_option("outcome")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("outcome")
    expect(field(page, "Column to predict")).to_have_value("outcome")
    dataset_id = last_segment(page)
    button(page, "Delete dataset").click()
    expect(button(page, "Choose a file")).to_be_visible()
    assert service.client.get(f"/datasets/{dataset_id}").status_code == 404


def test_a_recall_floor_or_a_direction_asks_for_the_event(page):
    def assert_asks():
        expect(field(page, "Event")).to_contain_text("Choose a class")
        button(page, "Train").click()
        expect(field(page, "Event")).to_be_focused()

    open_example(page)
    page.get_by_role("radio", name="Miss at most").check()
    assert_asks()
    page.get_by_role("radio", name="Rank by risk").check()
    expect(field(page, "Event")).to_contain_text("The class with fewer rows")
    unfold(page, "What you know about the columns")
    field(page, "Direction of income").select_option("decreasing")
    assert_asks()


def test_a_job_is_trained_again_on_a_table_whose_other_class_is_rarer(page, service):
    features = {"income": {"monotone": "decreasing"}, "amount": {"unit": "$"}}
    options = {"max_leaves": 4, "iterations": 20, "teacher": "off", "max_depth": 2}
    first = trained_job(
        service,
        LOANS.read_bytes(),
        target="repaid",
        positive_class="no",
        features=json.dumps(features),
        missing_values=json.dumps({"late_payments": ["4"]}),
        **options,
    )
    choose_file(page, LOANS.with_name("later_loans.csv").read_text().replace("amount", "sum"))
    field(page, "Start from").select_option(first["id"])
    expect(page.locator(".facts")).to_contain_text("4 in late_payments is missing")
    expect(field(page, "Event")).to_have_value("no")
    expect(page.get_by_text("This table lacks or leaves out amount")).to_be_visible()
    unfold(page, "Advanced options")
    field(page, "Most questions").fill("")
    train(page)
    second = job_shown(page, service)
    dataset = service.client.get(f"/datasets/{second['dataset_id']}").json()
    assert dataset["n_rows"] == 500
    assert dataset["overrides"] == {"missing_values": {"late_payments": ["4"]}}
    assert (second["positive_class"], second["options"]["max_depth"]) == ("no", 16)
    assert second["options"]["features"]["income"]["monotone"] == "decreasing"
    expect(page.locator(".facts").first).to_contain_text("the event is “no”")


def test_the_form_asks_which_identifier_groups_the_rows_and_takes_counts(page, service, refusals):
    refusals.add(422)
    rows = (
        f"P{n // 2:04},H{n // 4:04},{n % 9},{1 + n % 2},{'ab'[n % 9 > 5]}\n" for n in range(400)
    )
    choose_file(page, "patient_id,household_id,dose,cases,outcome\n" + "".join(rows))
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile("(?=.*household_id).*“Group column”")
    )
    field(page, "Group column").select_option(label="None: split by row")
    field(page, "Cases in each row").select_option("cases")
    field(page, "Method").select_option("c45")
    train(page)
    unfold(page, "Options")
    expect(page.locator(".options")).to_contain_text("Group columnNone: split by row")
    split = job_shown(page, service)["split"]
    assert split["n_train"] + split["n_test"] == 600


def test_a_search_that_filled_its_memory_says_so(page, loans_job):
    """That takes minutes, so the job's reply is made up."""
    stopped = {**loans_job, "stop_reason": "memory"}
    page.route(f"**/jobs/{loans_job['id']}", lambda route: route.fulfill(json=stopped))
    page.goto(f"/#/jobs/{loans_job['id']}")
    expect(page.get_by_text("with its memory full")).to_be_visible()


def start_long_job(page):
    open_example(page)
    keep_it_quick(page)
    field(page, "Most leaves").fill("64")
    field(page, "Iterations").fill("2000000")
    button(page, "Train").click()
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    return last_segment(page)


def test_a_running_job_shows_progress_and_can_be_cancelled(page):
    job_id = start_long_job(page)
    expect(page.locator(".point").first).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("The job was cancelled")).to_be_visible()
    expect(tree_heading(page)).to_be_visible()

    link(page, "Jobs").click()
    listed = page.locator(f"a[href='#/jobs/{job_id}']")
    listed.click()
    expect(tree_heading(page)).to_be_visible()
    settle(page)
    button(page, "Delete job").click()
    expect(region(page, "Jobs").or_(page.get_by_text("No jobs yet"))).to_be_visible()
    expect(listed).to_have_count(0)


def test_the_list_follows_a_job_to_its_end(page, service):
    job_id = start_long_job(page)
    link(page, "Jobs").click()
    status = page.locator(f"tr:has(a[href='#/jobs/{job_id}']) .badge")
    expect(status).to_have_text("running")
    service.client.post(f"/jobs/{job_id}/cancel")
    expect(status).to_have_text("cancelled")


@pytest.mark.parametrize(
    ("state", "heading"),
    [
        ({"status": "running", "cancel_requested": True}, "Cancelling…"),
        ({"status": "queued"}, "Compiling the learner"),
    ],
)
def test_a_job_says_what_it_waits_for(page, loans_job, state, heading):
    """These states pass too quickly to catch, so the job's reply is made up."""
    progress = {"phase": "compiling", "fraction": 0.4, "iterations": 0}
    waiting = {**loans_job, **state, "progress": progress}
    page.route(f"**/jobs/{loans_job['id']}", lambda route: route.fulfill(json=waiting))
    page.goto(f"/#/jobs/{loans_job['id']}")
    expect(page.locator(".phase")).to_have_text(heading)
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.4")
    expect(button(page, "Cancel")).to_be_enabled(enabled=not waiting["cancel_requested"])
