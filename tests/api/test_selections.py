"""Selections, where=, sort= and columns=, and that the SQL compiler and the evaluator mean the same."""

import random

import pytest

RUNS = [
    {"runtime": 10, "num_mpi": 1, "version": "1.0", "power_sys": 100, "input": "n=100 ckp L1=2",
     "started_at": "2024-01-01T00:00:00Z", "tags": {"Compiler": "gcc"},
     "counters": {"PAPI_TOT_CYC": 1000, "PAPI_TOT_INS": 500, "branch-misses": 5}},
    {"runtime": 20, "num_mpi": 4, "nodes": 2, "version": "it's", "power_sys": 200, "parameters": {"N": 200},
     "started_at": "2024-06-01T12:00:00Z", "tags": {"compiler": "icc"},
     "counters": {"PAPI_TOT_CYC": 1000, "PAPI_TOT_INS": 2000, "PAPI_L2_TCM": 30, "cpu/event=1,umask=2/": 7}},
    {"runtime": 30, "num_mpi": 4, "excluded": "noisy", "counters": {"PAPI_TOT_CYC": 1000, "PAPI_TOT_INS": 1000}},
    {"runtime": 40, "system": "Ölberg"},
]


@pytest.fixture(scope="module")
def lab(shared_server):
    shared_server.upload(RUNS, application="Heat", system="s")
    return shared_server


def runtimes(lab, query):
    return [run["runtime"] for run in lab.get("/runs", query={"application": " HEAT "} | query)["items"]]


@pytest.mark.parametrize("query, expected", [
    ({"system": "ÖLBERG"}, [40]), ({"num_mpi": 4}, [20, 30]), ({"param:n": "2e2"}, [20]), ({"tag:none": "x"}, []),
    ({"tag:COMPILER": "gcc"}, [10]), ({"counter:papi_l2_tcm": 30}, [20]), ({"excluded": True}, [30]),
    ({"job_energy_sys": 8000}, [20]), ({"started_at": "2024-06-01T14:00:00+02:00"}, [20]), ({"ids": "1, 3"}, [10, 30]),
    ({"owner": "Admin", "visibility": "lab", "upload": 1}, [10, 20, 30, 40]), ({"application": "none"}, []),
])
def test_keys(lab, query, expected):
    assert runtimes(lab, query) == expected


@pytest.mark.parametrize("where, expected", [
    ("runtime > 10 and (num_mpi == 1 or PAPI_L2_TCM / PAPI_TOT_CYC > 0.01)", [20]),
    ("runtime==40 OR ipc>=2", [20, 40]), ("not PAPI_L2_TCM > 50", [20]), ("not has(ipc)", [40]),
    ("runtime / (num_mpi - 1) > 0", [20, 30]), ("runtime * 1e300 * 1e300 > 0", []),
    ("runtime * 1e-300 * 1e-300 == 0", [10, 20, 30, 40]), ("cycles > 0 and not excluded", [10, 20]),
    ("excluded == true", [30]), ("param:`ckp L1` == 2", [10]), ("n > 150", [20]), ("tag:compiler != 'gcc'", [20]),
    ("version == 'it''s'", [20]), ('" ölberg" == system', [40]), ("system != 'S'", [40]),
    ("started_at < '2024-03-01'", [10]), ("`branch-misses` == 5", [10]), ("cpu@event=1\\,umask=2@ == 7", [20]),
    ("branch_mpki == 10", [10]), ("edp > 1e+5", [20]), ("version == '''; DROP TABLE run; --'", []),
])
def test_where(lab, where, expected):
    assert runtimes(lab, {"where": where}) == expected


