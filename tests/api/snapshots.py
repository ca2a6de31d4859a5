"""Writes the files that are taken from a real database: `schema`, or `dump VERSION`. The Makefile runs it."""

import contextlib
import json
import re
import subprocess
import sys

from support import ROOT, STREAM, Daemon, environment, joulebookd, open_folder, running_postgres
from wire import run

SCHEMA = ROOT / "schema/schema.sql"
DUMPS = ROOT / "tests/api/dumps"
SCHEMA_HEADER = "-- The schema that migrations/ produces, as written by `make schema`.\n\n"


def dump_schema(postgres, conninfo):
    """Without pg_dump's comments and session settings, which differ between its versions."""
    text = subprocess.check_output([postgres.bin / "pg_dump", "--schema-only", "--schema=joulebook", "--no-owner",
                                    "--no-privileges", conninfo], text=True, env=environment())
    noise = r"^(--|-- Name: .*|-- (Dumped|PostgreSQL) .*|\\.*|SET (?!check_function)\w+ = .*;|SELECT pg_catalog.*)\n"
    return re.sub(r"\n{3,}", "\n\n", re.sub(noise, "", text, flags=re.M)).strip() + "\n"


def fill(server):
    """Stores some of everything, and returns the routes that show it."""
    ids = server.upload(STREAM.read_bytes())["ids"]
    regions = [{"name": "solve", "calls": 3, "runtime": 0.5, "counters": {"PAPI_TOT_CYC": 4e8}}]
    server.user("Zoë").upload(run(1, visibility="private", regions=regions, tags={"née": "x"}, input="n=4"))
    server.patch(f"/runs/{ids[-1]}", {"excluded": "warm-up"})
    models = [server.fit(runs=ids, method=method, targets=["power_sys"])["id"] for method in ("mummi", "auto")]
    server.upload([run(100 / ranks + 1, "scaled", num_mpi=ranks, nodes=1) for ranks in (1, 2, 4, 8, 16, 32)])
    scaling = server.fit(select={"application": "scaled"}, kind="scaling", targets=["runtime"])["id"]
    return ["/runs", "/users", "/training-sets", f"/models/{scaling}/predict?num_mpi=24&nodes=1",
            *(f"/models/{model}/predict?run={ids[0]}" for model in models)]


def write_schema(postgres):
    joulebookd("migrate", "--database", postgres.conninfo())
    SCHEMA.write_text(SCHEMA_HEADER + dump_schema(postgres, postgres.conninfo()))


def write_dump(postgres, version):
    DUMPS.mkdir(exist_ok=True)
    with open_folder() as folder, contextlib.ExitStack() as cleanup:
        server = Daemon(folder / "log", postgres.conninfo())
        cleanup.callback(server.stop)
        replies = {route: server.get(route) for route in fill(server.start())}
        joulebookd("backup", DUMPS / f"{version}.dump", *server.database_flags)
    (DUMPS / f"{version}.json").write_text(json.dumps(replies) + "\n")


if __name__ == "__main__":
    with running_postgres() as cluster:
        {"schema": write_schema, "dump": write_dump}[sys.argv[1]](cluster, *sys.argv[2:])
