"""Execute works in /docs as each form comes, behind a proxy that adds a path prefix."""

import json

import pytest
from playwright.sync_api import expect

from tests.page.steps import button, link
from tests.support.jobs import as_csv, patients

pytestmark = pytest.mark.slow

PREFIX = "/tools/trees"


@pytest.fixture
def execute(page, service):
    def proxy(route):
        if not route.request.url.startswith(service.url + PREFIX):
            return route.fulfill(status=404)
        return route.continue_(url=route.request.url.replace(PREFIX, "", 1))

    page.route("**/*", proxy)
    page.goto(f"{PREFIX}/docs")

    def press(operation_id, *, file=None, body=None, **boxes):
        block = page.locator(f".opblock[id$='-{operation_id}']")
        if "is-open" not in block.get_attribute("class"):
            block.locator(".opblock-summary-control").click()
            block.get_by_role("button", name="Try it out").click()
        if file is not None:
            block.locator(".body-param-content-type select").select_option("multipart/form-data")
            chosen = {"name": "patients.csv", "mimeType": "text/csv", "buffer": file}
            block.locator("input[type=file]").set_input_files(chosen)
        if body is not None:
            block.locator("textarea").fill(json.dumps(body))
        for name, text in boxes.items():
            row = f"tr[data-param-name='{name}'], tr[data-property-name='{name}']"
            block.locator(row).first.locator("input[type=text]").fill(text)
        with page.expect_response("**/api/v1/**") as answer:
            block.get_by_role("button", name="Execute").click()
        assert answer.value.ok, answer.value.text()
        return answer.value

    return press


def test_execute_works_on_the_main_operations(execute, service):
    table = as_csv(patients(100))
    assert execute("upload_dataset").json()["n_rows"] == 10
    assert execute("upload_dataset", file=table).json()["overrides"] == {}
    assert service.finished(execute("submit_job").json()["id"])["status"] == "succeeded"
    job = service.finished(execute("submit_job", file=table, target="outcome").json()["id"])
    tree_id = job["recommended_tree_id"]
    assert execute("list_trees", job_id=job["id"]).json()["items"][0]["id"] == tree_id
    assert execute("export_tree", tree_id=tree_id).text()
    assert execute("evaluate_tree", tree_id=tree_id).json()["metrics"]["n"] == 20
    execute("publish_model", name="tried", body={"tree_id": tree_id})
    assert execute("predict_with_model", name="tried").json()["model"]["name"] == "tried"
    answered = execute("predict_with_model", body={"records": patients(2)}).json()
    assert len(answered["predictions"]) == 2
    assert len(execute("predict_with_model", file=as_csv(patients(3))).json()["predictions"]) == 3


def test_the_reference_follows_the_colour_scheme_and_leads_back(page):
    page.emulate_media(color_scheme="dark")
    page.goto("/docs")
    expect(page.locator("html")).to_have_class("dark-mode")
    link(page, "Back to mctree").click()
    expect(button(page, "Choose a file")).to_be_visible()
