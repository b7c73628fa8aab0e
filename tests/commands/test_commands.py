import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import closing, suppress

import pandas as pd
import pytest

from mctree.tables import ReadOptions
from mctree_service.commands import sending
from mctree_service.commands.client import Api
from tests.support.jobs import as_csv, patients
from tests.support.processes import MCTREE, Service, environment, free_port, wait_for

KEY, PREDICT_KEY = "full-key-0123456789", "predict-key-0123456789"
HOSTILE = "[bold]x[/red]\x1b]0;title\x07"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    env = {"MCTREE_API_KEYS": KEY, "MCTREE_PREDICT_KEYS": PREDICT_KEY}
    with Service(tmp_path_factory.mktemp("commands"), env) as running:
        yield running


@pytest.fixture(scope="module")
def env(service):
    return {"MCTREE_URL": service.url, "MCTREE_API_KEY": KEY}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "patients.csv"
    path.write_bytes(as_csv(patients()))
    return path


@pytest.fixture(scope="module")
def trained(run, table):
    return json.loads(
        run(
            "train", table, "--target", "outcome", "--max-leaves", 8, "--no-alternatives", "--json"
        ).stdout
    )


def on_a_terminal(env, *arguments):
    ours, theirs = pty.openpty()
    settings = environment({**env, "TERM": "xterm", "COLUMNS": "120"})
    with subprocess.Popen(
        [*MCTREE, *arguments], stdout=theirs, stderr=theirs, env=settings
    ) as child:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert child.returncode == 0, shown
    return shown.decode()


def test_train_prints_the_frontier_and_the_recommended_tree(run, service, table):
    shown = run(
        "train",
        table,
        "--target",
        "outcome",
        "--max-leaves",
        4,
        "--ignore",
        "pulse",
        "--no-alternatives",
    ).stdout
    job = service.client.get("/jobs").json()["items"][0]
    assert (job["options"]["max_leaves"], job["options"]["ignore"]) == (4, ["pulse"])
    frontier = service.client.get(f"/jobs/{job['id']}/frontier").json()["items"]
    listed = [tree for tree in frontier if tree["id"] in shown.split()]
    assert len(listed) > 2
    for tree in listed:
        line = next(line for line in shown.splitlines() if tree["id"] in line.split())
        assert line.split()[0] == str(tree["n_leaves"])
        assert f"{tree['metrics']['test']['f1_macro']:.3f}" in line
        assert ("*" in line) == (tree["id"] == job["recommended_tree_id"])
    assert service.client.get(f"/trees/{job['recommended_tree_id']}/export").text.strip() in shown


def test_train_takes_a_pipe_overrides_a_test_file_and_nested_options(run, tmp_path):
    rows = "day;code;y\n" + "01/02/2024;1;a\n03/04/2024;2;b\n" * 10
    (tmp_path / "test.csv").write_text(rows)
    assert "--date-order" in run("train", "-", "--target", "y", input=rows, code=1).stderr
    result = run(
        *("train", "-", "--target", "y", "--date-order", "dmy", "--kinds", "code=categorical"),
        *("--test-file", tmp_path / "test.csv", "--json"),
        *("--set", 'error_costs=[{"actual": "a", "predicted": "b", "cost": 5}]'),
        input=rows,
    )
    job = json.loads(result.stdout)["job"]
    assert (job["split"]["n_test"], job["options"]["objective"]) == (20, "cost")
    assert "Warning:" in result.stderr
    assert "test cost" in run("trees").stdout


def test_a_refused_job_leaves_no_test_dataset(run, service, table):
    before = service.client.get("/datasets").json()
    refusal = run("train", table, "--target", "outcom", "--test-file", table, code=1)
    assert "Did you mean 'outcome'" in refusal.stderr
    assert service.client.get("/datasets").json() == before


