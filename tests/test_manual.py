"""The README and the worked examples run as printed, and the manual's links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import need
from tests.support.processes import environment

ROOT = Path(__file__).parent.parent
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "examples/README.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
]
COMMAND = re.compile(r"^\$ (.*\n(?:    .*\n)*)", re.MULTILINE)
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
VARYING = re.compile(
    r"(job|tree)_\w+|─{3,}|^(The learner is compiling|Waiting for).*", re.MULTILINE
)
LEFT_OUT = "…"


def assert_alike(printed, shown):
    printed, shown = (" ".join(VARYING.sub("", text).split()) for text in (printed, shown))
    stretches = [NUMBER.split(stretch.strip()) for stretch in shown.split(LEFT_OUT)]
    pattern = ".*?".join(f"({NUMBER.pattern})".join(map(re.escape, s)) for s in stretches)
    found = re.fullmatch(pattern, printed)
    assert found, f"Printed:\n{printed}\nShown:\n{shown}"
    # Another processor's rounding in the teacher may move a threshold by a row or two.
    expected = [float(number) for number in NUMBER.findall(shown)]
    assert list(map(float, found.groups())) == pytest.approx(expected, rel=0.02, abs=0.01)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        pytest.param("docs/examples/lender.md", marks=pytest.mark.slow),
        pytest.param("docs/examples/clinic.md", marks=pytest.mark.slow),
        pytest.param("docs/examples/insurer.md", marks=pytest.mark.slow),
    ],
)
def test_the_calls_print_what_the_page_shows(page, service, tmp_path):
    need(shutil.which("curl") and shutil.which("jq"), "curl or jq is not installed")
    session = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    _, *steps = COMMAND.split(session.replace("http://127.0.0.1:8000", service.url))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        ["sh", "-ec", "printf '\\0'\n".join(steps[::2])],
        cwd=tmp_path,
        env=environment({"MCTREE_URL": service.url, "PATH": path}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert ran.returncode == 0, ran.stdout
    for printed, shown in zip(ran.stdout.split("\0"), steps[1::2], strict=True):
        assert_alike(printed, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}
