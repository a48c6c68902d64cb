"""The rules that turn a race into goals. A rule is silent if those whom it compares did not run."""

from collections.abc import Callable, Iterator

from harness.race import LIMIT, Result
from harness.report import Goal

Rule = Callable[[str, Result], Iterator[Goal]]

US = "spillway"
_NEAR = 0.95
_TIMES = "{:.2f}×"


def best_peer(result: Result, figure: str = "rate") -> str | None:
    """The highest rate, or the lowest of any other figure."""
    sign = -1 if figure == "rate" else 1
    medians = {name: sign * result.of(name, figure).median for name in result.runs if name not in (US, LIMIT)}
    return min(medians, key=medians.__getitem__) if medians else None


def lead(times: float) -> Rule:
    """So many times the best peer's rate; or, if not even the limit has that, nearly the limit's."""

    def rule(case: str, result: Result) -> Iterator[Goal]:
        if not (peer := best_peer(result)):
            return
        if LIMIT in result.runs and (possible := result.ratio(LIMIT, peer).median) < times:
            figure = f"rate against the limit, which is {possible:.2f}× {peer}"
            yield Goal(case, figure, result.ratio(US, LIMIT).median, _TIMES, at_least=_NEAR)
        else:
            yield Goal(case, f"rate against {peer}", result.ratio(US, peer).median, _TIMES, at_least=times)

    return rule


def near_the_best(case: str, result: Result) -> Iterator[Goal]:
    """Nine tenths of the rate of the best peer or of the limit, whichever is less."""
    if others := [name for name in (best_peer(result), LIMIT) if name and name in result.runs]:
        slower = min(others, key=lambda name: result.of(name, "rate").median)
        figure = f"rate against {'the limit' if slower == LIMIT else slower}"
        yield Goal(case, figure, result.ratio(US, slower).median, _TIMES, at_least=0.9)


def near_the_ideal(rate: float) -> Rule:
    def rule(case: str, result: Result) -> Iterator[Goal]:
        yield Goal(
            case, f"rate, of the ideal {rate:,.0f}", result.of(US, "rate").median / rate, "{:.1%}", 0.97
        )

    return rule


def thrift(case: str, result: Result) -> Iterator[Goal]:
    if peer := best_peer(result, "cpu_us"):
        yield Goal(
            case, f"CPU time against {peer}", result.ratio(US, peer, "cpu_us").median, _TIMES, at_most=1
        )


def memory(mib: float) -> Rule:
    def rule(case: str, result: Result) -> Iterator[Goal]:
        yield Goal(case, "peak memory", result.peak_mib[US], "{:.1f} MiB", at_most=mib)

    return rule
