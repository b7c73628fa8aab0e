"""From a finished job to a served or exported tree."""

import csv
import itertools

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    LOANS,
    button,
    click_point,
    open_tab,
    trained_job,
    tree_heading,
    unfold,
)
from tests.support.jobs import train

pytestmark = pytest.mark.slow


@pytest.fixture
def job_page(page, loans_job):
    page.goto(f"/#/jobs/{loans_job['id']}")
    expect(tree_heading(page)).to_be_visible()
    return page


@pytest.fixture
def frontier(service, loans_job):
    def fetch(**filters):
        return service.client.get(f"/jobs/{loans_job['id']}/frontier", params=filters).json()[
            "items"
        ]

    return fetch


def percent(share):
    return pytest.approx(100 * share, abs=0.051)


def number_in(locator):
    return float(locator.text_content().removesuffix("%"))


def test_the_chart_shows_training_figures_only(job_page, frontier):
    points = job_page.locator(".point:not([aria-label^=Greedy])").all()
    charted = [float(p.get_attribute("aria-label").rsplit(" ", 1)[1][:-1]) for p in points]
    expected = [percent(tree["metrics"]["train"]["f1_macro"]) for tree in frontier()]
    assert sorted(charted) == sorted(expected, key=lambda figure: figure.expected)


def test_a_picked_tree_and_its_tab_are_in_the_address(job_page):
    click_point(job_page, 3)
    expect(job_page.locator(".box.leaf")).to_have_count(3)
    open_tab(job_page, "Rules")
    job_page.reload()
    expect(tree_heading(job_page)).to_contain_text("Tree with 3 leaves")
    expect(job_page.get_by_role("region", name="Rules").locator("tbody tr")).to_have_count(3)


def test_the_keyboard_walks_the_chart(job_page):
    job_page.get_by_label("Figure to chart").focus()
    job_page.keyboard.press("Tab")
    expect(job_page.get_by_role("radio", name="Recommended")).to_be_focused()
    job_page.keyboard.press("Home")
    expect(tree_heading(job_page)).to_contain_text("Tree with 1 leaf")
    job_page.keyboard.press("ArrowRight")
    expect(tree_heading(job_page)).to_contain_text("Tree with 2 leaves")


def test_filters_narrow_the_chart_and_the_list(job_page, frontier):
    job_page.get_by_label("Most leaves").fill("5")
    unfold(job_page, "Do without features")
    job_page.get_by_role("checkbox", name="late_payments").check()
    job_page.get_by_label("Catch at least").fill("57")
    job_page.get_by_label("of the class").select_option("no")
    job_page.wait_for_url("**min_recall=no%3A0.57*")
    passing = frontier(max_leaves=5, exclude_features="late_payments", min_recall="no:0.57")
    best = max(passing, key=lambda tree: tree["score"])
    for _ in ("as typed", "from the address"):
        expect(job_page.locator(".point:not([aria-label^=Greedy])")).to_have_count(len(passing))
        expect(tree_heading(job_page)).to_have_text(
            f"Tree with {best['n_leaves']} leaves Best within your constraints"
        )
        job_page.reload()

    unfold(job_page, "All trees")
    job_page.get_by_role("region", name="All trees").get_by_role("button").last.click()
    job_page.wait_for_url("**tree=*")
    job_page.get_by_label("Fewest leaves").fill("5")
    job_page.get_by_label("Catch at least").fill("100")
    job_page.get_by_label("Most questions").fill("1")
    expect(job_page.get_by_text("No tree meets these constraints")).to_be_visible()
    expect(tree_heading(job_page)).to_have_count(0)
    button(job_page, "Clear").click()
    expect(tree_heading(job_page)).to_contain_text("Recommended")


def test_test_figures_stand_beside_the_baselines(job_page, service, loans_job):
    ours, baseline = (
        service.client.get(f"/trees/{loans_job[name]}").json()["metrics"]["test"]
        for name in ("recommended_tree_id", "baseline_tree_id")
    )
    open_tab(job_page, "Quality")
    cells = job_page.get_by_role("row", name="Macro F1").get_by_role("cell")
    for cell, figures in ((cells.nth(1), ours), (cells.nth(2), baseline)):
        assert number_in(cell.locator("b")) == percent(figures["f1_macro"])
        ends = cell.locator(".interval").text_content().strip("()").replace("%", "").split(" to ")
        assert [float(end) for end in ends] == [
            percent(x) for x in figures["intervals"]["f1_macro"]
        ]
    expect(job_page.get_by_text("makes those figures optimistic")).to_be_visible()
    counts = [str(n) for row in ours["confusion"].values() for n in row.values()]
    expect(job_page.locator(".confusion .cell")).to_have_text(counts)


