"""A random mix of routes and clients, drawn from a seed."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from harness.open_loop import Arrival, Client

DB_PLACES = 20
LONGEST_MS = 60_000  # That the demo accepts.
_MOST_A_SECOND = 5000  # So that the real generator can play it too.

# Each has a mean of 1.
SPREADS: dict[str, Callable[[random.Random], float]] = {
    "constant": lambda _: 1,
    "exponential": lambda dice: dice.expovariate(1),
    "log-normal": lambda dice: dice.lognormvariate(-(1.5**2) / 2, 1.5),
    "Pareto": lambda dice: dice.paretovariate(1.5) / 3,
}


@dataclass(frozen=True)
class Stream:
    """Random arrivals on one route. Its clients are numbered from that of `client`."""

    route: str
    mean_ms: int
    rate: float
    client: Client
    clients: int = 1
    spread: str = "constant"
    stubborn: bool = False

    def has(self, client: int) -> bool:
        return self.client.number <= client < self.client.number + self.clients

    def arrivals(self, dice: random.Random, start: float, end: float) -> Iterator[Arrival]:
        clients = [replace(self.client, number=self.client.number + each) for each in range(self.clients)]
        while (start := start + dice.expovariate(self.rate)) < end:
            task_ms = min(max(round(self.mean_ms * SPREADS[self.spread](dice)), 1), LONGEST_MS)
            query = f"?ms={task_ms}{'&stubborn=true' * self.stubborn}" if self.mean_ms else ""
            yield Arrival(start, self.route + query, dice.choice(clients))

    def __str__(self) -> str:
        habits = [f"{self.client.patience_s:.3g} s"]
        habits += ["silent"] * (not self.client.closes) + ["retrying"] * bool(self.client.retries)
        work = f" {self.mean_ms} ms {self.spread}{' stubborn' * self.stubborn}" if self.mean_ms else ""
        return f"{self.route}{work}, {self.rate:.3g}/s from {self.clients} ({', '.join(habits)})"


@dataclass(frozen=True)
class Scenario:
    seed: int
    workers: int
    load: float
    heavy: list[Stream]
    light: list[Stream]  # Each asks for well under a fair share.

    @property
    def longest_mean_s(self) -> float:
        return max(stream.mean_ms for stream in self.heavy) / 1e3

    @property
    def settled_s(self) -> float:
        return max(10, 6 * self.longest_mean_s, *(2 * stream.client.patience_s for stream in self.heavy))

    @property
    def end_s(self) -> float:
        return self.settled_s + max(20, 15 * self.longest_mean_s)

    def arrivals(self) -> list[Arrival]:
        """The light streams have the first second to themselves."""
        dice = random.Random(self.seed)
        starts = [(stream, 0) for stream in self.light] + [(stream, 1) for stream in self.heavy]
        return [each for stream, start in starts for each in stream.arrivals(dice, start, self.end_s)]

    def __str__(self) -> str:
        streams = "; ".join(map(str, self.heavy + self.light))
        return f"{self.workers} workers at {self.load:.2g}×: {streams}"


def places(route: str, workers: int) -> int:
    """How many of its tasks can make progress at once, on one core."""
    return {"/cpu": 1, "/db": min(DB_PLACES, workers)}.get(route, workers)


def draw(seed: int) -> Scenario:
    dice = random.Random(seed)
    while True:
        scenario = _draw(seed, dice)
        attempts = sum(stream.rate * (1 + stream.client.retries) for stream in scenario.heavy)
        if attempts <= _MOST_A_SECOND:
            return scenario


def _between(dice: random.Random, low: float, high: float) -> float:
    return math.exp(dice.uniform(math.log(low), math.log(high)))


def _draw(seed: int, dice: random.Random) -> Scenario:
    workers = dice.choice([1, 4, 16, 64, 64, 64, 200])
    load = _between(dice, 0.5, 10)
    routes = dice.sample(["/cpu", "/sleep", "/db"], 3)
    count = dice.choice([1, 1, 2])
    heavy = [
        _draw_heavy(dice, route, workers, load / count, 1 + 2000 * index)
        for index, route in enumerate(routes[:count])
    ]

    # Nothing can be served sooner than a worker comes free, so nobody is less patient than that.
    longest_s = max(stream.mean_ms for stream in heavy) / 1e3
    heavy = [_with_patience(stream, 2 * longest_s / workers) for stream in heavy]
    patience_s = max(1, 4 * longest_s)
    light = []
    if dice.random() < 0.6:
        first = heavy[0]
        share = places(first.route, workers) * 1e3 / first.mean_ms / count / (first.clients + 1)
        client = Client(10_000, max(patience_s, first.client.patience_s))
        light.append(replace(first, rate=share / 4, client=client, clients=1, spread="constant"))
    if dice.random() < 0.6:
        route, mean_ms = dice.choice([("/hello", 0), (routes[-1], 2), (routes[-1], 50)])
        rate = min(50, places(route, workers) * 1e3 / max(mean_ms, 1) / 20)
        light.append(Stream(route, mean_ms, rate, Client(10_001, patience_s)))
    return Scenario(seed, workers, load, heavy, light)


def _with_patience(stream: Stream, least_s: float) -> Stream:
    return replace(stream, client=replace(stream.client, patience_s=max(stream.client.patience_s, least_s)))


def _draw_heavy(dice: random.Random, route: str, workers: int, load: float, first_client: int) -> Stream:
    mean_ms = round(_between(dice, 1, 5000))
    patience_s = min(max(mean_ms / 1e3 * _between(dice, 2, 50), 0.01), 20)
    closes = dice.random() < 0.8
    return Stream(
        route,
        mean_ms,
        rate=load * places(route, workers) * 1e3 / mean_ms,
        client=Client(first_client, patience_s, closes, retries=dice.choice([0, 0, 0, 2 * closes])),
        clients=dice.choice([1, 1, 3, 20, 300, 1500]),
        spread=dice.choice(list(SPREADS)),
        stubborn=dice.random() < 0.4,
    )