@pytest.mark.parametrize("query, words", [
    ({"where": "runtme > 1"}, "column 1: no field, metric, counter, parameter or tag is named 'runtme'; did you mean"),
    ({"where": "1 < PAPI_L2_TMC"}, "did you mean 'PAPI_L2_TCM'"), ({"where": "tag:compilr == 'x'"}, "'tag:"),
    ({"where": "nodes = 2"}, "column 7: unexpected '='; write '=='"), ({"where": "1 < runtime < 5"}, "do not chain"),
    ({"where": "runtime ^ 2 > 4"}, "not a power"), ({"where": "version == 1.0"}, "version is text"),
    ({"where": "application == heat"}, "'quotes'"), ({"where": "counter_scope == 'totl'"}, "'total'"),
    ({"where": "started_at > 'May'"}, "is no time"), ({"where": "energy_sys > 1"}, "node_energy_sys or job_energy_sys"),
    ({"where": "(" * 500 + "1" + ")" * 500}, "nested"), ({"where": "1" + "+1" * 600}, "operations"),
    ({"where": " "}, "empty"), ({"application": ""}, "empty"), ({"ids": "1,"}, "whole numbers"),
    ({"where": "rates.PAPI_L2_TCM > 1"}, "COUNTER / PAPI_TOT_CYC"), ({"where": "nodes == null"}, "has(NAME)"),
    ({"runtime": ">5"}, "where="), ({"sort": "ipcc"}, "'ipc'"), ({"columns": "ipc,version"}, "numbers"),
])
def test_refusals_name_the_cause(lab, query, words):
    assert words in lab.refused(422, "GET", "/runs", query=query)["message"]


def test_an_unknown_choice_names_its_field(lab):
    assert lab.refused(422, "GET", "/runs", visibility="public")["details"][0]["field"] == "visibility"
    assert lab.refused(422, "POST", "/tokens", {"role": "boss"})["details"][0]["field"] == "role"


@pytest.mark.parametrize("sort, expected", [
    ("-ipc", [20, 30, 10, 40]), ("PAPI_TOT_INS", [10, 30, 20, 40]), ("branch-misses", [10, 20, 30, 40]),
    ("param:ckp L1", [10, 20, 30, 40]), ("0 - runtime", [40, 30, 20, 10]), ("system", [10, 20, 30, 40]),
])
def test_sorting_pages(lab, sort, expected):
    found, cursor = [], {}
    while cursor is not None:
        page = lab.get("/runs", application="heat", sort=sort, limit=1, **cursor)
        found += [run["runtime"] for run in page["items"]]
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert found == expected


def test_text_matches_however_it_was_typed(lab):
    lab.upload({"application": "typed", "system": "s", "runtime": 1, "tags": {"caf\u00e9": "cr\u00e8me 2"}})
    name, value = "tag:cafe\u0301", "cre\u0300me\u00a02"
    assert lab.count(query={name: f" {value} "}) == lab.count(where=f"`{name}` == '{value}'") == 1


def test_names_ignore_case_in_any_alphabet(lab):
    ids = lab.upload([{"runtime": 1, "parameters": {f"{name}x": size}, "tags": {name: "fine"}}
                      for name, size in [("Δ", 2), ("δ", 1)]], application="greek", system="s")["ids"]
    assert lab.count(where="`δX` > 0 and `δX` < 3 and tag:`Δ` == 'fine'") == lab.count(query={"tag:δ": "fine"}) == 2
    assert [run["id"] for run in lab.get("/runs", application="greek", sort="param:Δx")["items"]] == ids[::-1]


def test_a_stored_metric_does_not_take_over_a_parameters_name(lab):
    lab.user("dan").post("/derived-metrics", {"name": "n", "expression": "runtime * 100"})
    assert runtimes(lab, {"where": "n > 150"}) == [20]
    assert runtimes(lab, {"where": "metric:n > 2500"}) == [30, 40]


@pytest.mark.parametrize("selection, words", [
    ({"version": 1.10}, "in quotes"), ({"tag:compiler": ["gcc", 12.0]}, "in quotes"),
    ({"parameters": {"n": 100}}, "param:NAME"), ({"job_id": 12345}, "holds no runs"),
])
def test_selections_in_json(lab, selection, words):
    assert words in lab.refused(422, "POST", "/training-sets", {"select": selection})["message"]


def test_columns(lab):
    run = lab.get("/runs", ids=2, columns="ipc, max(cpi, 3),branch_mpki")["items"][0]
    assert run["metrics"] == {"ipc": 2, "max(cpi, 3)": 3, "branch_mpki": None}