def test_two_trees_are_compared(job_page):
    click_point(job_page, 2)
    job_page.get_by_role("link", name="Compare").click()
    job_page.get_by_label("Tree B").select_option(label="Best with 4 leaves")
    job_page.reload()
    sizes = job_page.get_by_role("row", name="Leaves").get_by_role("cell")
    expect(sizes).to_have_text(["Leaves", "2", "4"])
    expect(job_page.locator(".outline .leaf")).to_have_count(2 + 4)


def test_a_model_is_published_and_rolled_back(page, service, loans_job, frontier):
    first, second = frontier()[1:3]
    for version, tree in enumerate((first, second), start=1):
        page.goto(f"/#/trees/{tree['id']}")
        open_tab(page, "Publish")
        page.get_by_label("Model name").fill("page-loans")
        button(page, "Publish").click()
        expect(page.locator(".facts").first).to_contain_text(f"serving version {version}")

    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="page-loans").click()
    button(page, "Roll back to this").click()
    expect(page.locator(".facts").first).to_contain_text("serving version 3")
    assert service.client.get("/models/page-loans").json()["tree_id"] == first["id"]

    open_tab(page, "Predict")
    unfold(page, "Predict a whole file")
    page.get_by_label("Cases").set_input_files(LOANS)
    with page.expect_download() as download:
        button(page, "Download predictions").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.DictReader(file))) == 1000


def test_every_export_downloads_as_served(job_page, service, loans_job):
    open_tab(job_page, "Export")
    suffixes = {
        "Text": "txt",
        "SQL": "sql",
        "Python": "py",
        "JSON": "json",
        "DOT": "dot",
        "SVG": "svg",
    }
    for name, suffix in suffixes.items():
        open_tab(job_page, name)
        with job_page.expect_download() as download:
            button(job_page, f"Download tree.{suffix}").click()
        route = f"/trees/{loans_job['recommended_tree_id']}/export"
        served = service.client.get(route, params={"format": name.lower()})
        assert download.value.path().read_bytes() == served.content


def test_no_box_covers_another_in_the_largest_tree(page, frontier):
    largest = frontier()[-1]
    page.goto(f"/#/trees/{largest['id']}")
    open_tab(page, "Diagram")
    expect(page.locator(".box").first).to_be_visible()
    boxes = page.locator(".box").evaluate_all("all => all.map(b => b.getBoundingClientRect())")
    assert len(boxes) == 2 * largest["n_leaves"] - 1 > 60
    for a, b in itertools.combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_dates_and_numeric_classes_keep_their_meaning(page, service):
    days = [f"2024-{1 + i % 12:02}-{1 + i % 27:02}" for i in range(120)]
    records = [{"seen": day, "grade": 2.0 if day < "2024-07" else 0.5} for day in days]
    table = "seen,grade\n" + "".join(f"{r['seen']},{r['grade']}\n" for r in records)
    job = trained_job(service, table.encode(), target="grade", method="c45")
    page.goto(f"/#/jobs/{job['id']}?tab=predict")
    page.get_by_label("seen", exact=True).last.fill("2024-02-10")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_contain_text("grade: 2")
    expect(page.locator(".leaf.lit")).to_contain_text("seen before 2024-0")
    button(page, "Try it").click()
    expect(page.locator(".answer")).to_have_text("grade: 0.5")


def test_long_codes_keep_every_digit(page, service):
    codes = {"a": 2**60 + 1, "b": 2**60 + 2}
    records = [{"code": code, "outcome": label} for label, code in codes.items()] * 20
    upload = {"records": records, "kinds": {"code": "categorical"}}
    job = train(service, service.client.post("/datasets", json=upload).json()["id"], method="c45")
    page.goto(f"/#/jobs/{job['id']}?tab=predict")
    for label, code in codes.items():
        page.get_by_role("combobox", name="code").select_option(label=str(code))
        button(page, "Predict").click()
        expect(page.locator(".answer")).to_have_text(f"outcome: {label}")


def test_an_unknown_id_says_so(page, refusals):
    refusals.add(404)
    page.goto("/#/jobs/nothing")
    expect(page.get_by_role("alert")).to_contain_text("nothing")
