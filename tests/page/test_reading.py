"""From a file to a dataset that is read as its owner meant it."""

import pytest
from playwright.sync_api import expect

from mctree.tables import ReadOptions
from tests.page.steps import (
    button,
    choose_file,
    field,
    job_shown,
    last_segment,
    link,
    open_example,
    region,
    train,
    unfold,
)

pytestmark = pytest.mark.slow

WARDS = "ward,dose,outcome\n" + "".join(
    f"{i % 3},{-999 if i < 4 else i % 9},{'ab'[i % 3 == 1]}\n" for i in range(60)
)


def read_again(page):
    original = last_segment(page)
    with page.expect_navigation(url=lambda url: original not in url):
        button(page, "Read the file again").click()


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
    choose_file(page, WARDS, "wards.csv")
    field(page, "Name of the job").fill("kept")
    field(page, "Read ward as").select_option("categorical")
    read_again(page)
    expect(field(page, "Name of the job")).to_have_value("kept")

    unfold(page, "Correct how the file is read")
    field(page, "Values that mean missing").fill("-999; unknown")
    field(page, "Also missing in dose").fill("0")
    page.reload()
    file = {"name": "wards.csv", "mimeType": "text/csv", "buffer": WARDS.encode()}
    newest = service.client.get("/datasets").json()["items"][0]
    page.get_by_label("The file").set_input_files({**file, "buffer": f"{WARDS}1,1,a\n".encode()})
    button(page, "Read the file again").click()
    expect(page.get_by_role("alert")).to_contain_text("is not the file")
    assert service.client.get("/datasets").json()["items"][0] == newest
    page.get_by_label("The file").set_input_files(file)
    read_again(page)

    ward, dose, _ = service.client.get(f"/datasets/{last_segment(page)}").json()["columns"]
    assert (ward["kind"], ward["n_missing"], dose["n_missing"]) == ("categorical", 0, 4 + 6)
    expect(button(page, "Read the file again")).to_have_count(0)
    link(page, "Data").click()
    rows = region(page, "Datasets").locator("tbody tr")
    newest, original = rows.nth(0), rows.nth(2)
    expect(newest).to_contain_text("ward is a category; 0 in dose is missing")
    expect(original).to_contain_text("wards.csv")
    expect(original).not_to_contain_text("Corrected")


def test_a_gap_that_matches_no_cell_corrects_nothing(page):
    choose_file(page, WARDS)
    unfold(page, "Correct how the file is read")
    field(page, "Also missing in dose").fill("-99")
    button(page, "Read the file again").click()
    expect(page.locator(".notice.warning")).to_contain_text("No cell of column 'dose' is '-99'")
    expect(page.locator(".facts")).not_to_contain_text("Corrected")


def test_a_correction_is_read_before_training_and_is_then_used_up(page, service):
    choose_file(page, WARDS)
    field(page, "Read ward as").select_option("categorical")
    expect(button(page, "Train")).to_have_count(0)
    read_again(page)
    unfold(page, "Advanced options")
    field(page, "Method").select_option("c45")
    train(page)
    tree = service.client.get(f"/trees/{job_shown(page, service)['recommended_tree_id']}").json()
    assert [(c["name"], c["kind"]) for c in tree["columns"]] == [("ward", "categorical")]

    page.go_back()
    field(page, "Read dose as").select_option("categorical")
    page.go_forward()
    button(page, "Run again with changes").click()
    expect(field(page, "Read dose as")).to_have_value("numeric")
    page.go_back()
    page.go_back()
    page.go_back()
    expect(field(page, "Read ward as")).to_have_value("numeric")
    expect(button(page, "Train")).to_be_visible()


def test_a_kind_waits_for_the_file_and_can_be_taken_back(page):
    choose_file(page, WARDS)
    field(page, "Read ward as").select_option("categorical")
    page.reload()
    button(page, "Read the file again").click()
    expect(page.get_by_role("alert")).to_contain_text("need the file")
    field(page, "Read ward as").select_option("numeric")
    expect(button(page, "Read the file again")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_kind_that_was_read_in_can_be_detected_again(page):
    choose_file(page, WARDS)
    field(page, "Read ward as").select_option("categorical")
    read_again(page)
    field(page, "Read ward as").select_option(label="Detect")
    read_again(page)
    expect(field(page, "Read ward as")).to_have_value("numeric")


def test_an_ambiguous_file_is_asked_about_in_the_words_of_the_page(page, refusals):
    refusals.add(422)
    rows = "".join(f"0{1 + i % 9}/0{1 + i % 7}/2024,{'ab'[i % 2]}\n" for i in range(30))
    choose_file(page, f"date_order,outcome\n{rows}")
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("'date_order'")
    expect(alert).to_contain_text("Set “Order in dates” to “Day, month, year” or “Month,")
    field(page, "Order in dates").select_option("dmy")
    button(page, "Read the file again").click()
    expect(field(page, "Read date_order as")).to_have_value("date")


def test_the_form_has_a_field_for_every_override(page):
    open_example(page)
    unfold(page, "Correct how the file is read")
    labels = page.evaluate("import('./page/base/labels.js').then((module) => module.LABELS)")
    for name in ReadOptions.model_fields.keys() - {"kinds"}:
        expect(field(page, labels[name])).to_be_visible()


def test_a_slow_upload_leaves_the_user_where_they_went(page):
    held = []
    page.route("**/api/v1/datasets", lambda route: held.append(route))
    with page.expect_request("**/api/v1/datasets"):
        choose_file(page, WARDS, "slow.csv")
    link(page, "Jobs").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    with page.expect_event("requestfinished", lambda request: request.method == "POST"):
        held[0].continue_()
    link(page, "Models").click()
    expect(page.get_by_role("heading", name="Models")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()


def test_a_dataset_in_use_leads_to_its_jobs(page, loans_job, refusals):
    refusals.add(409)
    page.goto(f"/#/datasets/{loans_job['dataset_id']}")
    button(page, "Delete dataset").click()
    link(page, "“Predicting repaid”").wait_for()
    expect(page.get_by_role("alert")).not_to_contain_text("_")
    link(page, "“Predicting repaid”").click()
    expect(page.get_by_role("heading", name="Predicting repaid")).to_be_visible()
