"""Catalogues, and derived metrics of runs and regions."""

import json

import pytest
from support import multipart

CHIP = [
    {"EventName": "LOADS", "EventCode": "0x1"},
    {"MetricName": "miss_percent", "MetricExpr": "MISSES / LOADS", "ScaleUnit": "100%", "MetricGroup": "Cache;Memory",
     "BriefDescription": "Loads that miss"},
    {"MetricName": "load-latency", "MetricExpr": "wait * Later", "MetricGroup": "Latency", "ScaleUnit": "1ns"},
    {"MetricName": "later", "MetricExpr": "2 * miss_percent"},
    {"MetricName": "threads", "MetricExpr": "(SIBLING if #SMT_on else LOADS) / duration_time"},
    {"MetricName": "bus", "MetricExpr": "nest@BYTES\\,chip\\=?@ * 2"},
    {"MetricName": "work", "MetricExpr": "INST_RETIRED.ANY / cycles"},
]


@pytest.fixture(scope="module")
def lab(shared_server):
    shared_server.post("/catalogs", CHIP, name="chip", expect=201)
    return shared_server


def new_run(lab, **fields):
    return lab.upload({"application": "a", "system": "s", "runtime": 2} | fields)["ids"][0]


def values(lab, run, **query):
    return {item["name"]: item["value"] for item in lab.get(f"/runs/{run}/derived-metrics", **query)["items"]}


def metrics(**expressions):
    return [{"MetricName": name, "MetricExpr": text} for name, text in expressions.items()]


def test_search(lab):
    def names(**query):
        return [item["name"] for item in lab.get("/derived-metrics", **query)["items"]]

    assert names(q="LATENCY") == names(group="latency") == ["load-latency"]
    assert names(q="miss memory", catalog="Chip") == ["miss_percent"]
    assert lab.get("/derived-metrics", name="load-latency")["items"][0]["events"] == ["wait", "MISSES", "LOADS"]
    assert "'chip'" in lab.refused(422, "GET", "/derived-metrics", catalog="chop")["message"]
    first = lab.get("/derived-metrics", limit=len(names(catalog="papi")) + 1)
    assert names(cursor=first["next_cursor"])[0] == "load-latency"


def test_built_in_metrics_have_units_and_descriptions(lab):
    items = lab.get("/derived-metrics", catalog="papi")["items"]
    assert len(items) == lab.get("/catalogs/papi")["metric_count"] > 40
    assert all(item["unit"] and item["description"] and item["groups"] for item in items)
    assert all(event.startswith("PAPI_") for item in items for event in item["events"])


@pytest.mark.parametrize("scope, share", [("total", 1), ("per_node", 2), ("per_processor", 8)])
def test_built_in_values_hold_in_every_scope(lab, scope, share):
    counts = {"PAPI_TOT_CYC": 8000, "PAPI_TOT_INS": 4000, "PAPI_FP_OPS": 1600, "PAPI_L1_DCM": 80, "PAPI_L2_DCM": 16}
    run = new_run(lab, nodes=2, num_mpi=8, power_sys=100, counter_scope=scope,
                  counters={name: count / share for name, count in counts.items()})
    expected = {"ipc": 0.5, "cpi": 2, "flops": 800, "flops_per_watt": 4, "energy": 400, "edp": 800, "l1d_mpki": 20,
                "l2d_miss_ratio": 0.2, "scaling_factor": 1000}
    found = values(lab, run)
    assert {name: found[name] for name in expected} == expected and "l3_mpki" not in found


def test_a_value_that_rests_on_an_unstated_scope_warns(lab):
    def warned(**fields):
        run = new_run(lab, power_sys=100, counters={"PAPI_FP_OPS": 8}, **fields)
        return {item["name"] for item in lab.get(f"/runs/{run}/derived-metrics")["items"] if "warnings" in item}

    assert warned(nodes=2, num_mpi=8) == {"flops", "flops_per_watt"}
    assert warned(nodes=2, num_mpi=8, counter_scope="total") == warned(num_mpi=1) == set()


