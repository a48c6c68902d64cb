"""Measures reading, listing and writing /items on both databases, against /hello and pgbench."""

import os
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from harness import command, machine, process, services, wrk
from harness.client import Request
from harness.process import Process
from harness.project import ROOT, BenchError, progress
from harness.report import Goal, Report
from harness.servers import DEFAULT_WORKERS, SPILLWAY
from harness.stats import interleave, ratio, spread
from harness.table import Table

ALL_CORES = os.sched_getaffinity(0)
SIZES = {"thousand": 1000, "million": 1_000_000}
CLIENTS = 64
DB_CONNECTIONS = 20  # Spillway's default, and so the number of pgbench's clients.
ITEM = 500

# A load, its baseline, and the least ratio that is wanted, if there is a goal.
COMPARISONS = (
    ("SQLite, one item", "/hello", 0.5),
    ("PostgreSQL, one item", "pgbench", 0.5),
    ("PostgreSQL, one item, unpinned", "pgbench, unpinned", 0.5),
    ("/hello, unpinned", "pgbench, unpinned", None),
    ("SQLite, writes", "SQLite, writes by one client", 3),
    ("PostgreSQL, writes", "PostgreSQL, writes by one client", None),
    ("SQLite, page of a million", "SQLite, page of a thousand", 0.85),
    ("PostgreSQL, page of a million", "PostgreSQL, page of a thousand", 0.85),
)

Loads = dict[str, Callable[[], float]]


def fill(items: int) -> str:
    return f"""WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {items})
               INSERT INTO items (name, stock) SELECT 'item ' || n, 100 FROM numbers"""


def rate(server: Process, path: Request | str, seconds: int, clients: int = CLIENTS) -> float:
    run = wrk.run(server, path, clients, seconds)
    if run.refused or run.socket_errors:
        raise BenchError(f"{path} gave {run.refused + run.socket_errors} errors")
    return run.rate


def last_page(server: Process, items: int, seconds: int) -> Callable[[], float]:
    path = f"/items?after={items - 100}"
    if server.get(path).count('"id"') != 100:
        raise BenchError(f"{path} is not a full page")
    return partial(rate, server, path, seconds)


def write_loads(store: str, server: Process, seconds: int) -> Loads:
    create = Request("/items", body=b'{"name":"bolt","stock":3}')
    return {
        f"{store}, writes": partial(rate, server, create, seconds),
        f"{store}, writes by one client": partial(rate, server, create, seconds, 1),
    }


def pgbench(url: str, seconds: int) -> float:
    threads = len(os.sched_getaffinity(0))
    flags = ["--no-vacuum", "--protocol=prepared", f"--client={DB_CONNECTIONS}", f"--jobs={threads}"]
    output = subprocess.check_output(
        ["pgbench", *flags, f"--time={seconds}", f"--define=id={ITEM}", "--file=-", url],
        input="SELECT id, name, stock FROM items WHERE id = :id;\n",
        text=True,
    )
    return float(re.findall(r"^tps = (\S+)", output, re.MULTILINE)[0])


def sqlite_loads(running: ExitStack, seconds: int) -> Loads:
    folder = running.enter_context(tempfile.TemporaryDirectory())
    loads: Loads = {}
    for size, items in SIZES.items():
        file = Path(folder, size)
        server = running.enter_context(SPILLWAY.start(DEFAULT_WORKERS, f"--db={file}"))
        server.get("/items")  # Makes the schema.
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            database.executescript(f"{fill(items)}; PRAGMA wal_checkpoint(TRUNCATE)")
        loads[f"SQLite, page of a {size}"] = last_page(server, items, seconds)
    loads["/hello"] = partial(rate, server, "/hello", seconds)
    loads["SQLite, one item"] = partial(rate, server, f"/items/{ITEM}", seconds)
    written = running.enter_context(SPILLWAY.start(DEFAULT_WORKERS, f"--db={Path(folder, 'written')}"))
    return loads | write_loads("SQLite", written, seconds)


def postgres_loads(running: ExitStack, seconds: int) -> Loads:
    """PostgreSQL and Spillway share the server's core, and wrk or pgbench has the other."""
    cluster = running.enter_context(services.postgres(machine.on_server_core))
    loads: Loads = {}
    for size, items in SIZES.items():
        services.psql(cluster, f"CREATE DATABASE {size}")
        url = f"{cluster}?dbname={size}"
        server = running.enter_context(SPILLWAY.start(DEFAULT_WORKERS, f"--db={url}"))
        services.psql(url, fill(items), "VACUUM ANALYZE", "CHECKPOINT")
        loads[f"PostgreSQL, page of a {size}"] = last_page(server, items, seconds)
    loads["pgbench"] = partial(pgbench, url, seconds)
    loads["PostgreSQL, one item"] = partial(rate, server, f"/items/{ITEM}", seconds)
    written = running.enter_context(SPILLWAY.start(DEFAULT_WORKERS, f"--db={cluster}"))
    return loads | write_loads("PostgreSQL", written, seconds)


def unpinned_loads(running: ExitStack, seconds: int) -> Loads:
    """Every program on every core, so that wrk's own work counts against Spillway."""
    os.sched_setaffinity(0, ALL_CORES)
    url = running.enter_context(services.postgres())
    unpinned = ["taskset", "--cpu-list", ",".join(map(str, ALL_CORES)), *SPILLWAY.command]
    server = running.enter_context(
        process.start([*unpinned, str(DEFAULT_WORKERS), f"--db={url}"], SPILLWAY.ports)
    )
    services.psql(url, fill(SIZES["thousand"]), "VACUUM ANALYZE")
    return {
        "pgbench, unpinned": partial(pgbench, url, seconds),
        "/hello, unpinned": partial(rate, server, "/hello", seconds),
        "PostgreSQL, one item, unpinned": partial(rate, server, f"/items/{ITEM}", seconds),
    }


def run(rounds: int, seconds: int) -> Report:
    rates: dict[str, list[float]] = {}
    for make_loads in (sqlite_loads, postgres_loads, unpinned_loads):
        with ExitStack() as running:
            progress("filling the databases")
            rates |= interleave(make_loads(running, seconds), rounds)

    table = Table(
        f"/items, {CLIENTS} connections: median (range) of {rounds} × {seconds} s",
        ["load", "a second", "against", "a second", "ratio"],
        [
            [
                name,
                f"{spread(rates[name]):,.0f}",
                base,
                f"{spread(rates[base]):,.0f}",
                f"{ratio(rates[name], rates[base]):.2f}",
            ]
            for name, base, _ in COMPARISONS
        ],
    )
    goals = [
        Goal(name, f"rate against {base}", ratio(rates[name], rates[base]).median, "{:.2f}×", at_least=least)
        for name, base, least in COMPARISONS
        if least
    ]
    return Report(
        [table], goals, raw={"rates": rates}, packages={"wrk", "libsqlite3-0", "libpq5", "postgresql"}
    )


def main() -> None:
    parser = command.parser(__doc__)
    for flag, default in (("--rounds", 7), ("--seconds", 1)):
        parser.add_argument(flag, type=command.positive, default=default, help="default: %(default)s")
    options = parser.parse_args()
    if not options.no_build:
        subprocess.run([ROOT / "scripts" / "install", "database"], check=True)
    command.finish("items", options, [SPILLWAY.target], partial(run, options.rounds, options.seconds))
