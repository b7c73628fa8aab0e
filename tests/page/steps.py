"""What a user does on the page, and the jobs that tests start from."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
LOANS = ROOT / "examples" / "loans.csv"
UNWORDED = re.compile(r"\b(undefined|NaN|null|Infinity)\b|\[object")


def trained_job(service, content, **options):
    options = {"alternatives": False, **options}
    answer = service.client.post("/jobs", files={"file": ("table.csv", content)}, data=options)
    assert answer.status_code == 202, answer.text
    job = service.finished(answer.json()["id"])
    assert job["status"] == "succeeded", job
    return job


def forgo_cross_validation(service, job):
    """The page starts none for a job that has had one, even one that was cancelled."""
    route = f"/jobs/{job['id']}/cross-validation"
    service.client.post(route, json={"folds": 20, "repeats": 10}).raise_for_status()
    service.client.post(f"{route}/cancel").raise_for_status()


def open_job(page, job, query=""):
    page.goto(f"/#/jobs/{job['id']}?{query}")
    expect(tree_heading(page)).to_be_visible()
    return page


def settle(page):
    """Waits until nothing is left to load."""
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def assert_worded(page):
    settle(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert not UNWORDED.search(page.locator("main").inner_text())


def open_example(page):
    page.goto("/")
    button(page, "Try the example").click()
    expect(page.get_by_role("heading", name="loans.csv")).to_be_visible()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose_file(page, text, name="table.csv"):
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def field(page, label):
    """A control by the whole of its name. A label's own text would include a select's options."""
    textbox, combobox = (
        page.get_by_role(role, name=label, exact=True) for role in ("textbox", "combobox")
    )
    return textbox.or_(combobox)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def unfold(page, title):
    page.locator("details:not([open]) > summary", has_text=title).last.click()


def tree_heading(page):
    return page.get_by_role("heading", name="Tree with")


def train(page):
    button(page, "Train").click()
    expect(tree_heading(page)).to_be_visible(timeout=240_000)


def keep_it_quick(page):
    """Sets advanced options that make a job, and the folds that follow it, cost little."""
    unfold(page, "Advanced options")
    field(page, "Most leaves").fill("8")
    field(page, "Iterations").fill("50")
    field(page, "Teacher").select_option("off")
    field(page, "Alternatives").select_option(label="Off")


def open_tab(page, name):
    page.get_by_role("radio", name=name, exact=True).check()


def point(page, n_leaves):
    return page.locator(f".point[aria-label^='{n_leaves} lea']")


def click_point(page, n_leaves):
    box = point(page, n_leaves).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(tree_heading(page)).to_contain_text(f"Tree with {n_leaves} lea")


def last_segment(page):
    """The id in the address."""
    return page.url.split("?")[0].rsplit("/", 1)[1]


def job_shown(page, service):
    return service.client.get(f"/jobs/{last_segment(page)}").json()


def percent(share):
    """Equals the number that the page writes for this share."""
    return pytest.approx(100 * share, abs=0.051)


def numbers_in(locator):
    text = locator.text_content().replace("−", "-").replace(",", "")
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