def test_more_misses_than_accesses_warn(lab):
    run = new_run(lab, counters={"PAPI_L2_TCM": 30, "PAPI_L2_TCA": 10, "PAPI_L3_TCM": 30, "PAPI_TOT_INS": 100})
    items = lab.get(f"/runs/{run}/derived-metrics")["items"]
    assert [(item["name"], item["value"], item["warnings"][0]["code"]) for item in items if "warnings" in item] == [
        ("l2_miss_ratio", 3, "impossible_fraction")]


def test_references_take_the_value_before_its_scale(lab):
    run = new_run(lab, counters={"misses": 5, "loads": 20, "WAIT": 6})
    assert values(lab, run, catalog="chip") == {"miss_percent": 25, "load-latency": 3, "later": 0.5}
    assert lab.count(ids=run, where="miss_percent == 25 and `metric:chip:load-latency` == 3") == 1


def test_division_by_zero_is_null_and_a_missing_event_is_named(lab):
    run = new_run(lab, counters={"misses": 5, "loads": 0})
    assert values(lab, run, name="miss_percent") == {"miss_percent": None}
    route = f"/runs/{new_run(lab, counters={'wait': 1})}/derived-metrics"
    assert "needs MISSES, LOADS," in lab.refused(422, "GET", route, catalog="chip", name="load-latency")["message"]
    assert lab.get(route, catalog="chip", group="cache", unavailable=True)["unavailable"] == [
        {"name": "miss_percent", "lacks": ["MISSES", "LOADS"]}]
    assert "'ipc'" in lab.refused(422, "GET", route, name="ipx")["message"]


def test_literals_come_from_the_request_or_else_the_system(lab):
    run = new_run(lab, system="smt", counters={"loads": 20, "sibling": 8})
    assert "#smt_on" in lab.refused(422, "GET", f"/runs/{run}/derived-metrics", name="threads")["message"]
    system = next(item for item in lab.get("/systems")["items"] if item["name"] == "smt")
    lab.patch(f"/systems/{system['id']}", {"properties": {"SMT_on": 1}})
    assert values(lab, run, name="threads") == {"threads": 4}
    assert values(lab, run, name="threads", literals="#smt_ON = 0") == {"threads": 10}
    assert lab.count(where="threads == 4") == 1


def test_instances_and_substitutes(lab):
    run = new_run(lab, counters={"nest/BYTES,chip=0/": 1, "nest/bytes,chip=8/": 5, "cycles": 10, "instructions": 30})
    items = lab.get(f"/runs/{run}/derived-metrics", catalog="chip")["items"]
    assert [(item.get("instance"), item["value"]) for item in items] == [(0, 2), (8, 10), (None, 3)]
    assert items[2]["substitutes"] == {"INST_RETIRED.ANY": "PAPI_TOT_INS", "cycles": "PAPI_TOT_CYC"}


def test_a_fallback_is_not_passed_off_as_measured(lab):
    lab.post("/catalogs", metrics(aborts="tx if has_event(tx) else 0"), name="optional")
    for counters, unmeasured in [({"tx": 0}, None), ({}, True)]:
        item, = lab.get(f"/runs/{new_run(lab, counters=counters)}/derived-metrics", name="aborts")["items"]
        assert (item["value"], item.get("unmeasured")) == (0, unmeasured)


def test_regions(lab):
    run = new_run(lab, job_id="with regions", regions=[
        {"name": name, "parent": parent, "runtime": 1, "counters": {"PAPI_TOT_CYC": 10, "PAPI_TOT_INS": count}}
        for name, parent, count in [("solve", None, 10), ("dot", None, 20), ("dot", "solve", 30)]])
    assert values(lab, run, region="solve")["ipc"] == 1
    assert [values(lab, run, region="dot", parent=parent)["ipc"] for parent in ["", "solve"]] == [2, 3]
    for region, words in [("dot", "parent="), ("solv", "'solve'")]:
        assert words in lab.refused(422, "GET", f"/runs/{run}/derived-metrics", region=region)["message"]


