"""What matters is in sight and legible, on a wide screen and on a phone."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    button,
    choose_file,
    field,
    forgo_cross_validation,
    open_job,
    region,
    settle,
    trained_job,
)

pytestmark = pytest.mark.slow

PRESSURE = "systolic_blood_pressure_at_first_admission_measured_seated"
ROUTE = "RouteOfAdmissionAsRecordedByTheAdmittingClerkOnTheDay"
TARGET = "outcome_of_the_thirty_day_follow_up_as_adjudicated_by_the_committee"
FAINT_TEXTS = Path(__file__).with_name("faint_texts.js").read_text()


@pytest.fixture(scope="module")
def wordy_job(service):
    routes = ["Transferred_from_another_hospital_intensive_care_unit_by_ambulance", "Other"]
    rows = "".join(
        f"{i % 50},{routes[i % 2]},{i % 3},{'ab'[i % 50 > 20 and i % 2 == 0 and i % 3 > 0]}\n"
        for i in range(300)
    )
    table = f"{PRESSURE},{ROUTE},ward,{TARGET}\n{rows}".encode()
    job = trained_job(service, table, target=TARGET, method="greedy", max_leaves=4)
    forgo_cross_validation(service, job)
    name = "cardiology_readmissions_extract_final_reviewed_by_data_management.csv"
    service.client.patch(f"/datasets/{job['dataset_id']}", json={"name": name}).raise_for_status()
    return job


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 390, "height": 640})
    return page


def hidden_width(table):
    expect(table).to_be_visible()
    return table.evaluate("view => view.scrollWidth - view.clientWidth")


@pytest.mark.parametrize(
    ("address", "table"),
    [
        ("jobs", "Jobs"),
        ("datasets/{dataset_id}?open=features", "Features"),
        (f"jobs/{{id}}?tab=check&by={ROUTE}", f"Breakdown by {ROUTE}"),
    ],
)
def test_long_names_push_no_column_out_of_sight(page, wordy_job, address, table):
    page.goto(f"/#/{address.format(**wordy_job)}")
    assert hidden_width(region(page, table)) == 0


@pytest.mark.parametrize(
    ("address", "table"), [("/compare", "Paired figures"), ("?tab=quality", "Confusion matrix")]
)
def test_a_phone_shows_all_columns_of_the_figures(phone, loans_job, address, table):
    phone.goto(f"/#/jobs/{loans_job['id']}{address}")
    assert hidden_width(region(phone, table)) == 0


def test_a_long_title_gets_the_width_of_a_phone(phone, wordy_job):
    phone.goto(f"/#/datasets/{wordy_job['dataset_id']}")
    assert phone.locator("h1").bounding_box()["width"] > 350


def test_fields_line_up_under_labels_of_any_length(page, wordy_job):
    open_job(page, wordy_job, "tab=predict")
    assert len({field(page, name).bounding_box()["y"] for name in (PRESSURE, ROUTE, "ward")}) == 1


def test_an_outline_indents_a_leaf_beyond_its_parent(phone, loans_job):
    open_job(phone, loans_job)
    leaf = phone.locator(".line.leaf").first
    parent = leaf.locator("xpath=ancestor::li[2]").locator(".line").first
    assert leaf.bounding_box()["x"] > parent.bounding_box()["x"] + 8


def test_a_long_rule_leaves_its_leaf_in_sight(phone, wordy_job):
    open_job(phone, wordy_job)
    leaf = phone.locator(".leaf", has_text="ward").first
    leaf.click()
    rule, box = phone.locator(".picked-rule").bounding_box(), leaf.bounding_box()
    assert box["y"] >= 0
    assert box["y"] + box["height"] <= rule["y"]


def test_a_phone_shows_why_a_file_was_refused(phone, refusals):
    refusals.add(422)
    choose_file(phone, "a,a\n1,2\n")
    expect(phone.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_a_phone_shows_the_answer(phone, loans_job):
    open_job(phone, loans_job, "tab=predict")
    button(phone, "Predict").evaluate("button => button.scrollIntoView(false)")
    button(phone, "Predict").click()
    expect(phone.locator(".answer")).to_be_in_viewport(ratio=1)


def test_a_phone_shows_the_form_of_the_picked_node(phone, loans_job):
    phone.goto(f"/#/jobs/{loans_job['id']}/edit?parent={loans_job['recommended_tree_id']}")
    phone.locator(".line").nth(1).evaluate("line => line.scrollIntoView(false)")
    phone.locator(".line").nth(1).click()
    expect(field(phone, "Column")).to_be_in_viewport()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_from_its_ground(page, wordy_job, scheme):
    page.emulate_media(color_scheme=scheme)
    for query in ("open=all&node=1", "tab=quality"):
        open_job(page, wordy_job, query)
        settle(page)
        assert page.evaluate(FAINT_TEXTS) == []
