"""What became of each request of an open-loop run, and the figures that follow from that."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.stats import percentile

LEFT = 0  # The statuses of requests that got no reply.
CONNECTION_FAILED = -1


@dataclass(frozen=True, slots=True)
class Outcome:
    """Times are in seconds. Lag and latency count from when the request was due."""

    due: float
    path: str
    lag: float
    latency: float
    status: int
    connection: int
    client: int = 0

    @property
    def served(self) -> bool:
        """A 2xx, and in time: the client would have left before a later one."""
        return 200 <= self.status < 300

    @property
    def ended(self) -> float:
        return self.due + self.latency


@dataclass(frozen=True)
class Window:
    """The figures of a stretch of a run, over the requests that ended in it."""

    start: float
    end: float
    offered: float  # A second, as is goodput.
    goodput: float
    statuses: dict[str, int]
    p50_ms: float  # Of served requests.
    p99_ms: float
    connections_used: int
    connections_served: int
    lag_p99_ms: float


def window(outcomes: Sequence[Outcome], start: float, end: float) -> Window:
    arrived = [each for each in outcomes if start <= each.due < end]
    ended = [each for each in outcomes if start <= each.ended < end]
    served = [each for each in ended if each.served]
    latencies_ms = [each.latency * 1e3 for each in served]
    names = {LEFT: "left", CONNECTION_FAILED: "connection failed"}
    return Window(
        start=start,
        end=end,
        offered=len(arrived) / (end - start),
        goodput=len(served) / (end - start),
        statuses=dict(Counter(names.get(each.status, str(each.status)) for each in ended)),
        p50_ms=percentile(latencies_ms, 50),
        p99_ms=percentile(latencies_ms, 99),
        connections_used=len({each.connection for each in ended}),
        connections_served=len({each.connection for each in served}),
        lag_p99_ms=percentile((each.lag * 1e3 for each in arrived), 99),
    )


def each_second(outcomes: Sequence[Outcome]) -> list[Window]:
    return [window(outcomes, second, second + 1) for second in range(math.floor(outcomes[-1].due) + 1)]


def unserved(outcomes: Sequence[Outcome]) -> int:
    return sum(not each.served for each in outcomes)


def served_share(outcomes: Sequence[Outcome]) -> float:
    return 1 - unserved(outcomes) / len(outcomes)


def of_route(outcomes: Sequence[Outcome], route: str) -> list[Outcome]:
    return [each for each in outcomes if each.path.partition("?")[0] == route]


def overtaken(outcomes: Sequence[Outcome], by_more_than: float) -> int:
    """Of equal tasks, how many were answered that much later than one that arrived after them."""
    count = 0
    first_later_answer = math.inf
    for each in reversed(outcomes):
        if each.served:
            count += each.ended - first_later_answer > by_more_than
            first_later_answer = min(first_later_answer, each.ended)
    return count


def recovery_time(outcomes: Sequence[Outcome], since: float, normal_latency: float) -> float:
    """How long until, in every quarter of a second, all that arrive are served, and 95% at normal latency."""
    step = 0.25
    steps = defaultdict(list)
    for each in outcomes:
        if each.due >= since:
            steps[(each.due - since) // step].append(each)
    abnormal = (
        number
        for number, arrived in steps.items()
        if unserved(arrived) or percentile((each.latency for each in arrived), 95) > normal_latency
    )
    return (max(abnormal, default=-1) + 1) * step
