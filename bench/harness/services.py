"""PostgreSQL and HAProxy, each on loopback for the length of a `with`."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.process import HOST, Process
from harness.project import ROOT, BenchError

_PATIENCE_S = 30


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {_PATIENCE_S} s for {what}")
        time.sleep(0.02)


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def reserved_port() -> Iterator[int]:
    """A free port that a server can listen on, again and again, and that is given to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]


class Postgres:
    """A cluster with PostgreSQL's default settings. `place` may pin its command."""

    def __init__(self, folder: Path, port: int, place: Callable[[list[str]], list[str]] = list) -> None:
        self.folder, self.port = folder, port
        self._command = place([str(ROOT / "scripts" / "postgres"), str(folder), str(port)])

    def start(self) -> None:
        """An empty folder gets a new cluster."""
        log = self.folder / "log"
        with log.open("w") as output:
            self._server = subprocess.Popen(self._command, stdout=output, stderr=output)
        wait_until(lambda: self._server.poll() or "ready to accept" in log.read_text(), "PostgreSQL")
        if self._server.poll():
            raise BenchError(f"PostgreSQL did not start:\n{log.read_text()}")
        self.url = next(line for line in log.read_text().splitlines() if line.startswith("postgresql://"))

    def stop(self, how: signal.Signals = signal.SIGQUIT) -> None:
        """SIGINT is a fast shutdown, and SIGQUIT is like a crash."""
        self._server.send_signal(how)
        self._server.wait()


@contextmanager
def cluster(
    place: Callable[[list[str]], list[str]] = list, standby_of: Postgres | None = None
) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder, reserved_port() as port:
        if standby_of:
            _copy_for_standby(standby_of, Path(folder, "cluster"))
        server = Postgres(Path(folder), port, place)
        server.start()
        try:
            yield server
        finally:
            server.stop()


def _copy_for_standby(primary: Postgres, copy: Path) -> None:
    flags = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", f"--pgdata={copy / 'data'}"]
    subprocess.run(["pg_basebackup", *flags, f"--dbname={primary.url}"], check=True)
    shutil.copy(primary.folder / "cluster" / "password", copy)
    subprocess.run(["chown", "--recursive", f"--reference={primary.folder / 'cluster'}", copy], check=True)
    copy.parent.chmod(primary.folder.stat().st_mode)


@contextmanager
def postgres(place: Callable[[list[str]], list[str]] = list) -> Iterator[str]:
    """Yields the URL of a new cluster."""
    with cluster(place) as server:
        yield server.url


def psql(url: str, *statements: str) -> str:
    command = ["psql", "-XqAt", "--set=ON_ERROR_STOP=1", *(f"--command={each}" for each in statements), url]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@contextmanager
def haproxy(replicas: Sequence[Mapping[str, int]]) -> Iterator[Process]:
    """The shipped configuration, in front of three replicas that are given by their ports."""
    with reserved_port() as port:
        variables = {"PROXY_LISTEN": f"{HOST}:{port}", "PATH": f"{os.environ['PATH']}:/usr/sbin"}
        for number, ports in zip((1, 2, 3), replicas, strict=True):
            variables[f"REPLICA{number}"] = f"{HOST}:{ports['listening']}"
            variables[f"REPLICA{number}_ADMIN_PORT"] = str(ports["admin"])
        command = ["haproxy", "-db", "-f", str(ROOT / "deploy" / "haproxy" / "haproxy.cfg")]
        with subprocess.Popen(command, env=variables) as proxy:
            try:
                wait_until(lambda: accepts(port), "HAProxy")
                yield Process(proxy.pid, {"listening": port})
            finally:
                proxy.kill()
