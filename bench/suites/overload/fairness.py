"""Is everyone served, and in turn, where the server or their own pool is busy but not overloaded?"""

import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor

from harness import wrk
from harness.open_loop import PATIENCE_S, Arrival, Client, burst, play, poisson
from harness.outcomes import overtaken, unserved
from harness.servers import DEFAULT_WORKERS, SPILLWAY

from suites.overload.trial import Trial
from suites.overload.workload import CALM, SETTLE_S, TASK, TASK_MS, WORKERS, offer


def calm(trial: Trial) -> None:
    with SPILLWAY.start(WORKERS) as server:
        outcomes = play(server, offer(CALM, 0, trial.seconds))
    trial.measure(outcomes, 0, trial.seconds)
    trial.at_most("requests not served", unserved(outcomes), 0)
    # Workers that wake together finish in any order, so a small difference is no proof of overtaking.
    margin_ms = TASK_MS / 4
    trial.at_most(f"requests overtaken by over {margin_ms:g} ms", overtaken(outcomes, margin_ms / 1e3), 0)


def own_pool(trial: Trial) -> None:
    """/db gets four times what its 20 connections can do."""
    end = SETTLE_S + trial.seconds
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        print('[pools.db]\nroutes = ["/db"]', file=config, flush=True)
        with SPILLWAY.start(DEFAULT_WORKERS, "--config", config.name) as server:
            outcomes = play(server, poisson("/db?ms=50", 1600, 0, end), poisson("/hello", 200, 0, end))
    hellos = [each for each in outcomes if each.path == "/hello"]
    trial.measure([each for each in outcomes if each.path != "/hello"], SETTLE_S, end, "/db")
    trial.at_most("p99 of /hello", trial.measure(hellos, 0, end, "/hello").p99_ms, 10, "{:.1f} ms")
    trial.at_most("/hello not served", unserved(hellos), 0)


def busy(trial: Trial) -> None:
    """wrk's requests wait about 250 ms. Visitors leave after 150 ms, which looks like an overload."""
    with SPILLWAY.start(WORKERS) as server, ThreadPoolExecutor() as background:
        visits = background.submit(play, server, poisson(TASK, 20, 0, trial.seconds, Client(patience_s=0.15)))
        run = wrk.run(server, TASK, connections=200, seconds=trial.seconds, by_connection=True)
        trial.measure(visits.result(), 0, trial.seconds, "visitors")
    trial.raw["wrk"] = run
    counts = run.served_by_connection
    trial.at_most("wrk's 503s and socket errors", run.refused + run.socket_errors, 0)
    trial.at_most("wrk's longest wait", run.longest_ms, PATIENCE_S * 1e3, "{:.0f} ms")
    share = min(counts) / max(statistics.mean(counts), 1)
    trial.at_least("least served connection, of the mean", share, 0.5, "{:.0%}")


def sudden_burst(trial: Trial) -> None:
    """The default pool needs 640 ms for it, which is within the clients' patience."""
    with SPILLWAY.start(DEFAULT_WORKERS) as server:
        outcomes = play(server, burst("/sleep?ms=40", 1000))
    trial.at_least("requests served", len(outcomes) - unserved(outcomes), len(outcomes))


def one_loss(trial: Trial) -> None:
    """While the only worker is busy, four requests queue up behind one whose client then leaves."""
    patient = Client(1, patience_s=5)
    waiting = [Arrival(0.1 + number / 20, TASK, patient) for number in range(4)]
    with SPILLWAY.start(1) as server:
        holder, leaver = Arrival(0, "/sleep?ms=1200", patient), Arrival(0.05, TASK, Client(1))
        outcomes = play(server, [holder, leaver], waiting)
    trial.at_most("requests not served, the one that left included", unserved(outcomes), 1)
    trial.at_most("requests overtaken", overtaken(outcomes[2:], 0), 0)
