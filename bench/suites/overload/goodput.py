"""Does the server keep doing useful work at its capacity, whatever limits that capacity?"""

from http import HTTPStatus

from harness.open_loop import CROWD, Client, play, poisson
from harness.outcomes import recovery_time
from harness.servers import DEFAULT_WORKERS, SPILLWAY

from suites.overload.trial import Trial
from suites.overload.workload import (
    CALM,
    CAPACITY,
    SETTLE_S,
    SLOW_CAPACITY,
    SLOW_TASK,
    TASK,
    TASK_MS,
    WORKERS,
    clients,
    offer,
)

_NORMAL_LATENCY_MS = 3 * TASK_MS


def steady(path: str, load: float, trial: Trial) -> None:
    end = SETTLE_S + trial.seconds
    with SPILLWAY.start(WORKERS) as server:
        measured = trial.measure(play(server, offer(load, 0, end, path)), SETTLE_S, end)
    trial.expect_goodput(measured, CAPACITY, 0.95)
    if load >= 2:
        trial.at_most("p99 of served requests", measured.p99_ms, _NORMAL_LATENCY_MS, "{:.1f} ms")


def slowdown(trial: Trial) -> None:
    """Requests keep arriving at one rate, while their tasks become five times slower and then recover."""
    slow_from = 2
    slow_until = slow_from + trial.seconds
    end = slow_until + 5
    with SPILLWAY.start(WORKERS) as server:
        outcomes = play(
            server,
            offer(CALM, 0, slow_from),
            offer(CALM, slow_from, slow_until, SLOW_TASK),
            offer(CALM, slow_until, end),
        )
    trial.expect_goodput(trial.measure(outcomes, slow_from, slow_until), SLOW_CAPACITY, 0.95)
    recovery_s = recovery_time(outcomes, slow_until, _NORMAL_LATENCY_MS / 1e3)
    trial.at_most("back to normal after", recovery_s, 2, "{:.2f} s")


def downstream(trial: Trial) -> None:
    """Workers are plenty, and the line forms at the database instead."""
    places, hold_ms = 4, 50
    capacity = places * 1000 / hold_ms
    end = SETTLE_S + trial.seconds
    with SPILLWAY.start(200, "--db-connections", str(places)) as server:
        outcomes = play(server, poisson(f"/db?ms={hold_ms}", 4 * capacity, 0, end))
    trial.expect_goodput(trial.measure(outcomes, SETTLE_S, end), capacity, 0.90)


def auto_limit(trial: Trial) -> None:
    """The limit must come down for tasks that share one core, and then climb again for tasks that sleep."""
    workers, cpu_ms, sleep_ms = 200, 20, 100
    cpu_capacity, sleep_capacity = 1000 / cpu_ms, workers * 1000 / sleep_ms
    settled = 2 * SETTLE_S
    switch = settled + trial.seconds
    end = switch + settled + trial.seconds
    limits: dict[float, float] = {}
    with SPILLWAY.start(workers) as server:
        outcomes = play(
            server,
            poisson(f"/cpu?ms={cpu_ms}", 3 * cpu_capacity, 0, switch),
            poisson(f"/sleep?ms={sleep_ms}", 1.5 * sleep_capacity, switch, end),
            watch=lambda now: limits.update({now: server.pool_metric("concurrency_limit")}),
        )
    trial.raw["limit_by_time"] = limits
    trial.expect_goodput(trial.measure(outcomes, settled, switch, "/cpu"), cpu_capacity, 0.85)
    trial.expect_goodput(trial.measure(outcomes, switch + settled, end, "/sleep"), sleep_capacity, 0.95)


def computing(task_ms: int, patience_s: float, trial: Trial) -> None:
    """Three times what the server's one core can do. It is measured from 5 s after the onset."""
    capacity, settled = 1000 / task_ms, 5
    end = settled + trial.seconds
    with SPILLWAY.start(DEFAULT_WORKERS) as server:
        outcomes = play(
            server, poisson(f"/cpu?ms={task_ms}", 3 * capacity, 0, end, Client(CROWD, patience_s))
        )
    trial.expect_goodput(trial.measure(outcomes, settled, end), capacity, 0.90)


def impatient(task_ms: int, client: Client, trial: Trial) -> None:
    capacity, end = WORKERS * 1000 / task_ms, SETTLE_S + trial.seconds
    with SPILLWAY.start(WORKERS) as server:
        outcomes = play(server, poisson(f"/sleep?ms={task_ms}", 2 * capacity, 0, end, client))
    trial.expect_goodput(trial.measure(outcomes, SETTLE_S, end), capacity, 0.95)


def silent(trial: Trial) -> None:
    """Clients give up and never close. It is measured from the first 503 on."""
    end = SETTLE_S + trial.seconds
    with SPILLWAY.start(WORKERS) as server:
        outcomes = play(server, poisson(TASK, 2 * CAPACITY, 0, end, Client(1, closes=False)))
    first_refusal = min(each.ended for each in outcomes if each.status == HTTPStatus.SERVICE_UNAVAILABLE)
    trial.expect_goodput(trial.measure(outcomes, first_refusal, end), CAPACITY, 0.95)


def long_tasks(trial: Trial) -> None:
    """A request that has waited for 300 ms can no longer end in time."""
    capacity, end = DEFAULT_WORKERS / 0.7, SETTLE_S + trial.seconds
    with SPILLWAY.start(DEFAULT_WORKERS) as server:
        outcomes = play(server, poisson("/sleep?ms=700", 1.2 * capacity, 0, end))
    trial.expect_goodput(trial.measure(outcomes, SETTLE_S, end), capacity, 0.90)


def equal_clients(trial: Trial) -> None:
    end = SETTLE_S + trial.seconds
    with SPILLWAY.start(WORKERS) as server:
        measured = trial.measure(
            play(server, poisson(TASK, 2 * CAPACITY, 0, end, *clients(300))), SETTLE_S, end
        )
    trial.expect_goodput(measured, CAPACITY, 0.95)
    trial.at_most("p99 of served requests", measured.p99_ms, 4 * TASK_MS, "{:.1f} ms")


def retry_storm(trial: Trial) -> None:
    """Every client retries three times, at once. The load is 0.7×, but 3× for five seconds."""
    client, spike_from, spike_until, end = Client(retries=3), 2, 7, 14
    with SPILLWAY.start(WORKERS) as server:
        outcomes = play(
            server,
            poisson(TASK, 0.7 * CAPACITY, 0, end, client),
            poisson(TASK, 2.3 * CAPACITY, spike_from, spike_until, client),
        )
    trial.expect_goodput(trial.measure(outcomes, spike_from, spike_until), CAPACITY, 0.95)
    recovery_s = recovery_time(outcomes, spike_until, _NORMAL_LATENCY_MS / 1e3)
    trial.at_most("all served at normal latency after", recovery_s, 3, "{:.2f} s")
