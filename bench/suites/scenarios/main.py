"""Draws seeded mixes of routes and clients, plays each on a simulation, and the worst on the real server."""

import statistics
from collections.abc import Sequence
from functools import partial
from multiprocessing import Pool

from harness import command, machine, open_loop
from harness.project import progress
from harness.report import Report
from harness.servers import SPILLWAY
from harness.table import Table

from suites.scenarios.scenario import draw
from suites.scenarios.score import Score, score


def _simulated(seed: int) -> Score:
    scenario = draw(seed)
    return score(scenario, open_loop.simulate(scenario.workers, scenario.arrivals()))


def _real(seed: int) -> Score:
    scenario = draw(seed)
    progress(f"seed {seed}, for {scenario.end_s:.0f} s: {scenario}")
    with SPILLWAY.start(scenario.workers) as server:
        return score(scenario, open_loop.play(server, scenario.arrivals()))


def run(seeds: Sequence[int], listed: int, played: int) -> Report:
    machine.use_cores()
    with Pool() as pool:
        scores = dict(zip(seeds, pool.map(_simulated, seeds, chunksize=1), strict=True))
    machine.move_to_load_core()
    ranked = sorted(scores, key=lambda seed: scores[seed].worst)
    real = {seed: _real(seed) for seed in ranked[:played]}

    def summary(name: str, figures: list[float]) -> list[str]:
        counts = (sum(figure >= bound for figure in figures) for bound in (0.99, 0.9, 0.75, 0.5))
        return [name, f"{statistics.median(figures):.0%}", *map(str, counts), f"{min(figures):.0%}"]

    return Report(
        [
            Table(
                f"{len(seeds)} simulated scenarios",
                ["of the worst stream", "median", "≥ 99%", "≥ 90%", "≥ 75%", "≥ 50%", "lowest"],
                [
                    summary("heavy: goodput, of its due", [each.heavy for each in scores.values()]),
                    summary("light: served", [each.light for each in scores.values()]),
                ],
            ),
            Table(
                "The worst: heavy; light",
                ["seed", "simulated", "real", "scenario"],
                [
                    [str(seed), str(scores[seed]), str(real.get(seed, "")), str(draw(seed))]
                    for seed in ranked[: max(listed, played)]
                ],
            ),
        ],
        raw={"simulated": scores, "real": real},
    )


def main() -> None:
    parser = command.parser(__doc__)
    parser.add_argument("--count", type=command.positive, default=300, help="default: %(default)s")
    parser.add_argument("--first", type=int, default=1, help="the first seed (default: %(default)s)")
    parser.add_argument("--seeds", type=int, nargs="+", help="in place of those two")
    parser.add_argument(
        "--list", type=int, default=10, help="how many of the worst to show (default: %(default)s)"
    )
    parser.add_argument(
        "--real", type=int, default=10, help="how many to play for real (default: %(default)s)"
    )
    options = parser.parse_args()
    seeds = options.seeds or range(options.first, options.first + options.count)
    targets = [open_loop.SIMULATOR, open_loop.TARGET, SPILLWAY.target]
    command.finish("scenarios", options, targets, partial(run, seeds, options.list, options.real))
