"""Freezing runs into a training set, and getting them out again."""

import csv
import io

import pytest
from modelling import freeze, planted_runs, warnings_of
from support import STREAM


def table_of(server, made):
    return server.get(f"/training-sets/{made['id']}", format="csv")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_table_is_mummis_and_uploads_again_as_the_same_runs(shared_server):
    ids = shared_server.upload(STREAM.read_bytes())["ids"]
    made = freeze(shared_server, name="stream", runs=ids[::-1] + ids[:1])
    assert (made["name"], made["run_count"], made["warnings"]) == ("stream", 25, [])
    text = table_of(shared_server, made)
    assert text.startswith(STREAM.read_text().splitlines()[0] + ",")
    for got, want in zip(rows_of(text), rows_of(STREAM.read_text()), strict=True):
        assert got["input"] == want["input"]
        for column in list(want)[9:]:
            assert float(got[column] or 0) == pytest.approx(float(want[column]), rel=3e-16, abs=0)
    assert shared_server.upload(text)["ids"] == ids


def test_what_else_runs_hold_follows_and_stays_text(shared_server):
    rich = {"application": "=rich()", "system": "s", "version": "+1", "runtime": 10, "nodes": 2, "num_mpi": 4,
            "counter_scope": "total", "counter_mode": "user", "started_at": "1969-07-20T20:17:40.5Z", "power_gpu": 70,
            "parameters": {"n": 9}, "tags": {"note": '@a,"b"\nc'}, "counters": {"PAPI_TOT_CYC": 8e9, "µops": 2e9}}
    bare = {"application": "=rich()", "system": "s", "runtime": 3}
    ids = shared_server.upload([rich, bare])["ids"]
    made = freeze(shared_server, runs=ids)
    assert warnings_of(made)["no_cycles"].endswith(f"run {ids[1]}")
    text = table_of(shared_server, made)
    first, second = rows_of(text)
    assert (first["counter:µops"], first["scaling_factor"], float(first["nruntime"])) == ("0.25", "2000000000", 5e-9)
    assert (second["runtime"], second["nruntime"], second["papi_tot_cyc"]) == ("3", "", "")
    assert not any(cell.startswith(("=", "+", "@")) for cell in first.values())

    copy_id, bare_id = shared_server.upload(text)["ids"]
    assert bare_id == ids[1]
    copy, original = (shared_server.get(f"/runs/{run}") for run in (copy_id, ids[0]))
    for field in set(rich) - {"counters", "counter_scope"} | {"normalized"}:
        assert copy[field] == original[field]


def test_frozen_runs_outlast_changes_and_deletion(shared_server):
    ids = shared_server.upload(planted_runs("frozen", tags={"a": "b"}))["ids"]
    stored = shared_server.get("/runs", application="frozen")["items"]
    made = freeze(shared_server, select={"application": "frozen"})
    shared_server.patch(f"/runs/{ids[0]}", {"runtime": 1})
    shared_server.delete("/runs", application="frozen")
    assert shared_server.get(f"/training-sets/{made['id']}/runs")["items"] == stored
    assert shared_server.fit(training_set=made["id"], method="mummi")["stale"] is True


def test_pages_and_the_table_cross_chunks(shared_server):
    ids = shared_server.upload(planted_runs("long", 2100))["ids"]
    made = freeze(shared_server, select={"application": "long"})
    assert [int(row["id"]) for row in rows_of(table_of(shared_server, made))] == ids
    paged, cursor = [], 0
    while cursor is not None:
        page = shared_server.get(f"/training-sets/{made['id']}/runs", limit=700, cursor=cursor, counters=False)
        paged, cursor = paged + page["items"], page["next_cursor"]
    assert [run["id"] for run in paged] == ids
    assert paged[0]["runtime"] == 98 and not paged[0].get("counters")


