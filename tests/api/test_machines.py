"""More than one machine: worker processes, failover to a replica, and PgBouncer."""

import contextlib
import subprocess

import pytest

from support import STREAM, Postgres, psql, wait_until
from wire import is_ready, run

pytestmark = pytest.mark.concurrent


def do_main_job(server):
    ids = server.upload(STREAM.read_bytes())["ids"]
    model = server.fit(runs=ids, method="mummi", targets=["power_sys"])
    return server.get(f"/models/{model['id']}/predict", run=ids[0])["predictions"][0]["power_sys"]["value"]


def test_a_worker_process_runs_the_jobs_of_a_daemon_without_any(launch):
    server = launch("--workers", 0)
    launch(command="worker", beside=server)
    assert do_main_job(server) > 0


def test_failover_to_a_promoted_replica(own_postgres, folder, launch):
    primary, replica = own_postgres, Postgres(folder / "replica")
    replica.run("pg_basebackup", "-d", primary.conninfo(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(replica.start().crash)
        psql(primary.conninfo(), "ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()")
        wait_until(lambda: psql(primary.conninfo(), "SELECT sync_state FROM pg_stat_replication") == "sync")
        server = launch(database=f"host={replica.folder},{primary.folder} user=postgres dbname=postgres "
                                 "target_session_attrs=read-write")
        acknowledged = server.upload(run(1))["ids"]
        primary.crash()
        server.refused(503, "POST", "/runs", run(2))
        replica.run("pg_ctl", "-w", "promote")
        wait_until(lambda: is_ready(server), "the daemon to find the new primary")
        assert server.upload(run(1))["ids"] == acknowledged
        assert do_main_job(server) > 0
        server.stop()


@pytest.fixture
def pgbouncer(postgres, folder):
    """In session mode, with nothing else changed, in front of a new database. Yields its connection string."""
    home = Postgres(folder / "bouncer")
    (folder / "users").write_text('"postgres" ""\n')
    (folder / "bouncer.ini").write_text(
        f"[databases]\nlab = {postgres.new_database()}\n"
        f"[pgbouncer]\npool_mode = session\nunix_socket_dir = {home.folder}\nlisten_port = 5432\n"
        f"auth_type = trust\nauth_file = {folder}/users\n")
    for name in ("users", "bouncer.ini"):
        (folder / name).chmod(0o644)
    with subprocess.Popen(["/usr/sbin/pgbouncer", "-q", folder / "bouncer.ini"], user=home.user) as process:
        try:
            wait_until((home.folder / ".s.PGSQL.5432").exists, "PgBouncer")
            yield home.conninfo("lab")
        finally:
            process.terminate()


def test_behind_pgbouncer(pgbouncer, launch):
    server = launch(database=pgbouncer)
    first = do_main_job(server)
    # The second daemon gets the first one's database sessions, which have had the same statements prepared.
    server.stop()
    assert do_main_job(server.start()) == first
