import gzip
import hashlib

import pytest

from tests.support.calls import every_item, get, refused
from tests.support.jobs import as_csv, patients, submit, upload
from tests.tables.samples import parquet, workbook

RECORDS = patients(60)
CSV = as_csv(RECORDS)


@pytest.mark.parametrize(
    "sent",
    [
        {"files": {"file": ("patients.csv", CSV)}},
        {"content": CSV, "headers": {"Content-Type": "text/csv"}},
        {"content": CSV, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": [CSV[:100], CSV[100:]]},
        {"content": gzip.compress(CSV)},
        {"json": {"records": RECORDS}},
        {"json": RECORDS},
    ],
    ids=["form", "raw", "curl-data-binary", "chunked", "gzip", "records", "array"],
)
def test_every_way_of_uploading_gives_the_same_columns(api, sent):
    reply = api.client.post("/datasets", **sent)
    assert reply.status_code == 201, reply.text
    dataset = reply.json()
    assert dataset["n_rows"] == 60
    columns = {c["name"]: (c["kind"], c["n_missing"]) for c in dataset["columns"]}
    assert columns["dose"] == ("numeric", sum(r["dose"] is None for r in RECORDS))
    assert columns["ward"] == ("categorical", 0)
    assert api.client.get(api.url + reply.headers["Location"]).json() == dataset


@pytest.mark.parametrize(
    "content",
    [CSV, gzip.compress(CSV), workbook(Data=[["x"], [1], [1]]), parquet(x=[1, 1])],
    ids=["csv", "gzip", "xlsx", "parquet"],
)
def test_a_file_keeps_its_name_and_digest(api, content):
    dataset = api.client.post("/datasets", files={"file": ("Größe <b>.csv", content)}).json()
    assert dataset["name"] == "Größe <b>.csv"
    assert dataset["sha256"] == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("place", ["data", "params"])
def test_overrides_come_as_form_fields_or_in_the_query(api, place):
    overrides = {"kinds": '{"age": "categorical"}', "missing_values": ["east", "west"]}
    dataset = api.client.post("/datasets", files={"file": CSV}, **{place: overrides}).json()
    columns = {column["name"]: column for column in dataset["columns"]}
    assert columns["age"]["kind"] == "categorical"
    assert columns["ward"]["n_distinct"] == 2


def test_paging_gives_each_dataset_once_newest_first(api):
    made = [upload(api, RECORDS) for _ in range(3)]
    listed = [dataset["id"] for dataset in every_item(api, "/datasets", limit=2)]
    assert listed[:3] == made[::-1]
    assert listed == [dataset["id"] for dataset in get(api, "/datasets", limit=1000)["items"]]


def test_a_dataset_is_kept_while_a_job_trains_or_tests_on_it(api):
    training, testing = upload(api, RECORDS), upload(api, patients(40, seed=1))
    job_id = submit(api, training, method="c45", test_dataset_id=testing)
    assert api.finished(job_id)["split"]["n_test"] == 40
    for dataset_id in (training, testing):
        refused(api.client.delete(f"/datasets/{dataset_id}"), 409, job_id)
    assert api.client.delete(f"/jobs/{job_id}").status_code == 204
    for dataset_id in (training, testing):
        assert api.client.delete(f"/datasets/{dataset_id}").status_code == 204
        refused(api.client.get(f"/datasets/{dataset_id}"), 404, dataset_id)


def test_a_corrected_dataset_is_told_from_its_original(api):
    file = {"file": ("p.csv", as_csv(patients(60, seed=11)))}
    original = api.client.post("/datasets", files=file).json()
    corrected = api.client.post("/datasets", files=file, data={"missing_values": "east"}).json()
    assert (original["original_id"], corrected["original_id"]) == (None, original["id"])
    job_id = submit(api, corrected["id"], method="c45")
    renamed = api.client.patch(f"/datasets/{corrected['id']}", json={"name": "no east"}).json()
    assert renamed == corrected | {"name": "no east"}
    job = api.finished(job_id)
    assert job["dataset_name"] == "no east"
    assert job["dataset_overrides"] == {"missing_values": ["east"]}


def test_a_columns_values_come_commonest_first(api):
    records = [{"n": n, "c": c} for n, c in zip([1, 0, 1, None], "abbb", strict=True)]
    path = f"/datasets/{upload(api, records)}/values"
    assert get(api, path, column="c")["items"] == [{"value": "b", "n": 3}, {"value": "a", "n": 1}]
    assert get(api, path, column="n")["items"] == [{"value": 1, "n": 2}, {"value": 0, "n": 1}]
    refused(api.client.get(path, params={"column": "x"}), 422, "'x'")