def test_trees_filters_lists_and_exports(run, service, trained):
    job_id, best = trained["job"]["id"], trained["recommended"]["id"]
    small = json.loads(
        run("trees", job_id, "--max-leaves", 3, "--exclude", "dose", "--json").stdout
    )
    assert small["items"]
    assert all(t["n_leaves"] <= 3 and "dose" not in t["features"] for t in small["items"])
    assert json.loads(run("trees", job_id, "--top", 2, "--json").stdout)["items"][0]["id"] == best
    assert "passes these filters" in run("trees", job_id, "--min-leaves", 99, code=1).stderr
    sql = service.client.get(f"/trees/{best}/export", params={"format": "sql"}).text
    assert run("trees", "--show", best, "--format", "sql").stdout == sql


def test_publish_predict_and_roll_back(run, service, trained, table, tmp_path):
    first = json.loads(run("publish", "wards", trained["recommended"]["id"], "--json").stdout)
    second = run("publish", "wards", "--job", trained["job"]["id"], "--leaves", 2).stdout
    assert "version 2" in second
    assert "(2 leaves" in second
    third = json.loads(run("publish", "wards", "--version", 1, "--json").stdout)
    assert (third["version"], third["tree_id"]) == (3, first["tree_id"])

    expected = service.client.post("/models/wards/predict", json={"records": patients()}).json()
    assert json.loads(run("predict", table, "--json").stdout) == expected
    rows = list(csv.DictReader(io.StringIO(run("predict", table, "--model", "wards").stdout)))
    assert [row["label"] for row in rows] == [p["label"] for p in expected["predictions"]]
    run("predict", table, "--version", 2, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as written:
        assert {row["model_version"] for row in csv.DictReader(written)} == {"2"}


@pytest.mark.parametrize("key", [KEY, PREDICT_KEY])
def test_a_long_file_gets_the_same_answer_in_pieces(run, trained, monkeypatch, key):
    run("publish", "wards", trained["recommended"]["id"])
    tree = "--model", "wards", "--api-key", key
    rows = as_csv([{'a "long"\nnote': "x,\ny", **row} for row in patients(100)])

    def answers():
        as_json = json.loads(run("predict", "-", *tree, "--json", input=rows).stdout)
        as_table = run("predict", "-", *tree, input=rows).stdout
        predictions, table = as_json.pop("predictions"), csv.DictReader(io.StringIO(as_table))
        return as_json, [row | {"warnings": None} for row in (*predictions, *table)]

    whole = answers()
    monkeypatch.setattr(sending, "ROWS_A_PIECE", 30)
    assert answers() == whole
    assert len(whole[1]) == 200


def test_pieces_carry_codes_as_training_read_them_with_any_key(run, answer, monkeypatch, tmp_path):
    def saved(name, scores):
        frame = pd.DataFrame(
            {"score": scores, "mood": ["low" if s < 5 else "high" for s in scores]}
        )
        ends = {"score": {0: "not at all", 10: "completely"}}
        frame.to_stata(tmp_path / name, write_index=False, value_labels=ends)
        return tmp_path / name

    survey = saved("survey.dta", [*range(11)] * 10)
    tree = answer("train", survey, "--target", "mood", "--method", "c45")["recommended"]
    run("publish", "moods", tree["id"])
    monkeypatch.setattr(sending, "ROWS_A_PIECE", 2)
    asked = "predict", saved("ends.dta", [0, 10] * 2), "--model", "moods", "--api-key", PREDICT_KEY
    assert [p["label"] for p in answer(*asked)["predictions"]] == ["low", "high"] * 2


def test_one_version_answers_all_pieces(run, service, trained, monkeypatch):
    small, large = (tree["id"] for tree in trained["frontier"][1:3])
    run("publish", "pinned", small)
    monkeypatch.setattr(sending, "ROWS_A_PIECE", 100)
    file = io.BytesIO(as_csv(patients()))
    with closing(Api(service.url, KEY)) as api:
        replies = sending.send_in_pieces(api, ["models", "pinned"], file, {}, {}, "text/csv")
        next(replies)
        run("publish", "pinned", large)
        row = as_csv(patients(1))
        wait_for(lambda: ",2," in run("predict", "-", "--model", "pinned", input=row).stdout, "it")
        assert [reply.headers["X-Model-Version"] for reply in replies] == ["1"] * 3
    service.client.delete("/models/pinned")


def test_predict_refuses_an_absent_column_until_it_is_allowed(run, trained):
    arguments, rows = ("predict", "-", "--tree", trained["recommended"]["id"]), "ward\neast\n"
    refusal = run(*arguments, input=rows, code=1).stderr
    assert "'age'" in refusal
    assert "allow_absent_columns is --allow-absent-columns" in refusal
    assert "'age'" in run(*arguments, "--allow-absent-columns", input=rows).stderr


def test_a_refused_prediction_keeps_the_old_output(run, trained, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    arguments = "predict", "-", "--tree", trained["recommended"]["id"], "-o", output
    rows = as_csv([patients(1)[0] | {"age": "old"}])
    assert "line 2" in run(*arguments, input=rows, code=1).stderr
    assert output.read_text() == "earlier"


@pytest.mark.slow
def test_users_text_is_shown_and_not_obeyed(env, service, tmp_path):
    path = tmp_path / "hostile.csv"
    path.write_text(f"{HOSTILE},y\n" + f"1,{HOSTILE}\n2,plain\n" * 20)
    shown = [on_a_terminal(env, "train", path, "--target", "y")]
    best = service.client.get("/jobs").json()["items"][0]["recommended_tree_id"]
    shown.append(on_a_terminal(env, "predict", path, "--tree", best))
    shown.append(on_a_terminal(env, "trees", "--show", best, "--format", "sql"))
    for text in shown:
        assert "[bold]x[/red]" in text
        assert "\x1b]" not in text
        assert "\x07" not in text


@pytest.mark.slow
def test_ctrl_c_cancels_the_job(env, service, tmp_path):
    path = tmp_path / "long.csv"
    path.write_bytes(as_csv([{**row, "id": n} for n, row in enumerate(patients(5000))]))
    arguments = "train", path, "--target", "outcome", "--set", "iterations=2000000"
    with subprocess.Popen(
        [*MCTREE, *arguments],
        env=environment(env),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        assert b"Warning" in child.stderr.readline()  # of the identifier: the job is accepted
        [job] = wait_for(lambda: service.client.get("/jobs?status=running").json()["items"], "it")
        child.send_signal(signal.SIGINT)
        assert job["id"].encode() in child.stderr.read()
    assert child.returncode == 130
    assert service.finished(job["id"])["status"] == "cancelled"


def test_every_override_of_the_reader_has_a_flag(run):
    shown = run("train", "--help").stdout.split()
    assert {f"--{name.replace('_', '-')}" for name in ReadOptions.model_fields} <= set(shown)


def test_no_wait_prints_only_the_jobs_id(run, service, table):
    job_id = run("train", table, "--target", "outcome", "--method", "c45", "--no-wait").stdout
    assert service.finished(job_id.strip())["status"] == "succeeded"


def test_exit_codes_tell_the_failures_apart(run, service, table):
    assert "job_none" in run("trees", "job_none", code=1).stderr
    run("publish", "wards", "tree", "--version", 1, code=2)
    run("train", table, "--target", "outcome", "--set", "teacher", code=2)
    run("train", table, code=2)
    run("trees", "--url", "http://[", code=2)
    assert "mctree serve" in run("trees", "--url", f"127.0.0.1:{free_port()}", code=3).stderr
    assert "MCTREE_API_KEY" in run("trees", "--api-key", "wrong", code=4).stderr
    run("train", table, "--target", "outcome", "--api-key", PREDICT_KEY, code=4)


def test_a_key_is_added_used_and_revoked(run, trained):
    secret = run("keys", "add", "auditor", "--role", "read").stdout.strip()
    listed = run("keys", "list").stdout
    assert ("auditor read" in " ".join(listed.split()), secret in listed) == (True, False)
    run("trees", trained["job"]["id"], "--api-key", secret)
    run("publish", "audited", trained["recommended"]["id"], "--api-key", secret, code=4)
    run("keys", "revoke", "auditor")
    run("trees", "--api-key", secret, code=4)
    assert run("events", "--limit", 1).stdout.split()[-2:] == ["revoke_key", "auditor"]


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from mctree_service.cli import main\n"
        "main(['train', '--help'], standalone_mode=False)\n"
        "assert not {'httpx', 'rich', 'numpy', 'flask', 'pydantic'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    assert b"Exit codes" in shown
