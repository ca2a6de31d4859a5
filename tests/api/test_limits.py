"""Past a limit the refusal is quick and clear, and no client starves the others."""

import contextlib
import json

import pytest

from support import wait_until
from wire import begin, begin_upload, connect, is_ready, json_lines, read_reply, run

pytestmark = pytest.mark.concurrent


def test_body_size(launch):
    server = launch("--max-body-mb", 1)
    early = read_reply(begin(server, "POST", "/runs", f"Content-Length: {1 << 40}"))
    assert early.status == 413 and "1 MiB" in early.text
    body = json_lines(1100, input="x" * 1000)
    server.refused(413, "POST", "/runs", body)
    server.refused(413, "POST", "/runs", iter([body]))
    assert server.count() == 0


def test_json_document_size(shared_server):
    assert "8 MiB" in shared_server.refused(413, "POST", "/tokens", " " * (9 << 20))["message"]


def test_connections(shared_server, launch):
    server = launch("--max-connections", 3, beside=shared_server)
    with connect(server), connect(server), connect(server):
        reply = server.send("GET", "/healthz")
        assert reply.status == 503 and "3 connections" in reply.text
    wait_until(lambda: is_ready(server), "room for a connection")


def test_idle_time(shared_server, launch):
    server = launch("--idle-seconds", 1, beside=shared_server)
    with connect(server) as silent, begin_upload(server, 10) as stalled:
        assert silent.recv(1) == stalled.recv(1) == b""


def test_slow_clients_leave_the_database_to_others(launch):
    server = launch("--pool-size", 4, "--workers", 0)
    server.upload(json_lines(2000, input="x" * 7000))
    with contextlib.ExitStack() as slow:
        for _ in range(8):
            slow.enter_context(begin_upload(server, 100))
            slow.enter_context(begin(server, "GET", "/runs?format=jsonl"))
        wait_until(lambda: "joulebook_pool_connections_busy 0" not in server.send("GET", "/metrics").text, "an export")
        assert server.upload(run(1, "quick"))["created"] == 1
        assert server.count() == 2001


def test_500_jobs_ending_at_once_all_get_their_upload_in(server):
    bodies = [json.dumps(run(i + 1, f"app{i % 7}", job_id=str(i))).encode() for i in range(500)]
    links = [begin_upload(server, len(body)) for body in bodies]
    for link, body in zip(links, bodies):
        link.sendall(body)
    assert [read_reply(link).status for link in links] == [201] * 500
    assert server.count() == 500
