"""Keys on the page, and what each is shown."""

import pytest
from playwright.sync_api import expect

from tests.page.steps import button, field, link, open_tab, region, settle, trained_job
from tests.support.outcomes import defaults
from tests.support.processes import Service

pytestmark = pytest.mark.slow


def add_key(page, name, role):
    field(page, "Name").fill(name)
    field(page, "Role").select_option(role)
    button(page, "Add key").click()
    expect(page.get_by_text(f"This is the key {name}.")).to_be_visible()
    return page.locator("pre").inner_text()


def test_a_team_is_set_up_and_a_reader_is_offered_no_change(page, refusals, tmp_path):
    refusals.add(401)
    with Service(tmp_path) as service:
        job = trained_job(service, defaults().csv, target="default", method="c45")
        page.goto(f"{service.url}/#/team")
        settle(page)
        expect(link(page, "Team")).to_have_count(0)
        service.client.headers["Authorization"] = f"Bearer {add_key(page, 'owner', 'full')}"
        expect(link(page, "Team")).to_be_visible()
        add_key(page, "website", "predict")
        reader = add_key(page, "auditor", "read")
        button(page, "Revoke website").click()
        expect(region(page, "Keys").locator(".name")).to_have_text(["auditor", "owner"])

        trees = job["baseline_tree_id"], job["recommended_tree_id"]
        for choice in *({"tree_id": tree_id} for tree_id in trees), {"version": 1}:
            service.client.put("/models/loans", json=choice).raise_for_status()
        page.goto(f"{service.url}/#/models/loans")
        expect(region(page, "Versions").get_by_role("row").nth(1)).to_contain_text(
            "as in version 1"
        )
        expect(button(page, "Roll back to this")).to_be_visible()

        button(page, "Forget key").click()
        page.get_by_label("API key").fill(reader)
        page.keyboard.press("Enter")
        expect(region(page, "Versions").locator("td[data-title=By]")).to_have_text(["owner"] * 3)
        for name in "Roll back to this", "Stop serving":
            expect(button(page, name)).to_have_count(0)
        open_tab(page, "Decisions")
        expect(page.get_by_role("heading", name="The log is off")).to_be_visible()
        expect(button(page, "Start logging")).to_have_count(0)
        link(page, "Team").click()
        expect(region(page, "Events")).to_contain_text("ownerRevoked a keywebsite")
        expect(button(page, "Add key")).to_have_count(0)
        page.close()  # it would go on asking a service that has stopped