def test_private_runs_give_no_names_away(lab):
    owner, other = lab.user("ann"), lab.user("bob")
    owner.upload({"application": "secret", "system": "s", "visibility": "private", "counters": {"hidden_event": 1},
                  "parameters": {"hidden_size": 1}, "tags": {"hidden_word": "x"}})
    for name in ["hidden_event", "param:hidden_size", "tag:hidden_word"]:
        assert owner.count(where=f"has({name})") == 1
        other.refused(422, "GET", "/runs", where=f"has({name})")
        assert name in owner.refused(422, "GET", "/runs", where=f"has({name[:-1]})")["message"]
        assert name not in other.refused(422, "GET", "/runs", where=f"has({name[:-1]})")["message"]
    assert other.count(application="secret") == other.count(where="application == 'secret'") == 0


NUMBERS = [0, 1, 2, 3, 0.1, 7.5, 1e9, 2.0**53, 9e18, 1e100, 1e150, 1e160, 1e300, 1.7e308,
           1e-100, 1e-160, 1e-300, 5e-324]
NAMES = ["a", "b", "param:p", "runtime", "nodes", "processors", "power_sys", "job_energy_sys", "ipc", "flops", "#k",
         "branch_mpki", "nruntime", "excluded", "NaN", "(tag:t < 'm')", "(version == tag:t)", "(system == 'ODD')",
         "(started_at >= '2024-01-02')", "has(tag:t)"]
OPERATORS = ["+", "-", "*", "/"] * 5 + ["%", "<", "<=", ">", ">=", "==", "!=", "and", "or", "&", "|"]
FORMS = ["-{}", "(not {})", "min({}, {})", "max({}, {})", "d_ratio({}, {})", "({} if {} else {})", "has({})",
         "({} ^ (nodes > {}))", "per_job({})", "per_node({})", "per_processor({})"]


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([repr(rng.choice(NUMBERS)), rng.choice(NAMES), rng.choice(NAMES[:3])])
    form = f"({{}} {rng.choice(OPERATORS)} {{}})" if rng.random() < 0.7 else rng.choice(FORMS)
    return form.format(*(random_expression(rng, depth - 1) for _ in range(form.count("{}"))))


def random_run(rng, number):
    def some(values):
        return {name: value for name, value in values.items() if rng.random() < 0.8}

    events = ["a", "b", "PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_FP_OPS", "branch-misses:u"]
    return {"job_id": str(number), "system": ["odd", "even"][number % 2], "runtime": rng.uniform(1, 9)} | some({
        "counters": some({name: rng.choice(NUMBERS) for name in events}), "power_sys": rng.uniform(50, 300),
        "parameters": {rng.choice("pP"): rng.choice(NUMBERS) * rng.choice([1, -1])}, "nodes": rng.choice([1, 3]),
        "num_mpi": rng.choice([3, 7]), "tags": {"t": rng.choice("aZé")}, "version": rng.choice("aZé"),
        "counter_scope": rng.choice(["total", "per_node", "per_processor"]),
        "counter_mode": rng.choice(["user", "all"]), "excluded": rng.choice([None, "odd"]),
        "started_at": f"2024-01-0{rng.randint(1, 3)}T00:00:00Z"})


def test_evaluator_and_sql_agree_to_the_bit(server):
    """columns= is computed in C and where= in SQL, so each run's column is put to where= as the value to match."""
    rng = random.Random(6)
    server.upload([random_run(rng, number) for number in range(24)], application="random")
    server.patch(f"/systems/{server.get('/systems')['items'][0]['id']}", {"properties": {"K": 2.5}})
    outcomes = set()
    for _ in range(60):
        texts = [random_expression(rng, depth) for depth in (1, 2, 3, 4)]
        runs = server.get("/runs", columns=",".join(texts))["items"]
        checks = []
        for text in texts:
            values = {run["id"]: run["metrics"][text] for run in runs if run["metrics"][text] is not None}
            outcomes |= {run["metrics"][text] and 1 for run in runs}
            expected = "".join(f"{value!r} if id == {run} else " for run, value in values.items()) + "NaN"
            checks.append(f"({text} == ({expected}) if has({text}) else not has({expected}))")
        assert len(server.get("/runs", where=" and ".join(checks))["items"]) == 24, texts
    assert outcomes == {None, 0, 1}
