"""From a file to a job."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from mctree.options import JobOptions
from tests.page.steps import LOANS, button, choose_file, last_segment, open_tab, train, unfold

pytestmark = pytest.mark.slow


def open_example(page):
    page.goto("/")
    button(page, "Try the example").click()
    expect(page.get_by_role("heading", name="loans.csv")).to_be_visible()


def test_an_uploaded_file_leads_to_an_explained_prediction(page):
    choose_file(page, LOANS.read_text(), "loans.csv")
    expect(page.get_by_label("Read credit_score as")).to_have_value("numeric")
    expect(page.get_by_label("Read employment as")).to_have_value("categorical")
    page.get_by_label("Column to predict").select_option("repaid")
    train(page)
    expect(page.get_by_role("heading", name="Tree with")).to_contain_text("Recommended")

    open_tab(page, "Predict")
    page.get_by_role("spinbutton", name="credit_score").fill("540")
    page.get_by_role("spinbutton", name="income").fill("30000")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_have_text("repaid: no")
    expect(page.locator(".explanation > p").first).to_contain_text("credit_score is 540")
    expect(page.locator(".leaf.lit .class-name")).to_have_text("no")
    expect(page.locator(".lit .condition").first).to_contain_text("All cases")

    button(page, "Try it").first.click()
    expect(page.locator(".answer")).to_have_text("repaid: yes")
    expect(page.locator(".leaf.lit .class-name")).to_have_text("yes")


def test_a_dropped_file_is_read(page):
    page.goto("/")
    transfer = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        "size,kind\n1,a\n2,b\n",
    )
    page.dispatch_event(".drop-zone", "drop", {"dataTransfer": transfer})
    expect(page.get_by_role("heading", name="dropped.csv")).to_be_visible()


def test_corrections_add_up_and_survive_a_reload(page, service):
    rows = "".join(f"{i % 3},{-999 if i < 4 else i % 9},{'ab'[i % 2]}\n" for i in range(30))
    table = f"ward,dose,outcome\n{rows}"
    choose_file(page, table)
    page.get_by_label("Read ward as").select_option("categorical")
    with page.expect_navigation():
        button(page, "Read the file again").click()

    page.reload()
    unfold(page, "Correct how the file is read")
    page.get_by_label("Values that mean a gap").fill("-999; unknown")
    file = {"name": "table.csv", "mimeType": "text/csv", "buffer": table.encode()}
    page.get_by_label("The file").set_input_files(file)
    with page.expect_navigation():
        button(page, "Read the file again").click()

    ward, dose, _ = service.client.get(f"/datasets/{last_segment(page)}").json()["columns"]
    assert (ward["kind"], dose["n_missing"]) == ("categorical", 4)


def test_an_ambiguous_file_is_asked_about(page, refusals):
    refusals.add(422)
    rows = "".join(f"0{1 + i % 9}/0{1 + i % 7}/2024,{'ab'[i % 2]}\n" for i in range(30))
    choose_file(page, f"seen,outcome\n{rows}")
    expect(page.get_by_role("alert")).to_contain_text("seen")
    page.get_by_label("Order in dates").select_option("dmy")
    button(page, "Read the file again").click()
    expect(page.get_by_label("Read seen as")).to_have_value("date")


def test_advanced_options_reach_the_job(page, service):
    open_example(page)
    unfold(page, "Advanced options")
    page.get_by_label("Group column").select_option("amount")
    page.get_by_label("Most leaves").fill("8")
    page.get_by_label("Use housing").uncheck()
    page.get_by_label("Never suggest changing age").check()
    page.get_by_label("Cost of credit_score").fill("2.5")
    page.get_by_label("Label of credit_score").fill("Bureau score")
    page.get_by_label("Most feature cost").fill("3")
    button(page, "Add an error cost").click()
    page.get_by_label("When the truth is").fill("no")
    page.get_by_label("and the tree says").fill("yes")
    page.get_by_label("it costs").fill("5")
    train(page)

    options = service.client.get(f"/jobs/{last_segment(page)}").json()["options"]
    assert options["error_costs"] == [{"actual": "no", "predicted": "yes", "cost": 5}]
    assert (options["group_column"], options["ignore"]) == ("amount", ["housing"])
    assert (options["max_leaves"], options["max_feature_cost"]) == (8, 3)
    assert options["features"]["age"]["fixed"]
    expect(page.locator(".axes")).to_contain_text("Error cost")
    expect(page.locator(".condition", has_text="Bureau score").first).to_be_visible()
    page.get_by_label("Most feature cost").fill("1")
    expect(page.locator(".condition", has_text="Bureau score")).to_have_count(0)


def test_the_form_offers_only_what_each_method_takes(page):
    open_example(page)
    unfold(page, "Advanced options")
    page.get_by_label("Iterations").fill("10")
    method, objective = page.get_by_label("Method"), page.get_by_label("Objective")
    offered = set()
    for method_index in range(method.locator("option").count()):
        method.select_option(index=method_index)
        for objective_index in range(objective.locator("option").count()):
            objective.select_option(index=objective_index)
            body = re.search(r"-d '(.*)'", page.locator(".curl pre").text_content())[1]
            options = JobOptions.model_validate_json(re.sub(r'"dataset_id":"\w+",', "", body))
            offered.add((options.method, options.resolved().objective))

    def is_taken(name, aim):
        try:
            return bool(JobOptions(target="repaid", method=name, objective=aim))
        except ValueError:
            return False

    schema = JobOptions.model_json_schema()["properties"]
    pairs = itertools.product(schema["method"]["enum"], schema["objective"]["anyOf"][0]["enum"])
    assert offered == {pair for pair in pairs if is_taken(*pair)}


def test_a_refused_job_says_why_and_keeps_the_form(page, refusals):
    refusals.add(422)
    choose_file(page, "size,outcome\n" + "".join(f"{i % 7},same\n" for i in range(30)))
    page.get_by_label("Column to predict").select_option("outcome")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("outcome")
    expect(page.get_by_label("Column to predict")).to_have_value("outcome")


def test_a_running_job_shows_progress_and_can_be_cancelled(page):
    open_example(page)
    unfold(page, "Advanced options")
    page.get_by_label("Iterations").fill("2000000")
    button(page, "Train").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".point").first).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("The job was cancelled")).to_be_visible()
    expect(page.get_by_role("heading", name="Tree with")).to_be_visible()

    address = page.url.split("/", 3)[3]
    page.get_by_role("link", name="Jobs").click()
    listed = page.locator(f"a[href='{address}']")
    listed.click()
    button(page, "Delete job").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    expect(listed).to_have_count(0)
