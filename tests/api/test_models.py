"""Ordering models, asking them, and who may see them. The methods themselves have unit tests."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from modelling import freeze, planted_runs, warnings_of
from support import wait_until

PROBE = {"runtime": 10, "counters": {"PAPI_TOT_CYC": 1e10, "PAPI_L2_TCM": 1e8, "PAPI_BR_INS": 5e9}}
QUICK = {"method": "mummi", "targets": ["power_sys"]}


@pytest.fixture(scope="module")
def ids(shared_server):
    shared_server.upload(planted_runs("uncounted", counters={}))
    return shared_server.upload(planted_runs("planted"))["ids"]


@pytest.fixture(scope="module")
def route(shared_server, ids):
    return f"/models/{shared_server.fit(runs=ids, **QUICK)['id']}"


def watts(reply):
    return [prediction["power_sys"]["value"] for prediction in reply["predictions"]]


@pytest.mark.parametrize("request_, status, words", [
    ({}, 422, "exactly one"),
    ({"runs": [1], "training_set": 1}, 422, "exactly one"),
    ({"select": {}}, 422, "which runs"),
    ({"select": {"application": "absent"}}, 422, "no runs"),
    ({"select": {"aplication": "planted"}}, 422, "application"),
    ({"select": {"application": "planted"}, "metod": "mummi"}, 422, "method"),
    ({"select": {"application": "planted"}, "method": "mumi"}, 422, "mummi"),
    ({"select": {"application": "planted"}, "name": "12"}, 422, "whole number"),
    ({"select": {"application": "planted"}, "targets": ["power_gpu"]}, 422, "power_gpu"),
    ({"select": {"application": "planted", "where": "num_omppn < 3"}}, 422, "at least 4"),
    ({"select": {"application": "uncounted"}}, 422, "PAPI_TOT_CYC"),
    ({"runs": []}, 422, "run ids"),
    ({"runs": [1, "2"]}, 422, "item 2"),
    ({"runs": [1, 2, 3, 4, 987654]}, 422, "no run 987654"),
    ({"training_set": 987654}, 404, "no training set 987654"),
    ({"training_set": 1, "region": "a"}, 422, "region"),
])
def test_a_hopeless_fit_is_refused_and_stores_nothing(shared_server, ids, request_, status, words):
    before = shared_server.get("/jobs")
    assert words in shared_server.refused(status, "POST", "/models", request_)["message"]
    assert shared_server.get("/jobs") == before


def test_a_frozen_set_is_checked_like_a_selection(shared_server, ids):
    made = freeze(shared_server, select={"application": "uncounted"})
    assert "PAPI_TOT_CYC" in shared_server.refused(422, "POST", "/models", {"training_set": made["id"]})["message"]


def test_a_fit_that_fails_says_why(shared_server, ids):
    model = shared_server.post("/models", {"runs": ids, "counters": ["PAPI_VEC_DP"]}, wait=60, expect=201)
    assert model["status"] == "failed" and "PAPI_VEC_DP" in model["error"]["message"]
    assert "PAPI_VEC_DP" in shared_server.refused(409, "POST", f"/models/{model['id']}/predict", PROBE)["message"]
    assert shared_server.get(f"/jobs/{model['job']}")["error"] == model["error"]


def test_every_way_to_predict_gives_the_planted_law(shared_server, ids, route):
    table = "runtime,PAPI_TOT_CYC,PAPI_L2_TCM,PAPI_BR_INS\n10,1e10,1e8,5e9\n10,1e10,5e7,5e9\n"
    query = {"runtime": 10} | {f"counter:{name}": count for name, count in PROBE["counters"].items()}
    assert watts(shared_server.post(f"{route}/predict", PROBE)) == pytest.approx([150])
    assert watts(shared_server.post(f"{route}/predict", table)) == pytest.approx([150, 125])
    assert watts(shared_server.get(f"{route}/predict", query=query)) == pytest.approx([150])
    measured = shared_server.get(f"/runs/{ids[0]}")["power_sys"]
    assert watts(shared_server.get(f"{route}/predict", run=ids[0])) == pytest.approx([measured])


def test_a_bad_question_names_its_cause(shared_server, ids, route):
    error = shared_server.refused(422, "POST", f"{route}/predict", "PAPI_TOT_CYC,PAPI_L2_TCM\n1e10,1e8\n1e10,\n")
    assert "PAPI_L2_TCM" in error["message"] and error["details"][0]["line"] == 3
    shared_server.refused(404, "GET", f"{route}/predict", run=987654)
    shared_server.refused(422, "GET", f"{route}/predict", run=ids[0], frequency=2)
    assert "needs run" in shared_server.refused(422, "POST", f"{route}/what-if", {})["message"]
    assert "scaling" in shared_server.refused(422, "POST", f"{route}/recommend", {})["message"]
    assert "seconds" in shared_server.refused(422, "GET", route, wait="soon")["message"]
    too_many = "PAPI_TOT_CYC,PAPI_L2_TCM\n" + "1e10,1e8\n" * 50001
    assert "50000" in shared_server.refused(413, "POST", f"{route}/predict", too_many)["message"]


def test_what_if_takes_a_stored_run_or_a_given_one(shared_server, ids, route):
    change = {"counter_change_percent": {"PAPI_L2_TCM": -20}}
    given = shared_server.post(f"{route}/what-if", change | {"run": PROBE})["targets"]["power_sys"]
    assert (given["before"], given["after"]) == pytest.approx((150, 140))
    stored = shared_server.post(f"{route}/what-if", change | {"run": ids[0]})["targets"]["power_sys"]
    assert stored["after"] - 100 == pytest.approx(0.8 * (stored["before"] - 100))


def test_a_scaling_model_predicts_a_configuration_and_recommends(shared_server, ids):
    model = shared_server.fit(select={"application": "uncounted"}, kind="scaling")
    predicted = shared_server.get(f"/models/{model['id']}/predict", num_omppn=16)["predictions"][0]
    assert predicted["runtime"]["value"] == pytest.approx(8, rel=0.01)
    advice = shared_server.post(f"/models/{model['id']}/recommend", {"objective": "runtime"})
    assert advice["best"]["configuration"]["num_omppn"] == 12


def test_held_out_and_export(shared_server, ids, route):
    items = shared_server.get(f"{route}/held-out")["items"]
    assert sorted(item["run"] for item in items) == ids
    rows = csv.DictReader(io.StringIO(shared_server.get(f"{route}/held-out", format="csv")))
    assert [float(row["predicted"]) for row in rows] == [item["predicted"] for item in items]
    assert shared_server.get(f"{route}/held-out", target="runtime")["items"] == []
    first = shared_server.get(f"{route}/held-out", limit=7)
    rest = shared_server.get(f"{route}/held-out", limit=7, cursor=first["next_cursor"])
    assert first["items"] + rest["items"] == items and rest["next_cursor"] is None
    exported = shared_server.get(f"{route}/export")
    assert exported["held_out"] == items and exported["state"] and exported["origin"]["run_count"] == 12
    assert exported["summary"]["targets"] == shared_server.get(route)["targets"]


def test_a_name_follows_refits_and_stale_follows_the_runs(shared_server):
    runs = planted_runs("watched", 14)
    ids = shared_server.upload(runs[:12])["ids"]
    shared_server.fit(select={"application": "watched"}, name="Nightly power", **QUICK)
    named = "/models/nightly%20POWER"
    for change, run_count in [(lambda: shared_server.upload(runs[12]), 13),
                              (lambda: shared_server.patch(f"/runs/{ids[0]}", {"runtime": 5}), 13),
                              (lambda: shared_server.patch(f"/runs/{ids[1]}", {"excluded": "odd"}), 12),
                              (lambda: shared_server.delete(f"/runs/{ids[2]}"), 11)]:
        assert shared_server.get(named)["stale"] is False
        change()
        assert shared_server.get(named)["stale"] is True
        newest = shared_server.post(f"{named}/refit", wait=60, expect=201)
        assert (newest["run_count"], newest["request"]) == (run_count, QUICK)
        assert shared_server.post(f"{named}/predict", PROBE)["model"] == newest["id"]
    page = shared_server.get("/models", name="nightly power", order="newest", limit=2)
    rest = shared_server.get("/models", name="nightly power", order="newest", cursor=page["next_cursor"])
    assert page["items"][0] == newest
    assert [model["stale"] for model in page["items"] + rest["items"]] == [False, True, True, True, True]


def test_refitting_listed_runs_leaves_out_those_deleted(shared_server):
    ids = shared_server.upload(planted_runs("listed"))["ids"]
    model = shared_server.fit(runs=ids, **QUICK)
    shared_server.delete(f"/runs/{ids[0]}")
    again = shared_server.post(f"/models/{model['id']}/refit", wait=60)
    assert again["run_count"] == 11 and "1 of the 12" in warnings_of(again)["missing_runs"]


def test_only_the_owner_or_an_admin_deletes(shared_server, ids):
    owner, other, reader = shared_server.user("ann"), shared_server.user("bob"), shared_server.user("rex", "reader")
    model = owner.fit(runs=ids, **QUICK)
    route = f"/models/{model['id']}"
    assert watts(reader.post(f"{route}/predict", PROBE)) == pytest.approx([150])
    reader.refused(403, "POST", "/models", {"runs": ids})
    other.refused(403, "DELETE", route)
    other.refused(403, "DELETE", f"/training-sets/{model['training_set']}")
    other.refused(403, "POST", f"/jobs/{model['job']}/cancel")
    owner.delete(route)
    reader.refused(404, "POST", f"{route}/predict", PROBE)
    assert shared_server.sql("SELECT action FROM audit ORDER BY id DESC LIMIT 1") == "model.delete"


def sees(client, model):
    """Whether the client sees the model, its set and its job. Every route must agree."""
    own, of_set = f"/models/{model['id']}", f"/training-sets/{model['training_set']}"
    routes = [own, f"/models/{model['name']}", f"{own}/export", f"{own}/held-out", of_set, f"{of_set}/runs",
              f"{of_set}?format=csv", f"/jobs/{model['job']}"]
    answers = {client.request("GET", route, expect=(200, 404)).status == 200 for route in routes}
    for collection, key in [("models", "id"), ("training-sets", "training_set"), ("jobs", "job")]:
        answers.add(model[key] in [item["id"] for item in client.get(f"/{collection}", limit=1000)["items"]])
    assert len(answers) == 1
    return answers.pop()


def test_a_private_run_hides_what_holds_it_even_once_deleted(shared_server):
    owner, other = shared_server.user("ann"), shared_server.user("bob")
    ids = owner.upload(planted_runs("secret") + planted_runs("secret", 1, visibility="private"))["ids"]
    model = owner.fit(select={"application": "secret"}, name="secret", **QUICK)
    assert (sees(owner, model), sees(shared_server, model), sees(other, model)) == (True, True, False)
    owner.post(f"/models/{model['id']}/predict", PROBE)
    other.refused(404, "POST", f"/models/{model['id']}/predict", PROBE)
    other.refused(404, "POST", f"/models/{model['id']}/refit")
    other.refused(404, "POST", "/models", {"training_set": model["training_set"]})
    assert f"no run {ids[-1]}" in other.refused(422, "POST", "/models", {"runs": ids})["message"]
    assert other.fit(select={"application": "secret"}, **QUICK)["run_count"] == 12
    owner.delete(f"/runs/{ids[-1]}")
    assert not sees(other, model)


def test_stale_does_not_tell_of_a_private_run(shared_server):
    owner, other = shared_server.user("ann"), shared_server.user("bob")
    runs = planted_runs("quiet", 14)
    owner.upload(runs[:12])
    routes = [f"/models/{user.fit(select={'application': 'quiet'}, **QUICK)['id']}" for user in (owner, shared_server)]
    owner.upload(runs[12], visibility="private")
    assert [user.get(route)["stale"] for user in (owner, other) for route in routes] == [True, True, False, False]
    owner.upload(runs[13])
    assert [other.get(route)["stale"] for route in routes] == [True, True]


def test_privacy_and_deletion_reach_a_loaded_model_on_another_daemon(server, launch):
    owner, other = server.user("ann"), server.user("bob")
    ids = owner.upload(planted_runs("turning"))["ids"]
    hidden = owner.fit(runs=ids, name="turning", **QUICK)
    deleted = owner.fit(runs=ids[1:], **QUICK)
    second = launch("--workers", 0, beside=server).user("bob")

    def statuses():
        return {second.request("POST", f"/models/{model['id']}/predict", PROBE, expect=(200, 404)).status
                for model in (hidden, deleted)}

    assert statuses() == {200}
    owner.patch(f"/runs/{ids[0]}", {"visibility": "private"})
    owner.delete(f"/models/{deleted['id']}")
    assert sees(owner, hidden) and not sees(other, hidden)
    wait_until(lambda: statuses() == {404})
    owner.patch(f"/runs/{ids[0]}", {"visibility": "lab"})
    assert sees(other, hidden)


@pytest.mark.concurrent
def test_more_models_than_the_cache_holds_answer_at_once(server):
    made = freeze(server, runs=server.upload(planted_runs("many"))["ids"])

    def fit_and_ask(_):
        route = f"/models/{server.fit(training_set=made['id'], **QUICK)['id']}/predict"
        return route, watts(server.post(route, PROBE))

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(fit_and_ask, range(70)))
        again = list(pool.map(lambda answer: watts(server.post(answer[0], PROBE)), answers * 2))
    assert again == [answer for _, answer in answers] * 2
    assert {job["attempts"] for job in server.get("/jobs")["items"]} == {1}