def test_standard_metrics_are_inherited(lab):
    core = [{"ArchStdEvent": "Idle"}, {"ArchStdEvent": "busy", "MetricExpr": "1 - idle"}]
    assert "'Idle'" in lab.refused(422, "POST", "/catalogs", core, name="core")["message"]
    standard = [entry | {"ScaleUnit": "100%"} for entry in metrics(idle="0.25", busy="0")]
    lab.post("/catalogs", standard, name="standard")
    assert lab.post("/catalogs", core, name="core")["warnings"] == []
    lab.post("/catalogs", metrics(idle="1"), name="rival")
    assert "base=" in lab.refused(422, "POST", "/catalogs", core, name="core")["message"]
    lab.post("/catalogs", core, name="core", base="standard")
    lab.delete("/catalogs/standard")
    assert values(lab, new_run(lab), catalog="core") == {"idle": 25, "busy": 75}


def test_sibling_files_as_editors_save_them(lab):
    files = [(f"{name}.json", json.dumps(metrics(**{name: text}), indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
             for name, text in [("first", "second + 1"), ("second", "2")]]
    body, headers = multipart(files)
    lab.post("/catalogs", body, headers=headers, name="siblings")
    assert values(lab, new_run(lab), catalog="siblings") == {"first": 3, "second": 2}


@pytest.mark.parametrize("entries, words", [
    (metrics(a="b", b="1 + c", c="a"), "a -> b -> c -> a"), (metrics(a="1 + $"), "metric 'a': column 5"),
    (metrics(**{f"m{i}": f"m{i + 1} + m{i + 1}" for i in range(60)}), "parts"),
    (metrics(**{f"m{i}": f"m{i + 1}" for i in range(4000)}), "levels deep"),
    (metrics(**{f"m{i + 1}": f"m{i}" for i in range(4000)}), "levels deep"),
    ([{"MetricName": "a", "MetricExpr": "1", "ScaleUnit": "ns"}], "entry 1: ScaleUnit"),
    ([{"MetricName": "a"}], "MetricExpr"), ([], "no metric"), ({"MetricName": "a"}, "array"),
])
def test_a_bad_catalogue_leaves_the_old_one(lab, entries, words):
    assert words in lab.refused(422, "POST", "/catalogs", entries, name="chip")["message"]
    assert lab.get("/catalogs/chip", format="perf") == CHIP[1:]


def test_who_may_change_a_catalogue(lab):
    ann, bob = lab.user("ann"), lab.user("bob")
    catalog = ann.post("/catalogs", metrics(one="1"), name="Hers", expect=201)["id"]
    assert ann.post("/catalogs", metrics(one="1", two="2"), name="hers", expect=200)["metric_count"] == 2
    assert lab.call("PUT", f"/catalogs/{catalog}", metrics(three="3"))["owner"] == "ann"
    bob.refused(403, "POST", "/catalogs", metrics(one="1"), name="hers")
    bob.refused(403, "DELETE", f"/catalogs/{catalog}")
    lab.refused(409, "POST", "/catalogs", metrics(one="1"), name="PAPI")
    lab.refused(409, "DELETE", "/catalogs/papi")
    ann.delete(f"/catalogs/{catalog}")
    assert catalog not in [item["id"] for item in lab.get("/catalogs")["items"]]


def test_own_metrics(lab):
    cat = lab.user("cat")
    run = new_run(lab, input="cells=50", counters={"PAPI_TOT_CYC": 10, "PAPI_TOT_INS": 20})
    metric = {"name": "pace", "expression": "ipc * param:cells / runtime", "unit": "1/s", "groups": ["Mine"]}
    made = cat.post("/derived-metrics", metric, expect=201)
    assert (made["catalog"], made["unit"], made["scale"]) == ("cat", "1/s", 1)
    cat.post("/derived-metrics", metric | {"scale": 2}, expect=200)
    assert values(lab, run, catalog="cat") == {"pace": 100}
    assert "cycle" in cat.refused(422, "POST", "/derived-metrics", metric | {"expression": "pace"})["message"]
    cat.delete("/derived-metrics", name="Pace")
    cat.refused(404, "DELETE", "/derived-metrics", name="pace")


def test_a_power_is_not_silently_taken_for_exclusive_or(lab):
    own = {"name": "square", "expression": "runtime ^ 2"}
    assert "not a power" in lab.refused(422, "POST", "/derived-metrics", own)["message"]
    [warning] = lab.post("/catalogs", metrics(square="runtime ^ 2", either="a ^ b"), name="powers")["warnings"]
    assert warning["code"] == "doubtful_expression" and "'square'" in warning["message"]
