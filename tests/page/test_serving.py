"""From a tree to answers: predictions, models and exports."""

import csv
import re

import pytest
from playwright.sync_api import expect

from mctree.model.export import FORMATS
from tests.page.steps import (
    LOANS,
    button,
    field,
    link,
    open_job,
    open_tab,
    region,
    settle,
    trained_job,
    tree_heading,
    unfold,
)
from tests.support.jobs import train

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bmi_job(service):
    rows = "".join(
        f"{20 + i / 10},{'ab'[i % 2]},{'high' if i >= 100 or i % 2 else 'low'}\n"
        for i in range(200)
    )
    return trained_job(service, f"bmi,site,risk\n{rows}".encode(), target="risk", method="c45")


def publish(service, name, tree, **more):
    service.client.put(f"/models/{name}", json={"tree_id": tree["id"], **more}).raise_for_status()


def facts(page):
    return page.locator(".facts").first


def test_a_case_is_sent_as_typed_and_shown_as_read(page, bmi_job, refusals):
    refusals.add(422)
    open_job(page, bmi_job, "tab=predict")
    field(page, "site").fill("a")
    for typed, read in (("29,7", "29.7"), ("29.7%", "0.297")):
        field(page, "bmi").fill(typed)
        button(page, "Predict").click()
        expect(page.get_by_text(f"Read as {read}", exact=True)).to_be_visible()
        expect(page.locator(".answer")).to_have_text("risk: low")
    page.reload()
    expect(page.locator(".answer")).to_have_text("risk: low")
    assert "29" not in page.url.split("?")[1]

    field(page, "bmi").fill("heavy")
    button(page, "Predict").click()
    expect(page.get_by_role("alert")).to_contain_text("heavy")
    field(page, "bmi").fill("25")
    expect(page.get_by_role("alert")).to_have_count(0)
    field(page, "site").fill("elsewhere")
    button(page, "Predict").click()
    expect(page.locator(".explanation .warning")).to_contain_text("elsewhere")


def test_a_change_that_is_tried_is_not_read_again_as_text(page, service):
    rows = "".join(f"1,{200 + i}5;{'ab'[i >= 34]}\n" for i in range(60))
    job = trained_job(service, f"dose;outcome\n{rows}".encode(), target="outcome", method="c45")
    open_job(page, job, "tab=predict")
    field(page, "dose").fill("1,25")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_have_text("outcome: b")
    with page.expect_request("**/predict") as tried:
        button(page, "Try it").click()
    assert 1.2 < tried.value.post_data_json["records"][0]["dose"] < 1.25
    expect(page.locator(".answer")).to_have_text("outcome: a")


def test_a_category_that_is_new_to_its_path_and_the_scale_of_percentages_are_told(page, service):
    rows = [f"{n % 20 + 10}%,{'ac'[n % 3 > 0]},no" for n in range(90)]
    rows += [f"{n % 20 + 60}%,{'ab'[n % 2]},{('no', 'yes')[n % 2]}" for n in range(60)]
    table = "\n".join(["load,grade,late", *rows]).encode()
    job = trained_job(service, table, target="late", method="greedy", test_fraction=0)
    by_grade = {"test": {"feature": "grade", "op": "in", "values": ["b"]}, "yes": {}, "no": {}}
    root = {"test": {"feature": "load", "op": "<", "threshold": 0.5}, "yes": {}, "no": by_grade}
    tree = service.client.post(f"/jobs/{job['id']}/trees", json={"tree": root}).json()
    open_job(page, job, f"tab=predict&tree={tree['id']}")
    expect(page.get_by_text("(1 is 100%)")).to_be_visible()
    field(page, "load").fill("70%")
    field(page, "grade").fill("c")
    button(page, "Predict").click()
    body = {"records": [{"load": 0.7, "grade": "c"}]}
    answer = service.client.post(f"/trees/{tree['id']}/predict", json=body).json()
    [warning] = answer["predictions"][0]["warnings"]
    assert warning["code"] == "new_to_path"
    expect(page.locator(".explanation .warning")).to_have_text(warning["message"])


def test_a_file_that_lacks_a_column_is_refused_until_that_is_allowed(page, bmi_job, refusals):
    refusals.add(422)
    open_job(page, bmi_job, "tab=predict&open=file")
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": b"site\na\nb\n"}
    page.get_by_label("Cases").set_input_files(file)
    button(page, "Download predictions").click()
    expect(page.get_by_role("alert")).to_contain_text("“Take absent columns as missing”")
    page.get_by_label("Take absent columns as missing").check()
    with page.expect_download():
        button(page, "Download predictions").click()
    expect(page.locator("details .warning")).to_contain_text("bmi")


