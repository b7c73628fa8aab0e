"""The commands of docs/example.md, run as printed against a new service."""

import csv
import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import sysconfig
from contextlib import closing

from tests.page.steps import ROOT
from tests.support.needs import need
from tests.support.processes import Service, environment

EXAMPLE = ROOT / "docs" / "example.md"
END_OF_BLOCK = "=== end of block ===\n"


def run_commands(service, folder):
    """What each block prints, in a folder that looks like a clone after `make run`."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    activate = folder / ".venv" / "bin" / "activate"
    activate.parent.mkdir(parents=True)
    activate.write_text(f'PATH={shlex.quote(sysconfig.get_path("scripts"))}:"$PATH"\n')
    blocks = re.findall(r"```sh\n(.*?)```", EXAMPLE.read_text(), re.DOTALL)
    script = "".join(f"{block}echo {END_OF_BLOCK}" for block in blocks)
    done = subprocess.run(
        ["sh", "-ec", script.replace("http://127.0.0.1:8000", service.url)],
        cwd=folder,
        env=environment({"MCTREE_URL": service.url}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split(END_OF_BLOCK)[:-1]


def test_the_worked_example_does_what_it_says(tmp_path):
    need(shutil.which("curl"), "curl is not installed")
    clone = tmp_path / "clone"
    with Service(tmp_path) as service:
        printed = run_commands(service, clone)
        versions = service.client.get("/models/loans").json()["versions"]
        chosen = service.client.get("/models/loans/versions/1").json()

    assert chosen["n_leaves"] <= 6 and "age" not in chosen["features"]
    assert chosen["metrics"]["train"]["per_class"]["no"]["recall"] >= 0.75
    first, replacement, rolled_back = (version["tree_id"] for version in versions)
    assert first == rolled_back != replacement

    [refusal] = json.loads((clone / "answer.json").read_text())["predictions"]
    assert refusal["label"] == "no"
    assert {reason["code"] for reason in refusal["explanation"]["reasons"]} == {"R1", "R2"}
    assert {change["label"] for change in refusal["explanation"]["counterfactuals"]} == {"yes"}
    with (clone / "decisions.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[7] for row in csv.reader(file)][1:] == ["yes", "no", "no"]

    assert printed[-1] == "no\n"
    known = {"credit_score": 590, "income": 41000}
    case = ", ".join(f"{known.get(name, 'NULL')} AS {name}" for name in chosen["features"])
    query = f"SELECT {(clone / 'loan_rule.sql').read_text()} FROM (SELECT {case})"
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(query).fetchall() == [("no",)]
