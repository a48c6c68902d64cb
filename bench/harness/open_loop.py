"""Open-loop load: requests arrive at random at a set rate, whether or not the server keeps up."""

import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from harness.outcomes import Outcome
from harness.process import Process
from harness.project import BUILD

TARGET = "open_loop"
SIMULATOR = "simulate"
PATIENCE_S = 1.0
CROWD = 0  # As a client's number: 250 addresses, of which each new connection takes the next.


@dataclass(frozen=True, slots=True)
class Client:
    number: int = CROWD  # Each has a loopback address of its own.
    patience_s: float = PATIENCE_S  # For each attempt.
    closes: bool = True  # When it gives up. Otherwise the server is never told.
    retries: int = 0  # At once, after anything but a 200.


@dataclass(frozen=True, slots=True)
class Arrival:
    due: float  # Seconds from the start of the run.
    path: str
    client: Client = Client()


def poisson(path: str, rate: float, start: float, end: float, *clients: Client) -> Iterator[Arrival]:
    """One phase of a run, divided among the clients. The arguments are its seed."""
    dice = random.Random(f"{path} {rate} {start}")
    due = start
    while (due := due + dice.expovariate(rate)) < end:
        yield Arrival(due, path, dice.choice(clients) if clients else Client())


def burst(path: str, requests: int) -> list[Arrival]:
    return [Arrival(0, path)] * requests


def play(
    server: Process, *phases: Iterable[Arrival], watch: Callable[[float], None] = lambda _: None
) -> list[Outcome]:
    """Sends the phases, which may follow one another or overlap. The outcomes are in order of arrival.

    Meanwhile `watch` is called about five times a second, with the time since the start.
    """
    return _run([str(BUILD / "bench" / TARGET), str(server.port)], phases, watch)


def simulate(workers: int, *phases: Iterable[Arrival]) -> list[Outcome]:
    """The same, on a simulation of Spillway with one core."""
    return _run([str(BUILD / "bench" / SIMULATOR), str(workers)], phases, lambda _: None)


def _line(arrival: Arrival) -> str:
    client = arrival.client
    habits = f"{client.number} {round(client.patience_s * 1e6)} {client.closes:d} {client.retries}"
    return f"{round(arrival.due * 1e6)} {arrival.path} {habits}\n"


def _run(
    command: list[str], phases: Iterable[Iterable[Arrival]], watch: Callable[[float], None]
) -> list[Outcome]:
    arrivals = sorted((arrival for phase in phases for arrival in phase), key=lambda arrival: arrival.due)
    with tempfile.TemporaryFile("w+") as schedule, tempfile.TemporaryFile("w+") as output:
        schedule.writelines(map(_line, arrivals))
        schedule.seek(0)
        with subprocess.Popen(command, stdin=schedule, stdout=output) as generator:
            started = time.monotonic()
            try:
                while generator.poll() is None:
                    watch(time.monotonic() - started)
                    with suppress(subprocess.TimeoutExpired):
                        generator.wait(0.2)
            finally:
                generator.kill()
        if generator.returncode != 0:
            raise subprocess.CalledProcessError(generator.returncode, command)
        output.seek(0)
        lines = output.readlines()

    outcomes = []
    for arrival, line in zip(arrivals, lines, strict=True):
        lag_us, latency_us, status, connection = map(int, line.split())
        times = (lag_us / 1e6, latency_us / 1e6)
        outcomes.append(Outcome(arrival.due, arrival.path, *times, status, connection, arrival.client.number))
    return outcomes
