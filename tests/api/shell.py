"""Runs the joulebook command with a home, a /sys and a PATH of its own, against one given address."""

import contextlib
import json
import os
import socket
import subprocess

from support import CLIENT, PATIENCE_S, SANITIZER_REPORT


@contextlib.contextmanager
def dead_address():
    """An address that refuses connections, and that nothing else can take meanwhile."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


class Shell:
    def __init__(self, home, server):
        self.home, self.server = home, server
        self.spool = home / "state/joulebook/spool"
        self.application = home.name
        (home / "bin").mkdir()
        # Built from nothing, so that no proxy, batch system or login of the tester's reaches the client.
        self.env = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")} | {
            "PATH": f"{home}/bin:/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(home),
            "XDG_CONFIG_HOME": f"{home}/config", "XDG_STATE_HOME": f"{home}/state", "XDG_DATA_HOME": f"{home}/data",
            "JOULEBOOK_URL": server.url, "JOULEBOOK_TOKEN": server.token, "JOULEBOOK_RETRY": "0",
            "JOULEBOOK_SYSFS": f"{home}/sys"}
        self.program("nvidia-smi", "exit 9")

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else str(content).encode())
        return path

    def program(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def start(self, *arguments, env=None, **options):
        """A variable set to None in `env` is removed."""
        settings = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([CLIENT, *map(str, arguments)], env=settings, cwd=self.home, text=True,
                                **pipes | options)

    def finish(self, process, expect=0, text=None):
        stdout, stderr = process.communicate(text, timeout=PATIENCE_S)
        assert process.returncode == expect and not SANITIZER_REPORT.search(stderr or ""), stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def __call__(self, *arguments, expect=0, text=None, **options):
        return self.finish(self.start(*arguments, **options), expect, text)

    def json(self, command, *arguments, **options):
        return json.loads(self(command, "--json", *arguments, **options).stdout)

    def measuring(self, script, *flags, counters=False):
        """The arguments that measure a shell script as this test's application."""
        tool = [] if counters else ["--counter-tool", "none"]
        return ["measure", "--application", self.application, *tool, *flags, "--", "sh", "-c", script]

    def measure(self, script, *flags, counters=False, **options):
        return self(*self.measuring(script, *flags, counters=counters), **options)

    def runs(self):
        return self.server.get("/runs", application=self.application, sort="id")["items"]

    def run(self):
        [run] = self.runs()
        return self.server.get(f"/runs/{run['id']}")

    def parcels(self):
        return sorted(self.spool.glob("*"))


def rank_file(**counts):
    """What PAPI writes for a rank with one region."""
    region = {"name": "main", "parent_region_id": "-1", "cycles": "9", "real_time_nsec": "2000000000"}
    region |= {event: str(count) for event, count in counts.items()}
    header = {"papi_version": "7.0.0.0", "cpu_info": "Test", "max_cpu_rate_mhz": "2000", "min_cpu_rate_mhz": "2000"}
    return json.dumps(header | {"threads": {"0": {"regions": {"0": region}}}}, indent=2, separators=(",", ":"))
