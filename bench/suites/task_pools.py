"""The thread pools that bench/tasks compares, and how each is built and asked for a figure."""

import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from harness import project
from harness.project import BUILD, ROOT, BenchError


@dataclass(frozen=True)
class Pool:
    command: Sequence[str]
    target: str | None = None  # In CMake.
    packages: Sequence[str] = ()
    warm_up_ms: int = 20  # For each cell, before the first round.


def _native(name: str, *packages: str) -> Pool:
    return Pool([str(BUILD / "bench" / "executor" / f"tasks_{name}")], f"tasks_{name}", packages)


def _jdk(queue: str) -> Pool:
    # The collector that is made for throughput, and a heap that it need not grow.
    java = ["java", "-XX:+UseParallelGC", "-Xms256m", str(ROOT / "bench" / "executor" / "Driver.java")]
    return Pool([*java, queue], packages=["default-jdk-headless"], warm_up_ms=400)


CPP_PEERS = {"asio": _native("asio"), "tbb": _native("tbb", "libtbb-dev"), "folly": _native("folly")}
JDK_PEERS = {"jdk-array": _jdk("array"), "jdk-linked": _jdk("linked")}
POOLS = {"spillway": _native("spillway"), "spillway-timed": _native("timed"), **CPP_PEERS, **JDK_PEERS}


def _output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def build(names: Collection[str]) -> None:
    """Like the other benchmarks' build, but first brings in oneTBB and folly if they take part."""
    definitions = []
    if "tbb" in names:
        definitions.append("-DSPILLWAY_BENCH_TBB=ON")
    if "folly" in names:
        definitions.append(f"-DSPILLWAY_BENCH_FOLLY={_output('scripts/conda-env', 'folly')}")
    _output("scripts/install", "build", "bench", "bench-tasks")
    _output("cmake", "--preset", "bench", *definitions)
    if targets := [target for name in names if (target := POOLS[name].target)]:
        project.build(targets)


@dataclass(frozen=True)
class Cell:
    figure: str  # As the drivers know it.
    workers: int
    producers: int = 1
    task_ns: int = 0


@dataclass(frozen=True)
class Driver:
    """A pool's process. It lives through all the rounds, so that a virtual machine stays warm."""

    name: str
    child: subprocess.Popen[str]

    def measure(self, cell: Cell, backlog: int, milliseconds: int) -> float:
        assert self.child.stdin is not None and self.child.stdout is not None
        request = (cell.figure, cell.workers, cell.producers, backlog, cell.task_ns, milliseconds)
        print(*request, file=self.child.stdin, flush=True)
        if not (reply := self.child.stdout.readline()):
            raise BenchError(f"{self.name} failed at {cell}")
        return float(reply)


@contextmanager
def start(name: str) -> Iterator[Driver]:
    command = POOLS[name].command
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield Driver(name, child)
        finally:
            child.kill()