def test_excluded_runs_are_left_out_and_named(shared_server):
    ids = shared_server.upload(planted_runs("partly"))["ids"]
    shared_server.patch(f"/runs/{ids[3]}", {"excluded": "node was throttled"})
    model = shared_server.fit(runs=ids, method="mummi")
    assert model["run_count"] == 11
    assert warnings_of(model)["excluded_runs"].endswith(f"run {ids[3]}")
    assert "excluded" in shared_server.refused(422, "POST", "/training-sets", {"runs": [ids[3]]})["message"]
    shared_server.patch(f"/runs/{ids[3]}", {"visibility": "private"})
    assert warnings_of(freeze(shared_server, runs=ids))["excluded_runs"].endswith(": 1 run")


def test_a_region_stands_in_for_its_run(shared_server):
    runs = []
    for run in planted_runs("regional"):
        part = {"name": "solve"} | {key: run[key] for key in ("runtime", "power_sys", "counters")}
        runs.append(run | {"runtime": 500, "power_sys": 50, "counters": {"PAPI_TOT_CYC": 1e12}, "regions": [part]})
    whole = planted_runs("regional", 1)
    ids = shared_server.upload(runs + whole)["ids"]
    model = shared_server.fit(runs=ids, region="solve", method="mummi", targets=["power_sys"])
    assert warnings_of(model)["missing_region"].endswith(f"run {ids[-1]}")
    route = f"/models/{model['id']}/predict"
    predicted = shared_server.get(route, run=ids[0])["predictions"][0]
    assert predicted["power_sys"]["value"] == pytest.approx(runs[0]["regions"][0]["power_sys"])
    assert "'solve'" in shared_server.refused(422, "GET", route, run=ids[-1])["message"]
    assert "region_assumed" in warnings_of(shared_server.post(route, whole)["predictions"][0])
    assert "'slove'" in shared_server.refused(422, "POST", "/models", {"runs": ids, "region": "slove"})["message"]


def test_a_region_under_two_parents_needs_its_parent_named(shared_server):
    regions = [{"name": "a", "runtime": 4}, {"name": "b", "runtime": 5},
               {"name": "sum", "parent": "a", "runtime": 1}, {"name": "sum", "parent": "b", "runtime": 2}]
    ids = shared_server.upload(planted_runs("nested", 1, regions=regions))["ids"]
    failed = shared_server.post("/training-sets", {"runs": ids, "region": "sum"}, wait=60)
    assert failed["status"] == "failed" and "region_parent" in failed["error"]["message"]
    shared_server.refused(409, "GET", f"/training-sets/{failed['id']}", format="csv")
    shared_server.refused(409, "POST", "/models", {"training_set": failed["id"]})
    made = freeze(shared_server, runs=ids, region="sum", region_parent="b")
    assert shared_server.get(f"/training-sets/{made['id']}/runs")["items"][0]["runtime"] == 2


def test_a_set_with_models_is_not_deleted(shared_server):
    model = shared_server.fit(runs=shared_server.upload(planted_runs("kept"))["ids"], method="mummi")
    route = f"/training-sets/{model['training_set']}"
    assert "has models" in shared_server.refused(409, "DELETE", route)["message"]
    shared_server.delete(f"/models/{model['id']}")
    shared_server.delete(route)
    shared_server.refused(404, "GET", route)
    assert shared_server.get("/jobs", training_set=model["training_set"])["items"] == []


def test_a_region_is_found_however_it_was_typed(shared_server):
    ids = shared_server.upload(planted_runs("typed", 1, regions=[{"name": "r\u00e9duire", "runtime": 1}]))["ids"]
    assert freeze(shared_server, runs=ids, region="re\u0301duire")["run_count"] == 1


def test_nothing_is_frozen_without_the_lock_that_guards_privacy(shared_server):
    ids = shared_server.upload(planted_runs("gated", 1))["ids"]
    shared_server.sql("DELETE FROM training_gate")
    message = shared_server.post("/training-sets", {"runs": ids}, wait=60)["error"]["message"]
    shared_server.sql(message[message.index("INSERT"):])
    assert freeze(shared_server, runs=ids)["run_count"] == 1
