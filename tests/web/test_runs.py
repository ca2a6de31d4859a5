"""Uploading, listing, plotting, reading and comparing runs."""

import csv

from selenium.webdriver.common.keys import Keys


def sweep(count, **more):
    return [{"application": "odd" if i % 2 else "even", "system": "s", "runtime": i, "nodes": 2, "power_sys": 100 + i,
             "counters": {"PAPI_TOT_CYC": 1000, "PAPI_TOT_INS": i}, **more} for i in range(1, count + 1)]


def test_a_dropped_file_shows_its_faults_and_takes_what_it_lacks(server, page):
    page.sign_in(server).drop("bad.csv", "application,system,runtime\r\na,s,1\r\na,s,fast\r\n").shows("bad.csv, line 3")
    assert page.text("mark").split() == ["3", "a,s,fast"]

    page.drop("bare.csv", "runtime\n5\n").shows("You can give the application")
    page.type("application", "heat", then=Keys.TAB).type("system", "theta", then=Keys.TAB).click("Store 1 run")
    assert server.count(application="heat", system="theta", runtime=5) == server.count() == 1
    page.drop("again.csv", "application,system,runtime\nheat,theta,5\n").shows("0 new runs to store; 1 already there")


def test_filter_sort_page_columns_and_export(server, page):
    server.upload(sweep(130))
    page.sign_in(server).shows("130 runs stored").choose("application", "odd").type("where", "runtim > 10")
    page.shows("did you mean 'runtime'", "[role=alert]").type("where", "runtime > 10").shows("60 runs selected")
    assert page.driver.switch_to.active_element.get_attribute("name") == "where"

    page.click("Runtime").find('[aria-label="Tick run 11"]').click()
    page.click("Next").shows("Rows 51 to 60").find('[aria-label="Tick run 111"]').click()
    assert [row["Runtime"] for row in page.table("Runs")] == [str(i) for i in range(111, 130, 2)]
    page.click("Previous").click("Columns…").type("added", "ipc").shows("instructions/cycle", "th")
    assert page.table("Runs")[0]["ipc"] == "0.011"

    page.click("Export all…").click("Download")
    assert len(list(csv.DictReader(page.downloaded("runs.csv").splitlines()))) == 60

    page.shows("2 ticked runs").click("Compare")
    runtime, _, _, energy = page.table("Quantity")
    assert (runtime["A"], runtime["B"], runtime["Change"]) == ("11 s", "111 s", "+909%")
    assert (energy["Quantity"], energy["A"]) == ("System energy per job", "2.442 kJ")
    page.type("b", "application == 'even'").shows("B is 65 runs").shows("95% interval")
    page.open("/runs?where=runtime<0").shows("No run matches")


def test_a_plot_says_what_it_leaves_out(server, page):
    server.upload(sweep(3500) + sweep(7, power_sys=None, version="unmetered"))
    server.patch("/runs/4", {"excluded": "noisy"})
    page.sign_in(server).open("/plot?x=runtime&y=power_sys&where=runtime<=4 and has(power_sys)").shows("All 4 selected")
    assert page.plots() == [{"x": "Runtime (s)", "y": "System power (W/node)",
                             "series": {"odd": [[1, 101], [3, 103]], "even": [[2, 102]], "Excluded": [[4, 104]]}}]
    page.type("x", "runtime - 2").find("[name=log_x]").click()
    page.shows("Showing 2 of 4 selected runs. 2 are not above 0")

    page.type("x", "ipc").type("where", Keys.DELETE).shows("7 lack one of the two values. This is a sample")
    plot, = page.plots()
    points = sum(plot["series"].values(), [])
    assert f"Showing {len(points):,} of 3,507 selected runs" in page.text() and plot["x"] == "ipc (instructions/cycle)"
    # The sample reaches the last runs, and does not fall in step with the two applications' turns.
    assert max(x for x, _ in points) > 3.49 and plot["series"].keys() >= {"odd", "even"}


def test_a_run_with_regions_and_a_long_trace(server, page):
    region = {"name": "solve", "runtime": 4, "counters": {"PAPI_TOT_CYC": 400, "PAPI_TOT_INS": 100}}
    server.upload({"application": "a", "system": "s", "runtime": 9000, "nodes": 4, "regions": [region],
                   "counters": {"PAPI_TOT_CYC": 2e12, "PAPI_TOT_INS": 3e12}})
    trace = "".join(f"{second},{900 if second == 4321 else 200}\n" for second in range(9001))
    server.post("/runs/1/measurements", "seconds,power_sys\n" + trace)
    page.sign_in(server).open("/runs/1").shows("Thinned to at most 4,000 samples")
    samples, = page.plots()[0]["series"].values()
    assert [4321, 900] in samples and len(samples) <= 4000
    assert page.table("Power and energy")[0]["Energy"] == "7.203 MJ"
    instructions = page.table("Counters")[1]
    assert (instructions["Count"], instructions["Rate"]) == ("3,000,000,000,000", "1.5")

    page.click("solve").shows("Derived metrics of solve")
    assert page.table("Counters")[1]["Rate"] == page.table("Derived metrics")[0]["Value"] == "0.25"
    page.click("Exclude…").type("reason", "shared node").shows("Excluded from training sets: shared node")
    page.click("Include again")
    assert server.get("/runs/1")["excluded"] is None
    page.open("/runs/2").shows("no run 2", "[role=alert]")


def test_a_doubtful_metric_carries_its_warning(server, page):
    server.upload({"application": "a", "system": "s", "counters": {"PAPI_L2_TCM": 30, "PAPI_L2_TCA": 10}})
    ratio, = page.sign_in(server).open("/runs/1").table("Derived metrics")
    assert ratio["Value"] == "3" and "impossible_fraction" in ratio["Metric"]
