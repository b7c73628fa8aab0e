"""A reload restores what was on screen, in every view."""

import pytest

from tests.page.steps import button, field, link, open_tab, settle, unfold

pytestmark = pytest.mark.slow


def on_screen(page):
    """Every role, name, value and state, once nothing is left to load."""
    settle(page)
    page.mouse.move(0, 0)
    return page.locator("main").aria_snapshot()


def use_the_form(page):
    page.get_by_role("radio", name="Miss at most").check()
    unfold(page, "Advanced options")
    field(page, "Seed").fill("7,5")
    unfold(page, "What you know")
    field(page, "Unit of income").fill("€")


def use_the_corrections(page):
    field(page, "Read age as").select_option("categorical")


def use_the_chart(page):
    field(page, "Figure to chart").select_option("brier")
    field(page, "Catch at least (%)").fill("1,5")
    field(page, "Fewest leaves").fill("two")
    for title in ("Options", "Stability", "Runners-up"):
        unfold(page, title)
    page.get_by_label("Also list trees").check()
    button(page, "Show more").click()
    open_tab(page, "Outline")
    page.locator(".line").nth(1).click()
    page.locator(".fold").last.click()


def use_the_tabs(page):
    open_tab(page, "Quality")
    open_tab(page, "training rows")
    open_tab(page, "Publish")
    field(page, "Note").fill("Half written")


def use_the_comparison(page):
    link(page, "Compare").click()
    field(page, "Tree A").select_option(label="Best with 3 leaves")
    page.locator(".fold").last.click()


def use_the_editor(page):
    link(page, "Edit").click()
    field(page, "Event").select_option("no")
    field(page, "Cut-off (%)").fill("12")
    button(page, "Set the cut-off").click()
    page.locator(".leaf").last.click()
    field(page, "Note").fill("Half written")


def use_the_model(page):
    open_tab(page, "Check")
    field(page, "Break down by").select_option("age")
    page.get_by_label("Since").fill("2020-01-31")


@pytest.mark.parametrize(
    ("address", "use"),
    [
        ("datasets/{dataset_id}", use_the_form),
        ("datasets/{dataset_id}", use_the_corrections),
        ("jobs/{id}", use_the_chart),
        ("jobs/{id}", use_the_tabs),
        ("jobs/{id}", use_the_comparison),
        ("jobs/{id}", use_the_editor),
        ("models/restored", use_the_model),
    ],
)
def test_a_reload_restores_the_view(page, service, risk_job, address, use):
    service.client.put("/models/restored", json={"tree_id": risk_job["recommended_tree_id"]})
    page.goto(f"/#/{address.format(**risk_job)}")
    untouched = on_screen(page)
    use(page)
    used = on_screen(page)
    assert used != untouched
    page.reload()
    assert on_screen(page) == used
