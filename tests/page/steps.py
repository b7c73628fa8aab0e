"""What a user does on the page, and the jobs that tests start from."""

from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
LOANS = ROOT / "examples" / "loans.csv"


def trained_job(service, content, **options):
    answer = service.client.post("/jobs", files={"file": ("table.csv", content)}, data=options)
    assert answer.status_code == 202, answer.text
    job = service.finished(answer.json()["id"])
    assert job["status"] == "succeeded", job
    return job


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose_file(page, text, name="table.csv"):
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def unfold(page, title):
    page.locator("summary", has_text=title).last.click()


def tree_heading(page):
    return page.get_by_role("heading", name="Tree with")


def train(page):
    button(page, "Train").click()
    expect(tree_heading(page)).to_be_visible(timeout=240_000)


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
