"""What does overload cost the server: memory, the admin port's speed, CPU time for refusals, connections?"""

import socket
import time
from contextlib import ExitStack
from dataclasses import dataclass

from harness import wrk
from harness.open_loop import play, poisson
from harness.outcomes import served_share
from harness.process import HOST, Process
from harness.project import BenchError
from harness.servers import DEFAULT_WORKERS, SPILLWAY, occupied_spillway
from harness.stats import interleave, ratio, spread

from suites.overload.trial import Trial
from suites.overload.workload import CAPACITY, LIGHT, SETTLE_S, WORKERS, offer

_ADMIN_PATHS = ("/metrics", "/healthz", "/readyz")


@dataclass(frozen=True)
class _Sample:
    at: float
    resident_mib: float
    admin_ms: dict[str, float]


def soak(trial: Trial) -> None:
    end = 5 * trial.seconds
    samples: list[_Sample] = []
    with SPILLWAY.start(WORKERS) as server:

        def sample(now: float) -> None:
            answers = {path: _admin_ms(server, path) for path in _ADMIN_PATHS}
            samples.append(_Sample(now, server.resident_mib(), answers))

        outcomes = play(server, offer(5, 0, end), watch=sample)
    trial.raw["samples"] = samples
    trial.expect_goodput(trial.measure(outcomes, SETTLE_S, end), CAPACITY, 0.95)

    early = max(each.resident_mib for each in samples if each.at < end / 3)
    peak = max(each.resident_mib for each in samples)
    trial.at_most(
        f"memory growth after {end / 3:.0f} s, from {early:.1f} MiB", peak / early - 1, 0.05, "{:.1%}"
    )
    for path in _ADMIN_PATHS:
        trial.at_most(f"slowest {path}", max(each.admin_ms[path] for each in samples), 50, "{:.1f} ms")


def _admin_ms(server: Process, path: str) -> float:
    started = time.perf_counter()
    server.get(path, "admin")
    return (time.perf_counter() - started) * 1e3


def refusal(trial: Trial) -> None:
    """wrk asks two servers for /hello in turn. One has no queue, and its only worker is taken."""
    with SPILLWAY.start(DEFAULT_WORKERS) as free:
        wrk.warm_up(free, SPILLWAY.warm_up_s)
        costs = interleave(
            {
                "/hello": lambda: wrk.run(free, "/hello", connections=64, seconds=1).cpu_us,
                "503": _refusal_cpu_us,
            },
            rounds=(trial.seconds + 1) // 2,
        )
    trial.raw["cpu_us"] = costs
    hello_us, refusal_us = spread(costs["/hello"]).median, spread(costs["503"]).median
    figure = f"CPU of a 503 ({refusal_us:.2f} µs), of /hello ({hello_us:.2f} µs)"
    trial.at_most(figure, ratio(costs["503"], costs["/hello"]).median, 1, "{:.2f}×")


def _refusal_cpu_us() -> float:
    with occupied_spillway("--queue", "0") as full:
        run = wrk.run(full, "/hello", connections=64, seconds=1)
    if run.served or not run.refused:
        raise BenchError(f"a full server served {run.served} requests and refused {run.refused}")
    return run.server_cpu_s * 1e6 / run.refused


def half_sent_heads(trial: Trial) -> None:
    """One client has sent half a head on each of 600 connections, of which the server takes 64 at a time."""
    with SPILLWAY.start(DEFAULT_WORKERS, "--max-connections", "64") as server, ExitStack() as held:
        for _ in range(600):
            held.enter_context(socket.create_connection((HOST, server.port))).sendall(b"GET /hel")
        outcomes = play(server, poisson("/hello", 100, 0, 2, LIGHT))
    trial.at_least("another client's requests served", served_share(outcomes), 1, "{:.1%}")
    trial.at_most("their longest wait", max(each.latency for each in outcomes) * 1e3, 500, "{:.0f} ms")
