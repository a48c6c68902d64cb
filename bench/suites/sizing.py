"""Sizes a pool with `spillway size`, overloads it, and compares what it does with what was predicted."""

import json
import math
import subprocess
from dataclasses import dataclass, replace
from statistics import fmean

from harness import command, open_loop
from harness.outcomes import window
from harness.project import BenchError, progress
from harness.report import Goal, Report
from harness.servers import SPILLWAY
from harness.table import Table

OVERLOAD = 3  # Times the predicted throughput.
MEASURED_S = 4
TOLERANCE = 0.1


@dataclass(frozen=True)
class Case:
    name: str
    workers: int
    task_ms: int
    question: str  # The other flags of `spillway size`.
    path: str
    flags: str = ""  # Of the server.
    keeps_useless_workers: bool = False  # Against the advice, to show that they add nothing.


DATABASE = Case(
    "database throughout", 200, 100, "--max-wait 2s --db-connections 20", "/db?ms=100", "--db-connections 20"
)
CPU = Case("CPU", 8, 20, "--max-wait 1s --cores 1 --cpu 20ms", "/cpu?ms=20")
CASES = [
    Case("workers", 10, 200, "--max-wait 5s", "/sleep?ms=200"),
    Case("deadline", 40, 500, "--deadline 2s", "/sleep?ms=500"),
    DATABASE,
    replace(DATABASE, name="database, all 200 workers", keeps_useless_workers=True),
    Case(
        "database in part",
        40,
        100,
        "--max-wait 1s --db-connections 4 --db-hold 20ms",
        "/db?ms=20&work=80",
        "--db-connections 4",
    ),
    CPU,
    replace(CPU, name="CPU, all 8 workers", keeps_useless_workers=True),
]


def predict(case: Case) -> dict[str, float]:
    flags = f"--json --workers {case.workers} --task {case.task_ms}ms {case.question}".split()
    figures: dict[str, float] = json.loads(subprocess.check_output([SPILLWAY.command[0], "size", *flags]))
    return figures


def compare(case: Case) -> list[tuple[str, float, float]]:
    """Each figure, as predicted and as measured."""
    predicted = predict(case)
    throughput, wait = predicted["throughput_per_s"], predicted["max_wait_s"]
    workers = case.workers if case.keeps_useless_workers else math.ceil(predicted["useful_workers"])
    # Useless workers are so many more places to wait in, and are taken off the queue.
    queue = round(predicted["queue"] - (workers - predicted["useful_workers"]))
    # No timeout cuts a wait short or turns the order: the length of the queue alone must keep the promise.
    flags = f"--queue {queue} --queue-timeout 0 --order fifo {case.flags}".split()
    start = wait / (OVERLOAD - 1) + 1  # By then the queue is full.
    end = start + MEASURED_S
    advised = []

    with SPILLWAY.start(workers, *flags) as server:

        def read_live_page(elapsed: float) -> None:
            if start < elapsed < end:
                advised.append(json.loads(server.get("/live", "admin"))["pools"][0]["advice"])

        load = open_loop.poisson(
            case.path, OVERLOAD * throughput, 0, end, open_loop.Client(patience_s=2 * wait + 5)
        )
        outcomes = open_loop.play(server, load, watch=read_live_page)

    latencies = [each.latency for each in outcomes if each.served and each.due >= start]
    if not latencies or "throughput" not in advised[-1]:
        raise BenchError(f"{case.name}: nothing was served")
    goodput = window(outcomes, start, end).goodput
    return [
        ("throughput", throughput, goodput),
        ("wait in seconds", wait, fmean(latencies) - case.task_ms / 1e3),
        ("throughput, by the live page", advised[-1]["throughput"], goodput),
    ]


def run() -> Report:
    report = Report()
    rows = []
    for case in CASES:
        progress(case.name)
        report.raw[case.name] = figures = compare(case)
        for figure, predicted, measured in figures:
            rows.append([case.name, figure, f"{predicted:.4g}", f"{measured:.4g}"])
            error = predicted / measured - 1
            report.goals.append(
                Goal(case.name, f"error in {figure}", error, "{:+.1%}", -TOLERANCE, TOLERANCE)
            )
    title = f"Offered {OVERLOAD} times the predicted throughput"
    report.tables.append(Table(title, ["case", "figure", "predicted", "measured"], rows))
    return report


def main() -> None:
    options = command.parser(__doc__).parse_args()
    command.finish("sizing", options, [SPILLWAY.target, open_loop.TARGET], run)
