"""How near a run came to what a pool could do that knows its load, though not how long each task takes."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus

from harness.outcomes import Outcome

from suites.scenarios.scenario import Scenario, Stream, places

_FEWEST_TO_JUDGE = 10  # Requests.
_DEADLINE_S = 30  # The server's default.


@dataclass(frozen=True)
class Score:
    heavy: float  # The worst heavy stream's goodput, as a share of what is due to it.
    light: float  # The worst light stream's share of requests served.

    @property
    def worst(self) -> float:
        return min(self.heavy, self.light)

    def __str__(self) -> str:
        return f"{self.heavy:.0%}; {self.light:.0%}"


def score(scenario: Scenario, outcomes: Sequence[Outcome]) -> Score:
    def own(stream: Stream) -> list[Outcome]:
        return [each for each in outcomes if stream.has(each.client)]

    heavy = [_of_heavy(scenario, stream, own(stream)) for stream in scenario.heavy]
    light = [
        [each.served for each in own(stream) if each.due >= scenario.settled_s] for stream in scenario.light
    ]
    judged = (statistics.mean(served) for served in light if len(served) >= _FEWEST_TO_JUDGE)
    return Score(min([*heavy, 1]), min(judged, default=1))


def _task_s(outcome: Outcome) -> float:
    return int(outcome.path.partition("ms=")[2].partition("&")[0]) / 1e3


def _noticed_at(outcomes: Sequence[Outcome]) -> float:
    """A server learns of clients that give up silently only once it has lost a few of their requests."""
    errors = sorted(each.ended for each in outcomes if each.status >= HTTPStatus.INTERNAL_SERVER_ERROR)
    return errors[2] if errors[2:] else math.inf


def _of_heavy(scenario: Scenario, stream: Stream, outcomes: Sequence[Outcome]) -> float:
    """A stream is due its part of what the light ones leave. Tasks that outlast its patience use it too."""
    times = [_task_s(each) for each in outcomes]
    patience_s = stream.client.patience_s
    stopped_after = math.inf if stream.stubborn else patience_s if stream.client.closes else _DEADLINE_S
    mean_cost_s = statistics.mean(min(time, stopped_after) for time in times) if times else 1

    def used_by_light(route: str | None) -> float:
        return sum(each.rate * each.mean_ms / 1e3 for each in scenario.light if route in (None, each.route))

    workers = (scenario.workers - used_by_light(None)) / len(scenario.heavy)
    at_once = min(workers, places(stream.route, scenario.workers) - used_by_light(stream.route))
    start = scenario.settled_s if stream.client.closes else max(scenario.settled_s, _noticed_at(outcomes))
    seconds = max(scenario.end_s - start, 0)
    arrived = sum(each.due >= start for each in outcomes)
    due = (
        min(arrived, at_once / mean_cost_s * seconds)
        * sum(time < patience_s for time in times)
        / max(len(times), 1)
    )
    if due < _FEWEST_TO_JUDGE:
        return 1
    return sum(each.served and start <= each.ended < scenario.end_s for each in outcomes) / due
