import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.steps import LOANS, trained_job
from tests.support.needs import need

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
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)


@pytest.fixture
def refusals():
    """The HTTP statuses that a test provokes on purpose. Chromium logs each as a console error."""
    return set()


@pytest.fixture
def page(browser, service, refusals):
    """A tab that fails its test on any console error, script error or request to another host."""
    context = browser.new_context(base_url=service.url, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(60_000)
    tab = context.new_page()
    faults = []

    def check_message(message):
        provoked = any(f"responded with a status of {code}" in message.text for code in refusals)
        if message.type in ("error", "warning") and not provoked:
            faults.append(message.text)

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(f"request to {request.url}")

    tab.on("console", check_message)
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("request", check_request)
    tab.on("dialog", lambda dialog: dialog.accept())
    yield tab
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def loans_job(service):
    return trained_job(service, LOANS.read_bytes(), target="repaid", max_leaves=64)
