"""When one route or client asks for too much, are the others still served?"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from harness import wrk
from harness.open_loop import Client, play, poisson
from harness.outcomes import Outcome, served_share, window
from harness.project import progress
from harness.report import Report
from harness.servers import DEFAULT_WORKERS, SERVERS, SPILLWAY, Server
from harness.table import Table

from suites.overload.trial import Trial
from suites.overload.workload import CAPACITY, HEAVY, LIGHT, SETTLE_S, TASK, TASK_MS, WORKERS, clients

_ONSET_S = 1  # The light load has the server to itself for that long.


@dataclass(frozen=True)
class Load:
    path: str
    rate: float
    clients: Sequence[Client] = (LIGHT,)


@dataclass(frozen=True)
class Mix:
    workers: int
    heavy: Load
    light: Load
    light_p99_ms: float  # These three are the goals.
    capacity: float = 0  # A second, of the heavy load's route. With none, it is not expected to succeed.
    goodput: float = 0


_HELLO = Load("/hello", 100)
_ONE_HEAVY = Mix(WORKERS, Load(TASK, 3000, [HEAVY]), Load(TASK, 100), 3 * TASK_MS, CAPACITY, 0.95)

MIXES = {
    "slow-route": Mix(
        DEFAULT_WORKERS, Load("/sleep?ms=500", 3 * 128, [Client(1, 2)]), _HELLO, 100, 128, 0.90
    ),
    "slow-database": Mix(DEFAULT_WORKERS, Load("/db?ms=5000", 300, [Client(1, 3)]), _HELLO, 100),
    "stalled-route": Mix(
        DEFAULT_WORKERS, Load("/db?ms=60000&stubborn=true", 300, [Client(1, 3)]), _HELLO, 100
    ),
    "stalled-workers": Mix(
        DEFAULT_WORKERS, Load("/sleep?ms=60000&stubborn=true", 300, [Client(1, 3)]), _HELLO, 100
    ),
    "cpu-and-sleep": Mix(
        DEFAULT_WORKERS, Load("/cpu?ms=50", 60, [HEAVY]), Load("/sleep?ms=100", 100), 300, 20, 0.85
    ),
    "heavy-client": _ONE_HEAVY,
    "20-heavy-clients": replace(_ONE_HEAVY, heavy=Load(TASK, 3000, clients(20))),
    "retrying-client": replace(_ONE_HEAVY, heavy=Load(TASK, 3000, [Client(1, retries=3)])),
    # One worker serves 50 a second, and a light client's own requests would queue behind each other.
    "one-worker": replace(_ONE_HEAVY, workers=1, light=Load(TASK, 4), capacity=CAPACITY / WORKERS),
}

_WITH_PEERS = ("slow-route", "slow-database", "cpu-and-sleep", "heavy-client")
_PEER_SECONDS = 4
_JIT_S = 2


@dataclass(frozen=True)
class _Run:
    light: list[Outcome]  # From the onset on.
    on_heavy_route: list[Outcome]
    settled: float
    end: float


def _run(mix: Mix, kind: Server, seconds: int) -> _Run:
    settled = _ONSET_S + SETTLE_S
    end = settled + seconds
    with kind.start(mix.workers) as server:
        if kind.jit:
            wrk.warm_up(server, _JIT_S)
        outcomes = play(
            server,
            poisson(mix.light.path, mix.light.rate, 0, end, *mix.light.clients),
            poisson(mix.heavy.path, mix.heavy.rate, _ONSET_S, end, *mix.heavy.clients),
        )
    light = [each for each in outcomes if each.client == LIGHT.number and each.due >= _ONSET_S]
    return _Run(light, [each for each in outcomes if each.path == mix.heavy.path], settled, end)


def judge(mix: Mix, trial: Trial) -> None:
    run = _run(mix, SPILLWAY, trial.seconds)
    light = trial.measure(run.light, run.settled, run.end, "light")
    heavy = trial.measure(run.on_heavy_route, run.settled, run.end, "route")
    trial.at_least("light load served, from the onset", served_share(run.light), 0.99, "{:.1%}")
    trial.at_most("its p99", light.p99_ms, mix.light_p99_ms, "{:.1f} ms")
    if mix.capacity:
        trial.expect_goodput(heavy, mix.capacity, mix.goodput)


def many_connections(trial: Trial) -> None:
    """One client holds 2,000 connections on a slow route. The other comes once it has taken every worker."""
    with SPILLWAY.start(DEFAULT_WORKERS) as server, ThreadPoolExecutor() as background:
        late = replace(LIGHT, patience_s=2)
        visits = background.submit(play, server, poisson("/hello", 15, 2, trial.seconds, late))
        wrk.run(server, "/sleep?ms=1000", connections=2000, seconds=trial.seconds + 1)
        hellos = visits.result()
    trial.measure(hellos, 2, trial.seconds)
    trial.at_least("the other client's /hello served", served_share(hellos), 0.99, "{:.1%}")


def compare(names: Sequence[str], report: Report) -> None:
    """Adds a table of some mixes on these servers, each with its default queue."""

    def cell(mix: Mix, name: str) -> str:
        run = _run(mix, SERVERS[name], _PEER_SECONDS)
        light = f"{served_share([each for each in run.light if each.due >= run.settled]):.0%}"
        goodput = window(run.on_heavy_route, run.settled, run.end).goodput
        return f"{light}; {goodput / mix.capacity:.0%}" if mix.capacity else light

    rows = []
    for name in names:
        progress(f"mixes: {name}")
        rows.append([name, *(cell(MIXES[mix], name) for mix in _WITH_PEERS)])
    title = "Mixed loads: the share of the light load that is served; and goodput on the heavy load's route"
    report.tables.append(Table(title, ["server", *_WITH_PEERS], rows))
