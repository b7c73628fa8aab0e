"""A price and a tariff, from the file to an explained prediction and through every view."""

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    assert_worded,
    button,
    choose_file,
    field,
    job_shown,
    keep_it_quick,
    link,
    numbers_in,
    open_tab,
    region,
    train,
    unfold,
)
from tests.support.outcomes import claims, houses, relapses

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("example", "kind", "tab"), [(houses(), "number", "Fit"), (claims(), "count", "Tariff")]
)
def test_an_outcome_is_trained_shown_edited_and_asked(page, service, example, kind, tab):
    choose_file(page, example.csv.decode())
    expect(field(page, "Column to predict")).to_have_value(example.target)
    if exposure := example.options.get("exposure_column"):
        page.get_by_role("radio", name="Miss at most").check()  # which must not be sent
        field(page, "Kind of outcome").select_option(kind)
        field(page, "Exposure column").select_option(exposure)
    expect(field(page, "Kind of outcome")).to_have_value(kind)
    expect(field(page, "Event").or_(page.get_by_text("Your aim"))).to_have_count(0)
    unfold(page, "What you know")
    field(page, f"Unit of {example.target}").fill("kr")
    keep_it_quick(page)
    train(page)

    job = job_shown(page, service)
    assert (job["outcome"], job["options"]["exposure_column"]) == (kind, exposure)
    assert job["options"]["features"][example.target]["unit"] == "kr"
    route = f"/trees/{job['recommended_tree_id']}"
    tree = service.client.get(route).json()
    looks = [tree["looks"]["nodes"][str(rule["leaf_id"])] for rule in tree["rules"]]
    expect(page.locator(".leaf .swatched")).to_have_text([look["answer"] for look in looks])
    expect(page.locator(".leaf .bar .tick")).to_have_count(len(looks))
    expect(page.locator(".axes")).to_contain_text("on held-out rows")
    unfold(page, "Stability")
    for name in "Rules", "Quality", "Export", "Check":
        open_tab(page, name)
        assert_worded(page)
    field(page, "Break down by").select_option("region")
    expect(region(page, "Breakdown by region").locator("tbody tr")).to_have_count(4)

    open_tab(page, tab)
    n_points = sum(len(curves["calibration"]) for curves in tree["curves"].values())
    expect(page.locator(".tab-content .plot .mark")).to_have_count(n_points)
    if exposure:
        shown = [numbers_in(cell)[0] for cell in page.locator("[data-title^=Relativity]").all()]
        assert shown == pytest.approx([leaf["relativity"] for leaf in tree["tariff"]], abs=0.051)

    open_tab(page, "Predict")
    case = {example.features[0]: "150", "region": "west"} | ({exposure: "2"} if exposure else {})
    for column, text in case.items():
        field(page, column).fill(text)
    button(page, "Predict").click()
    [answer] = service.client.post(f"{route}/predict", json={"records": [case]}).json()[
        "predictions"
    ]
    expect(page.locator(".explanation")).to_contain_text(answer["explanation"]["text"])
    if exposure:
        [shown] = numbers_in(page.get_by_text("Expected for this exposure"))
        assert shown == pytest.approx(2 * answer["value"], rel=1e-3)

    link(page, "Compare").click()
    expect(page.locator(".finding")).to_be_visible()
    assert_worded(page)
    page.go_back()
    link(page, "Edit").click()
    button(page, "Prune to a leaf").click()
    expect(page.locator(".change.worse").first).to_be_visible()
    assert_worded(page)


def test_a_time_is_suggested_and_its_leaves_are_pooled_at_another_horizon(page, service):
    choose_file(page, relapses().csv.decode())
    expect(field(page, "Kind of outcome")).to_have_value("time")
    expect(field(page, "Status column")).to_have_value("status")
    button(page, "Train").click()
    expect(field(page, "Status of the event")).to_be_focused()
    field(page, "Status of the event").select_option(str(relapses().options["event_value"]))
    keep_it_quick(page)
    train(page)
    for name in "Rules", "Quality", "Check", "Survival":
        open_tab(page, name)
        assert_worded(page)

    open_tab(page, "Predict")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_contain_text("Within ")
    open_tab(page, "Survival")
    link(page, "Move the horizon, or pool the leaves").click()
    field(page, "Horizon").fill("18")
    button(page, "Set the horizon").click()
    assert_worded(page)
    button(page, "2 groups").click()
    assert_worded(page)
    button(page, "Save").click()
    expect(page.get_by_text("a horizon of 18")).to_be_visible()
    tree = service.client.get(f"/trees/{page.url.split('tree=')[1].split('&')[0]}").json()
    [cut] = tree["threshold"]
    assert {(rule["risk"] >= cut, rule["group"]) for rule in tree["rules"]} == {
        (False, 1),
        (True, 2),
    }


def test_the_form_asks_where_the_service_would(page):
    choose_file(page, "age,days\n" + "".join(f"{i % 50},{i % 30}\n" for i in range(120)))
    expect(field(page, "Kind of outcome")).to_contain_text("Choose one")
    button(page, "Train").click()
    expect(field(page, "Kind of outcome")).to_be_focused()
