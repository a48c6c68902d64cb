"""The work that most cases share: 16 workers and tasks that sleep for 20 ms."""

from collections.abc import Iterator

from harness.open_loop import Arrival, Client, poisson

WORKERS = 16
TASK_MS = 20
TASK = f"/sleep?ms={TASK_MS}"
CAPACITY = WORKERS * 1000 / TASK_MS  # Requests a second.

CALM = 0.8  # Loads are multiples of the capacity.
OVERLOADS = (1.2, 2, 5)

SLOWDOWN = 5
SLOW_TASK = f"/sleep?ms={TASK_MS * SLOWDOWN}"
SLOW_CAPACITY = CAPACITY / SLOWDOWN

# An overload begins by filling the queue, in about a second. Steady figures are taken after that.
SETTLE_S = 3


HEAVY, LIGHT = Client(1), Client(1000)


def clients(count: int) -> list[Client]:
    return [Client(number + 1) for number in range(count)]


def offer(load: float, start: float, end: float, path: str = TASK) -> Iterator[Arrival]:
    return poisson(path, load * CAPACITY, start, end)
