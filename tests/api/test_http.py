"""Routing, error replies, bodies, the log and /metrics."""

import json
import re

import pytest

from support import multipart, wait_until
from wire import begin, begin_upload, json_lines, read_reply, run


def test_health_needs_no_token(shared_server):
    for path in ("/healthz", "/readyz"):
        assert shared_server.anonymous.send("GET", path).json["status"] == "ok"
    reply = shared_server.anonymous.send("HEAD", "/healthz")
    assert (reply.status, reply.body) == (200, b"")


def test_the_page_and_the_description_need_no_token(shared_server):
    page = shared_server.anonymous.send("GET", "/?from=bookmark")
    assert page.headers["Content-Type"].startswith("text/html")
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    for path in ("/openapi.json", "/api/v1/openapi.json"):
        assert "paths" in shared_server.anonymous.send("GET", path).json
    assert shared_server.send("GET", "/../../migrations/0001_initial.sql").status == 404


@pytest.mark.parametrize("path, status, words", [
    ("/runs", 404, "did you mean /api/v1/runs?"),
    ("/api/v1/tokns", 404, "did you mean /api/v1/tokens?"),
    ("/api/v1/runs/seven", 404, "'seven' is not an id"),
    ("/api/v1/users?limt=1", 422, "'limit'"),
    ("/api/v1/users?limit=1&limit=2", 422, "twice"),
    ("/api/v1/users?limit=1001", 422, "from 1 to 1000"),
    ("/api/v1/users?cursor=x", 422, "next_cursor"),
    ("/api/v1/me?x=1", 422, "takes none"),
    ("/api/v1/runs?application=a%00b", 400, "NUL"),
    ("/api/v1/runs?application=%ff", 400, "UTF-8"),
    ("/api/v1/runs/%ff", 400, "UTF-8"),
])
def test_a_wrong_url_is_explained(shared_server, path, status, words):
    reply = shared_server.send("GET", path)
    error = reply.json["error"]
    assert reply.status == status and words in error["message"]
    assert error["request_id"] == reply.headers["X-Request-Id"]


def test_a_wrong_method_lists_the_right_ones(shared_server):
    assert shared_server.request("PUT", "/tokens", expect=405).headers["Allow"] == "GET, POST"


def test_a_body_is_never_ignored(shared_server):
    assert "no body" in shared_server.refused(422, "GET", "/runs", "application=a")["message"]
    assert shared_server.call("GET", "/me", {})["name"] == "admin"


def test_an_error_says_where(shared_server):
    body, headers = multipart([("bad.jsonl", json_lines(1) + json.dumps(run(-1)).encode())])
    error = shared_server.refused(422, "POST", "/runs", body, headers=headers)
    assert error["message"].startswith("bad.jsonl, line 2: ")
    assert [(d["file"], d["line"], d["field"]) for d in error["details"]] == [("bad.jsonl", 2, "runtime")]


def test_every_way_of_sending_a_large_body_gives_the_same_runs(shared_server):
    body = json_lines(2000, application="large", input="x" * 2500)
    first = shared_server.upload(body)
    assert first["created"] == 2000
    assert shared_server.upload(iter([body[:70001], body[70001:]]))["ids"] == first["ids"]
    form, headers = multipart([("runs.jsonl", body)])
    assert shared_server.upload(form, headers=headers)["ids"] == first["ids"]


@pytest.mark.parametrize("parameters, before, after", [
    ("boundary=edge", b"", b""),
    ('charset=utf-8; Boundary="edge"', b"a preamble\r\n", b"\r\nan epilogue"),
    ("boundary=edge;charset=UTF-8", b"\r\n", b"\r\n"),
])
def test_a_form_with_fields_is_read_as_any_client_writes_it(shared_server, parameters, before, after):
    fields = "".join(f"--edge\r\ncontent-disposition: form-data; name={name}\r\n\r\n{value}\r\n"
                     for name, value in [('"application"', "form"), ("system", "node")])
    form = before + fields.encode() + multipart([("a; name=b.csv", "runtime\n1")])[0] + after
    headers = {"Content-Type": f"multipart/form-data; {parameters}"}
    shared_server.upload(form, headers=headers)
    assert shared_server.count(application="form", system="node", runtime=1) == 1
    assert "twice" in shared_server.refused(422, "POST", "/runs", form, headers=headers, system="x")["message"]


def test_a_form_that_is_cut_short_stores_nothing(shared_server):
    form, headers = multipart([("a.csv", "runtime\n1\n22\n")])
    for cut in range(1, form.rindex(b"--") + 2):
        shared_server.refused(400, "POST", "/runs", form[:cut], headers=headers, application="cut", system="node")
    assert shared_server.count(application="cut") == 0


def test_a_refusal_comes_before_the_body_when_the_client_waits(shared_server):
    link = begin(shared_server, "POST", "/runs?aplication=a", "Content-Length: 5000000", "Expect: 100-continue")
    assert read_reply(link).status == 422


def test_a_refusal_reaches_a_client_that_does_not_wait(shared_server):
    assert shared_server.anonymous.request("POST", "/runs", b"x" * 20_000_000, expect=401).headers["WWW-Authenticate"]


def test_the_log_has_a_line_a_request_and_no_token(shared_server):
    secret = shared_server.token
    paths = ["/api/v1/me", f"/api/v1/me?token={secret}", f"/{secret}", f"/api/v1/runs/{secret}", "/api/v1/runs/a%0Ab"]
    ids = [shared_server.send("GET", path).headers["X-Request-Id"] for path in paths]
    wait_until(lambda: all(f"{request_id} " in shared_server.log for request_id in ids), "the log")
    assert re.search(rf"{ids[0]} 127.0.0.1 admin GET /api/v1/me 200 [\d.]+ms\n", shared_server.log)
    assert secret not in shared_server.log and "\nb " not in shared_server.log


def test_metrics_count_requests_by_route(launch):
    server = launch("--workers", 0)
    assert server.anonymous.send("GET", "/metrics").status == 401
    server.post("/training-sets", {"runs": server.upload(run(1))["ids"]})
    for number in (7, 8):
        server.refused(404, "GET", f"/runs/{number}")
    labels = 'method="GET",route="/runs/{id}",status="404"'
    wanted = {f"joulebook_http_requests_total{{{labels}}} 2", "joulebook_jobs_queued 1", "joulebook_database_up 1",
              f'joulebook_http_request_duration_seconds_bucket{{{labels},le="+Inf"}} 2'}
    with begin_upload(server, 10):
        wanted.add("joulebook_pool_connections_busy 0")
        assert wait_until(lambda: wanted <= set(server.send("GET", "/metrics").text.splitlines()), "the metrics")
