import os
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.steps import LOANS, forgo_cross_validation, open_job, trained_job
from tests.support.needs import need
from tests.support.processes import wait_for

PATIENCE_MS = 60_000

# Without these, Chromium calls its maker's services at every start.
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright keeps an event loop running in this thread, so it must end before other tests begin.
@pytest.fixture(scope="module")
def browser():
    executable = os.environ.get("MCTREE_TEST_CHROMIUM") or shutil.which("chromium")
    need(executable, "no chromium on PATH or in MCTREE_TEST_CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)


@pytest.fixture
def refusals():
    """The HTTP statuses that a test provokes on purpose. Chromium logs each as a console error."""
    return set()


@pytest.fixture
def questions():
    """Answers the browser's own dialogs, and keeps what they asked."""
    return SimpleNamespace(asked=[], agree=True, text="")


@pytest.fixture
def page(browser, service, refusals, questions):
    """A tab that fails its test on any console error, script error or request to another host."""
    context = browser.new_context(base_url=service.url, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    tab = context.new_page()
    faults = []

    def check_message(message):
        provoked = any(f"responded with a status of {code}" in message.text for code in refusals)
        if message.type in ("error", "warning") and not provoked:
            faults.append(message.text)

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(f"request to {request.url}")

    def answer(dialog):
        questions.asked.append(dialog.message)
        dialog.accept(questions.text) if questions.agree else dialog.dismiss()

    tab.on("console", check_message)
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("request", check_request)
    tab.on("dialog", answer)
    yield tab
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def loans_job(service):
    """A default job whose chart has only training figures."""
    job = trained_job(service, LOANS.read_bytes(), target="repaid")
    forgo_cross_validation(service, job)
    return job


@pytest.fixture(scope="session")
def risk_job(service):
    """A small risk job, cross-validated."""
    options = {"objective": "log_loss", "max_leaves": 8, "teacher": "off", "iterations": 100}
    job = trained_job(service, LOANS.read_bytes(), target="repaid", **options)
    route = f"/jobs/{job['id']}/cross-validation"
    service.client.post(route, json={}).raise_for_status()
    wait_for(lambda: service.client.get(route).json()["status"] == "succeeded", "the folds")
    return job


@pytest.fixture
def job_page(page, loans_job):
    return open_job(page, loans_job)


@pytest.fixture
def frontier(service, loans_job):
    def fetch(**filters):
        route = f"/jobs/{loans_job['id']}/frontier"
        return service.client.get(route, params=filters).json()["items"]

    return fetch
