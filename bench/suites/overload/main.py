"""Offers more load than the server can take, and measures the goodput and who gets it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from harness import command, open_loop
from harness.open_loop import CROWD, Client
from harness.outcomes import Window
from harness.project import progress
from harness.report import Goal, Report
from harness.servers import SERVERS, SPILLWAY
from harness.table import Table

from suites.overload import cost, fairness, goodput, mixes, peers
from suites.overload.trial import Trial
from suites.overload.workload import OVERLOADS, TASK

CASES: dict[str, Callable[[Trial], None]] = {
    **{f"sleep-{load}x": partial(goodput.steady, TASK, load) for load in OVERLOADS},
    **{f"stubborn-{load}x": partial(goodput.steady, f"{TASK}&stubborn=true", load) for load in OVERLOADS},
    "cpu-50ms": partial(goodput.computing, 50, 1),
    "cpu-10ms": partial(goodput.computing, 10, 0.5),
    "patience-80ms": partial(goodput.impatient, 20, Client(1, 0.08)),
    "patience-40ms": partial(goodput.impatient, 20, Client(CROWD, 0.04)),
    "patience-10ms": partial(goodput.impatient, 5, Client(CROWD, 0.01)),
    "silent": goodput.silent,
    "long-tasks": goodput.long_tasks,
    "equal-clients": goodput.equal_clients,
    "retry-storm": goodput.retry_storm,
    **{name: partial(mixes.judge, mix) for name, mix in mixes.MIXES.items()},
    "many-connections": mixes.many_connections,
    "half-sent-heads": cost.half_sent_heads,
    "one-loss": fairness.one_loss,
    "calm": fairness.calm,
    "slowdown": goodput.slowdown,
    "downstream": goodput.downstream,
    "auto-limit": goodput.auto_limit,
    "own-pool": fairness.own_pool,
    "busy": fairness.busy,
    "burst": fairness.sudden_burst,
    "soak": cost.soak,
    "refusal": cost.refusal,
}


def run(cases: Sequence[str], servers: Sequence[str], seconds: int) -> Report:
    report = Report(packages={"wrk"})
    windows: dict[str, Window] = {}
    for name in cases:
        progress(name)
        trial = Trial(name, seconds)
        CASES[name](trial)
        report.goals += trial.goals
        report.raw[name] = trial.raw
        windows |= trial.windows
    if windows:
        report.tables.append(_table(windows))

    measured = [*windows.values(), *(peers.compare(servers, report) if servers else [])]
    if servers:
        mixes.compare([name for name in servers if name in SERVERS], report)
    if measured:
        # A generator that falls behind offers less than it claims.
        lag_ms = max(each.lag_p99_ms for each in measured)
        report.goals.append(Goal("all", "the generator's lag, worst p99", lag_ms, "{:.1f} ms", at_most=10))
    return report


def _table(windows: Mapping[str, Window]) -> Table:
    return Table(
        "Spillway under open-loop load. Rates are a second; latencies are of served requests",
        ["case", "offered", "goodput", "p50 ms", "p99 ms", "lag p99 ms", "outcomes"],
        [
            [
                name,
                *(f"{figure:.0f}" for figure in (each.offered, each.goodput)),
                *(f"{figure:.1f}" for figure in (each.p50_ms, each.p99_ms, each.lag_p99_ms)),
                ", ".join(f"{status}: {count}" for status, count in sorted(each.statuses.items())),
            ]
            for name, each in windows.items()
        ],
    )


def main() -> None:
    parser = command.parser(f"{__doc__} With neither --rows nor --servers, it runs all of both.")
    for flag, choices, meaning in (
        ("--rows", list(CASES), "Spillway's cases, each with its goals"),
        ("--servers", list(peers.CONTENDERS), "servers to compare and plot"),
    ):
        listed = f"{meaning}: all, {', '.join(choices)}"
        parser.add_argument(
            flag, nargs="+", choices=["all", *choices], default=[], metavar="NAME", help=listed
        )
    parser.add_argument(
        "--seconds",
        type=command.positive,
        default=12,
        help="how long each row is measured, and the soak for five times as long (default: %(default)s)",
    )
    options = parser.parse_args()
    if not options.rows and not options.servers:
        options.rows = options.servers = ["all"]
    cases = list(CASES) if "all" in options.rows else options.rows
    servers = list(peers.CONTENDERS) if "all" in options.servers else options.servers

    targets = [open_loop.TARGET, *(SERVERS[peers.CONTENDERS[name].server].target for name in servers)]
    if cases:
        targets.append(SPILLWAY.target)
    command.finish("overload", options, targets, partial(run, cases, servers, options.seconds))
