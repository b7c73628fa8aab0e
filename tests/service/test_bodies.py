"""A body is read as its headers declare, under the edge and under any WSGI server."""

import gzip
import hashlib
import io
import json
import zlib

import pytest

from mctree.settings import Settings
from mctree_service.app import create_app
from tests.support.calls import refused
from tests.support.jobs import as_csv, patients
from tests.support.sockets import begin_post, read_reply

RECORDS = patients(50)
TABLE = as_csv(RECORDS)
JSON = json.dumps({"records": RECORDS}).encode()
FORM_TYPE = "multipart/form-data; boundary=b"


def form(content, media_type="text/csv"):
    head = (
        f'Content-Disposition: form-data; name="file"; filename="t"\r\nContent-Type: {media_type}'
    )
    return b"--b\r\n%s\r\n\r\n%s\r\n--b--\r\n" % (head.encode(), content)


def post(service, body, media_type, coding="identity"):
    headers = {"Content-Type": media_type, "Content-Encoding": coding}
    return service.client.post("/datasets", content=body, headers=headers)


def in_two_members(body):
    return gzip.compress(body[:100]) + gzip.compress(body[100:])


@pytest.fixture
def flask_client(service):
    settings = Settings(data_dir=service.folder / "data", max_json_bytes=2000)
    return create_app(settings).test_client()


@pytest.mark.parametrize(
    ("coding", "compress"),
    [("gzip", gzip.compress), ("gzip", in_two_members), ("deflate", zlib.compress)],
)
@pytest.mark.parametrize(
    ("body", "media_type"),
    [(TABLE, "text/csv"), (JSON, "application/json"), (form(TABLE), FORM_TYPE)],
    ids=["raw", "json", "form"],
)
def test_a_content_encoding_is_undone(service, coding, compress, body, media_type):
    plain = post(service, body, media_type).json()
    packed = post(service, compress(body), media_type, coding).json()
    assert (packed["n_rows"], packed["sha256"]) == (50, plain["sha256"])


def test_a_body_of_many_chunks_is_inflated_exactly(service):
    table = as_csv(RECORDS * 1000)
    dataset = post(service, gzip.compress(table, 1), "text/csv", "gzip").json()
    assert dataset["sha256"] == hashlib.sha256(table).hexdigest()


@pytest.mark.parametrize(
    ("body", "media_type", "coding", "status", "named"),
    [
        (gzip.compress(TABLE)[:-20], "text/csv", "gzip", 400, "cut short"),
        (TABLE, "text/csv", "gzip", 400, "not gzip"),
        (TABLE, "text/csv", "br", 415, "'br'"),
        (form(TABLE)[:-200], FORM_TYPE, "identity", 400, "cut short"),
        (form(TABLE), "multipart/form-data", "identity", 400, "boundary"),
        (JSON + b"\xff", "application/json; charset=shift_jis", "identity", 400, "shift_jis"),
    ],
    ids=["cut-gzip", "no-gzip", "brotli", "cut-form", "no-boundary", "wrong-charset"],
)
def test_a_body_that_belies_its_headers_is_refused(
    service, body, media_type, coding, status, named
):
    refused(post(service, body, media_type, coding), status, named)


def test_compressed_json_is_limited_by_what_it_inflates_to(service):
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    reply = service.client.post(
        "/jobs", content=gzip.compress(b" " * (65 << 20), 1), headers=headers
    )
    refused(reply, 413, "MCTREE_MAX_JSON_BYTES")


@pytest.mark.parametrize(("charset", "word"), [("iso-8859-2", "Łódź"), ("utf-16le", "Köln")])
def test_a_declared_charset_is_believed(service, charset, word):
    table = f"town,n\n{word},1\n{word},2\n".encode(charset)
    records = json.dumps([{"town": word}], ensure_ascii=False).encode(charset)
    for body, media_type in [
        (table, f"text/csv; charset={charset}"),
        (form(table, f"text/csv; charset={charset}"), FORM_TYPE),
        (records, f"application/json; charset={charset}"),
    ]:
        assert post(service, body, media_type).json()["columns"][0]["examples"] == [word]


def test_a_forms_fields_have_a_limit_of_their_own(service):
    def upload(**fields):
        return service.client.post("/datasets", files={"file": TABLE}, data=fields)

    assert upload(kinds="{" + " " * 600_000 + "}", delimiter="").status_code == 201
    refused(upload(name="x" * (5 << 20), kinds="x" * (5 << 20)), 413, "'kinds'", "8,388,608")


def test_a_long_file_leaves_its_connection_ready_for_the_next_request(service):
    for _ in range(3):  # else each would wait out the 30 s that a body may take
        assert service.client.get(f"{service.url}/page/vendor/d3/d3.min.js", timeout=20).is_success


def test_the_habits_of_curl_and_java_are_taken(service):
    upgrade = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    headers = {**upgrade, "Content-Length": len(TABLE)}
    status, reply = read_reply(begin_post(service, "/datasets?name=é", headers, TABLE))
    assert (status, json.loads(reply)["name"], json.loads(reply)["n_rows"]) == (201, "é", 50)


@pytest.mark.parametrize("records_first", [False, True])
def test_json_past_the_limit_keeps_its_options(flask_client, records_first):
    options = {"name": "wards", "missing_values": ["east"], "kinds": {"pulse": "categorical"}}
    members = [*options.items(), ("records", RECORDS)]
    body = json.dumps(dict(members[::-1] if records_first else members))
    dataset = flask_client.post("/api/v1/datasets", data=body, mimetype="application/json").json
    columns = {column["name"]: column for column in dataset["columns"]}
    assert (dataset["name"], columns["pulse"]["kind"]) == ("wards", "categorical")
    assert columns["ward"]["n_missing"] == sum(r["ward"] == "east" for r in RECORDS)
    slip = flask_client.post("/api/v1/datasets", json={"records": RECORDS, "nmae": "wards"})
    assert (slip.status_code, "'name'" in slip.json["detail"]) == (422, True)


def test_a_wsgi_server_that_hands_over_a_cut_body_stores_nothing(flask_client):
    cut = {
        "wsgi.input": io.BytesIO(TABLE[: TABLE.index(b"\n", 500)]),
        "wsgi.input_terminated": True,
    }
    reply = flask_client.post("/api/v1/datasets", data=TABLE, environ_overrides=cut)
    assert (reply.status_code, "Content-Length" in reply.json["detail"]) == (400, True)


@pytest.mark.parametrize(
    ("settings", "request_", "prefix"),
    [
        ({"path_prefix": "/trees/"}, {}, "/trees"),
        ({}, {"headers": {"X-Forwarded-Prefix": "/a/b"}}, "/a/b"),
        ({}, {"base_url": "http://localhost/mounted"}, "/mounted"),
        ({}, {"headers": {"X-Forwarded-Prefix": "//elsewhere.example"}}, ""),
    ],
)
def test_addresses_in_replies_carry_the_path_prefix(service, settings, request_, prefix):
    client = create_app(Settings(data_dir=service.folder / "data", **settings)).test_client()
    reply = client.post("/api/v1/datasets", data=TABLE, **request_)
    assert reply.headers["Location"] == f"{prefix}/api/v1/datasets/{reply.json['id']}"
    servers = client.get("/openapi.json", **request_).json.get("servers", [{"url": ""}])
    assert servers == [{"url": prefix}]