def test_a_file_to_predict_takes_the_setting_that_its_error_names(page, bmi_job, refusals):
    refusals.add(422)
    open_job(page, bmi_job, "tab=predict&open=file")
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": b"bmi,site,site\n25,a,b\n"}
    page.get_by_label("Cases").set_input_files(file)
    button(page, "Download predictions").click()
    expect(page.get_by_role("alert")).to_contain_text("“Repeated column names”")
    field(page, "Repeated column names").select_option("number")
    button(page, "Download predictions").click()
    expect(page.get_by_text("Downloaded the answers for 1 row")).to_be_visible()


def test_dates_and_numeric_classes_keep_their_meaning(page, service):
    days = [f"2024-{1 + i % 12:02}-{1 + i % 27:02}" for i in range(120)]
    records = [{"seen": day, "grade": 2.0 if day < "2024-07" else 0.5} for day in days]
    table = "seen,grade\n" + "".join(f"{r['seen']},{r['grade']}\n" for r in records)
    open_job(
        page, trained_job(service, table.encode(), target="grade", method="c45"), "tab=predict"
    )
    page.get_by_label("seen", exact=True).fill("2024-02-10")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_contain_text("grade: 2")
    expect(page.locator(".leaf.lit")).to_contain_text(re.compile("seen (is )?before 2024-0"))
    button(page, "Try it").click()
    expect(page.locator(".answer")).to_have_text("grade: 0.5")


def test_long_codes_keep_every_digit(page, service):
    codes = {"a": 2**60 + 1, "b": 2**60 + 2}
    records = [{"code": code, "outcome": label} for label, code in codes.items()] * 20
    upload = {"records": records, "kinds": {"code": "categorical"}}
    job = train(service, service.client.post("/datasets", json=upload).json()["id"], method="c45")
    open_job(page, job, "tab=predict")
    for label, code in codes.items():
        expect(page.locator(f"datalist [value='{code}']")).to_be_attached()
        field(page, "code").fill(str(code))
        button(page, "Predict").click()
        expect(page.locator(".answer")).to_have_text(f"outcome: {label}")


def test_a_model_is_published_and_rolled_back(page, service, frontier):
    first, second = frontier()[1:3]
    for version, tree in enumerate((first, second), start=1):
        page.goto(f"/#/trees/{tree['id']}")
        open_tab(page, "Publish")
        field(page, "Model name").fill("page-loans")
        button(page, "Publish").click()
        expect(facts(page)).to_contain_text(f"serving version {version}")

    link(page, "Models").click()
    link(page, "page-loans").click()
    button(page, "Roll back to this").click()
    expect(facts(page)).to_contain_text("serving version 3")
    expect(page.get_by_role("heading", name="Version 3: 2 leaves")).to_be_visible()
    assert service.client.get("/models/page-loans").json()["tree_id"] == first["id"]

    open_tab(page, "Predict")
    field(page, first["features"][0]).fill("1")
    button(page, "Predict").click()
    button(page, "Try it").click()
    expect(page.locator(".answer")).to_have_text("repaid: yes")
    unfold(page, "Predict a whole file")
    page.get_by_label("Cases").set_input_files(LOANS)
    with page.expect_download() as download:
        button(page, "Download predictions").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.DictReader(file))) == 1000

    expect(page.get_by_text("1,000 records served")).to_be_visible()  # and no case that was tried
    expect(region(page, "Shares of the leaves").locator("tbody tr")).to_have_count(2)


def test_a_versions_screen_answers_as_that_version(page, service, frontier):
    always_yes, by_score = frontier()[:2]
    publish(service, "moving", by_score)
    page.goto("/#/models/moving?tab=predict")
    field(page, by_score["features"][0]).fill("1")
    publish(service, "moving", always_yes)
    expect(page.get_by_text("get version 2")).to_be_visible()
    with page.expect_response("**/predict") as answer:
        button(page, "Predict").click()
    assert answer.value.json()["model"]["version"] == 1
    page.reload()
    expect(page.get_by_role("heading", name="Version 1: 2 leaves")).to_be_visible()


def test_a_tree_that_needs_other_columns_is_asked_about(page, service, frontier, questions):
    small, large = frontier()[1], frontier()[7]
    publish(service, "careful", small)
    questions.agree = False
    page.goto(f"/#/trees/{large['id']}")
    open_tab(page, "Publish")
    field(page, "Model name").fill("careful")
    with page.expect_event("dialog"):
        button(page, "Publish").click()
    [question] = questions.asked
    assert all(name in question for name in set(large["features"]) - set(small["features"]))
    expect(page.locator("form[aria-busy=true]")).to_have_count(0)
    assert service.client.get("/models/careful").json()["version"] == 1


