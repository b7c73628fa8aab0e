"""The README's calls run as printed, and the manual's links lead somewhere."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.needs import need
from tests.support.processes import environment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "examples/README.md"]
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*\n)", re.MULTILINE)
NUMBER = re.compile(r"\d+(?:\.\d+)?")


def assert_alike(printed, shown):
    assert NUMBER.sub("N", printed) == NUMBER.sub("N", shown)
    # Another processor's rounding in the teacher may move a threshold by a row or two.
    numbers = [[float(number) for number in NUMBER.findall(text)] for text in (printed, shown)]
    assert numbers[0] == pytest.approx(numbers[1], rel=0.02)


def test_the_readmes_calls_print_what_it_shows(service):
    need(shutil.which("curl") and shutil.which("jq"), "curl or jq is not installed")
    (session,) = re.findall(r"```console\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    script = "".join(COMMAND.findall(session)).replace("http://127.0.0.1:8000", service.url)
    printed = subprocess.check_output(["sh", "-ec", script], cwd=ROOT, env=environment({}))
    assert_alike(printed.decode(), COMMAND.sub("", session))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}
