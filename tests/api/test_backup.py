"""Backup and restore, and the backups of earlier releases."""

import json

import pytest

from snapshots import DUMPS, fill
from support import STREAM, Client, joulebookd, psql
from wire import run


def assert_holds(now, then, where):
    """Later versions may add fields and reword messages, but keep every other value."""
    if isinstance(then, dict):
        for key in then.keys() - {"message"}:
            assert_holds(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where} {index}")
    else:
        assert now == (pytest.approx(then, rel=1e-9, abs=0) if isinstance(then, float) else then), where


def test_a_restored_database_answers_as_the_original(server, postgres, launch, folder):
    routes = fill(server)
    backup, target = folder / "lab.dump", postgres.new_database()
    joulebookd("backup", backup, "--database", server.database + " password=unused")
    assert backup.stat().st_mode & 0o777 == 0o600
    joulebookd("restore", backup, "--database", target)

    copy = Client(launch(database=target, token=server.token), server.token)
    for route in routes:
        assert copy.get(route) == server.get(route)
    assert copy.upload(STREAM.read_bytes())["created"] == 0
    assert copy.upload(run(99))["created"] == 1
    assert "not empty" in joulebookd("restore", backup, "--database", target, expect=1).stderr


def test_a_damaged_backup_restores_nothing(postgres, folder):
    whole, cut, target = DUMPS / "0.1.0.dump", folder / "cut.dump", postgres.new_database()
    cut.write_bytes(whole.read_bytes()[:-2000])
    assert "nothing was restored" in joulebookd("restore", cut, "--database", target, expect=1).stderr
    joulebookd("restore", whole, "--database", target)
    assert psql(target, "SELECT count(*) FROM model") == "3"


def test_a_failed_backup_keeps_the_earlier_one(postgres, folder):
    backup = folder / "lab.dump"
    backup.write_text("earlier")
    joulebookd("backup", backup, "--database", postgres.new_database(), expect=1)
    assert [file.read_text() for file in folder.iterdir()] == ["earlier"]


@pytest.mark.parametrize("dump", sorted(DUMPS.glob("*.dump")), ids=lambda path: path.stem)
def test_the_backup_of_every_release_opens(dump, postgres, launch):
    target = postgres.new_database()
    joulebookd("restore", dump, "--database", target)
    server = launch(database=target)
    for route, reply in json.loads(dump.with_suffix(".json").read_text()).items():
        assert_holds(server.get(route), reply, route)
    assert server.upload(STREAM.read_bytes())["created"] == 0