def test_another_target_is_asked_about_even_on_a_stopped_name(
    page, service, frontier, questions, refusals
):
    refusals.add(409)
    publish(service, "reused", frontier()[1])
    service.client.delete("/models/reused").raise_for_status()
    renamed = LOANS.read_bytes().replace(b"repaid", b"defaulted")
    open_job(
        page,
        trained_job(service, renamed, target="defaulted", method="greedy", max_leaves=1),
        "tab=publish",
    )
    field(page, "Model name").fill("reused")
    expect(page.get_by_text("This model is stopped")).to_be_visible()
    questions.agree = False
    with page.expect_event("dialog"):
        button(page, "Publish").click()
    assert re.search("(?=.*'repaid').*'defaulted'", questions.asked[0])
    expect(page.locator("form[aria-busy=true]")).to_have_count(0)
    assert service.client.get("/models/reused").status_code == 404
    questions.agree = True
    button(page, "Publish").click()
    expect(facts(page)).to_contain_text("Predicting defaultedserving version 2")


def test_a_shifted_day_is_marked_and_a_busy_spell_passes(page, service, frontier, refusals):
    refusals.add(429)
    tree = frontier()[1]
    publish(service, "drifting", tree)
    page.goto("/#/models/drifting?open=days")
    expect(page.get_by_text("No record has been served")).to_be_visible()
    busy = {"status": 429, "json": {"detail": "Too much work is waiting."}}
    page.route("**/models/drifting?*", lambda route: route.fulfill(**busy), times=1)
    records = [{tree["features"][0]: 1}] * 100
    service.client.post("/models/drifting/predict", json={"records": records}).raise_for_status()
    expect(page.get_by_role("alert")).to_contain_text("Too much work is waiting.")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(region(page, "Days").locator(".badge")).to_have_text("shifted")


def test_a_new_note_on_the_served_tree_is_kept(page, service, frontier):
    tree = frontier()[1]
    publish(service, "noted", tree, note="First thoughts")
    page.goto(f"/#/trees/{tree['id']}")
    open_tab(page, "Publish")
    field(page, "Model name").fill("noted")
    field(page, "Note").fill("Signed off")
    button(page, "Publish").click()
    expect(region(page, "Versions")).to_contain_text("Signed offEarlier: First thoughts")


def test_a_stopped_model_is_listed_and_served_again(page, service, frontier):
    publish(service, "paused", frontier()[1])
    page.goto("/#/models/paused")
    button(page, "Stop serving").click()
    expect(facts(page)).to_contain_text("stopped")
    link(page, "Models").click()
    expect(page.get_by_role("row", name="paused")).to_contain_text("stopped")
    link(page, "paused").click()
    button(page, "Serve this again").click()
    expect(facts(page)).to_contain_text("serving version 2")


def test_a_version_is_shown_after_its_job_is_gone(page, service, refusals):
    refusals.add(404)
    job = trained_job(service, LOANS.read_bytes(), target="repaid", method="greedy", max_leaves=3)
    publish(service, "orphan", {"id": job["recommended_tree_id"]})
    service.client.delete(f"/jobs/{job['id']}").raise_for_status()
    page.goto("/#/models/orphan?tab=check")
    expect(field(page, "Rows").locator("option").first).to_have_text("Choose a dataset")
    expect(link(page, "Open in its job")).to_have_count(0)


def test_every_export_downloads_as_served(page, service, loans_job):
    route = f"/trees/{loans_job['recommended_tree_id']}/export"

    def assert_downloads(suffix, **query):
        settle(page)
        with page.expect_download() as download:
            button(page, f"Download tree{suffix}").click()
        assert download.value.path().read_bytes() == service.client.get(route, params=query).content

    open_job(page, loans_job, "tab=export")
    exports = service.client.get("/vocabulary").json()["exports"]
    assert [export["format"] for export in exports] == list(FORMATS)
    for export in exports:
        open_tab(page, export["title"])
        assert_downloads(export["suffix"], format=export["format"])

    open_tab(page, "SQL")
    options = {"output": "probability", "dialect": "mysql", "class": "yes"}
    for name, value in options.items():
        field(page, name.title()).select_option(value)
    page.reload()
    expect(tree_heading(page)).to_be_visible()
    assert_downloads(".sql", format="sql", **options)
