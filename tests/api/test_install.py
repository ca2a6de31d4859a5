"""Installed from a clone or from the package, and with the sources gone, the programs do the main job."""

import json
import os
import shutil
import subprocess

import pytest

from support import BUILD, ROOT, environment

pytestmark = pytest.mark.packaging


def shell(*command, cwd=ROOT, **variables):
    plain = {name: value for name, value in environment(**variables).items() if not name.startswith("MAKE")}
    done = subprocess.run(command, cwd=cwd, env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_installed(prefix, folder, launch):
    server = launch(database=folder / "data", program=prefix / "bin/joulebookd", cwd="/")
    example = prefix / "share/doc/joulebook/examples/mummi-stream.csv"
    uploaded = shell(prefix / "bin/joulebook", "upload", "--json", example, cwd="/", JOULEBOOK_URL=server.url,
                     JOULEBOOK_TOKEN=server.token)
    model = server.fit(runs=json.loads(uploaded)["ids"], method="mummi", targets=["power_sys"])
    assert model["targets"]["power_sys"]["error"]["mape"] < 10
    assert server.send("GET", "/chart.min.js").status == 200
    assert len(list(prefix.glob("share/man/man?/joulebook*"))) == 2


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this copy is not a git checkout")
def test_from_a_clone(folder, launch):
    shell("git", "clone", "-q", ROOT.as_uri(), folder / "clone")
    shell("make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0", "install", f"DESTDIR={folder}", "PREFIX=/opt",
          cwd=folder / "clone")
    shutil.rmtree(folder / "clone")
    check_installed(folder / "opt", folder, launch)


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="only Debian and its kin have packages of this kind")
def test_from_the_package(folder, launch):
    shell("make", "-s", "deb", f"BUILD={os.path.relpath(BUILD, ROOT)}")
    package = max(BUILD.glob("joulebook_*.deb"), key=os.path.getmtime)
    assert {"libpq5", "postgresql"} <= set(shell("dpkg-deb", "--field", package, "Depends").replace(",", " ").split())
    shell("dpkg-deb", "--extract", package, folder / "root")
    assert "ExecStart=/usr/bin/joulebookd serve" in (folder / "root/lib/systemd/system/joulebook.service").read_text()
    check_installed(folder / "root/usr", folder, launch)
