"""Every view holds up for jobs that lack what the usual one has."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    assert_worded,
    button,
    field,
    forgo_cross_validation,
    link,
    open_job,
    open_tab,
)
from tests.support.jobs import patients, train, upload

pytestmark = pytest.mark.slow

QUICK = {"iterations": 50, "teacher": "off", "max_leaves": 6}
WEIGHTED_FLOOR = {"min_recall": 0.9, "positive_class": True, "weight_column": "age"}
WARDS = ["north", "east", "south", "west"]


def visits():
    """Patients with a date, and an outcome that is true or false."""
    return [
        {**row, "seen": f"2024-{1 + i % 12:02}-15", "outcome": row["outcome"] == "critical"}
        for i, row in enumerate(patients(200))
    ]


@pytest.mark.parametrize(
    ("records", "options"),
    [
        pytest.param(patients(200), {"method": "uct", "iterations": 300}, id="validation rows"),
        pytest.param(visits(), {**QUICK, "max_leaves": 1, "test_fraction": 0}, id="one leaf"),
        pytest.param(visits(), {**QUICK, **WEIGHTED_FLOOR}, id="weights"),
    ],
)
def test_every_view_is_worded(page, service, records, options):
    job = train(service, upload(service, records), **options)
    forgo_cross_validation(service, job)
    open_job(page, job, "open=options&open=all&node=0&by=ward")
    for tab in page.get_by_role("radiogroup", name="Tab").locator("span").all_text_contents():
        open_tab(page, tab)
        assert_worded(page)
    for action, title in (("Compare", "Compare two trees"), ("Edit", "Edit a tree")):
        link(page, action).click()
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        assert_worded(page)
        page.go_back()


def test_a_rule_is_written_on_a_scale_and_a_date(page, service, refusals):
    refusals.add(422)
    job = train(service, upload(service, visits()), **QUICK, features={"ward": {"levels": WARDS}})
    forgo_cross_validation(service, job)
    page.goto(f"/#/jobs/{job['id']}/edit")
    field(page, "Column").select_option("ward")
    field(page, "At most").select_option("east")
    button(page, "Split").click()
    page.locator(".leaf", has_text="south").click()
    field(page, "Column").select_option("seen")
    field(page, "Threshold").fill("2024-13-01")
    button(page, "Split").click()
    expect(page.get_by_role("alert")).to_have_text(re.compile("^The threshold of 'seen' must be"))
    expect(page.locator(".leaf")).to_have_count(2)
    field(page, "Threshold").fill("2024-07-01")
    button(page, "Split").click()
    page.locator(".leaf", has_text="before").click()
    field(page, "Answer").select_option("true")
    expect(page.locator(".leaf.lit .swatched")).to_have_text("true")
    button(page, "Save").click()
    page.wait_for_url("**tree=*")

    [saved] = service.client.get(f"/jobs/{job['id']}/trees?origin=user").json()["items"]
    root = service.client.get(f"/trees/{saved['id']}").json()["tree"]["root"]
    assert root["test"]["values"] == ["north", "east"]
    assert root["no"]["test"]["threshold"] == "2024-07-01"
    assert root["no"]["yes"]["label"] is True
