"""The rows of the table against peers: the load of each, and its goals."""

import random
from dataclasses import dataclass, replace

from harness.client import Request
from harness.race import Load
from harness.servers import SPILLWAY, SPILLWAY_EMBEDDED, Server

from suites.compare import verdicts
from suites.compare.verdicts import Rule


@dataclass(frozen=True)
class Case:
    title: str
    load: Load
    rules: tuple[Rule, ...] = (verdicts.lead(2),)
    stretch: int = 1  # Longer runs, where starting up would otherwise weigh on the rate.
    has_limit: bool = True
    spillway: Server = SPILLWAY


BROWSER = Request(
    "/users/ada/posts/1843",
    [
        "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0"
        " Safari/537.36",
        "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
        "Accept-Encoding: gzip, deflate, br, zstd",
        "Accept-Language: en-GB,en;q=0.9,de;q=0.8",
        "Connection: keep-alive",
        "Cookie: session=4f9c2d7e8a1b4c6d9e0f1a2b3c4d5e6f; theme=dark; consent=necessary",
        "Referer: http://localhost/users/ada",
        'Sec-CH-UA: "Chromium";v="131", "Not_A Brand";v="24"',
        "Sec-CH-UA-Mobile: ?0",
        'Sec-CH-UA-Platform: "Linux"',
        "Sec-Fetch-Dest: document",
        "Sec-Fetch-Mode: navigate",
        "Sec-Fetch-Site: same-origin",
        "Sec-Fetch-User: ?1",
        "Upgrade-Insecure-Requests: 1",
    ],
)


def echo(size: int, connections: int = 64) -> Load:
    body = random.Random(size).randbytes(size)
    return Load(Request("/echo", body=body), body, connections)


_JSON = Load(Request("/json"), b'{"message":"Hello, World!"}')
_FAST_AND_SMALL = (verdicts.lead(2), verdicts.memory(15))
# For loads where a higher rate could be had only with idle CPU time, held replies or more memory.
_CHEAP_AND_NEAR = (verdicts.thrift, verdicts.near_the_best)
_SLEEP_MS, _SLEEPERS = 10, 200

# Rows that start a JVM with the same arguments stand together, and share it.
CASES = {
    "hello-4": Case("/hello, 4 workers", Load(workers=4), _FAST_AND_SMALL),
    "json-4": Case("/json, 4 workers", replace(_JSON, workers=4), _FAST_AND_SMALL),
    "hello-64": Case("/hello, 64 workers", Load(), _FAST_AND_SMALL),
    "json-64": Case("/json, 64 workers", _JSON, _FAST_AND_SMALL),
    "pipelined": Case("pipelined 16 deep", Load(Request("/hello", depth=16))),
    "browser": Case("a browser's request", Load(BROWSER, b"Post 1843 of ada"), spillway=SPILLWAY_EMBEDDED),
    "one": Case("one connection", Load(connections=1), _CHEAP_AND_NEAR),
    "close": Case(
        "Connection: close",
        Load(Request("/hello", ["Connection: close"])),
        _CHEAP_AND_NEAR,
    ),
    "1k": Case("1,000 connections", Load(connections=1000)),
    "10k": Case("10,000 connections", Load(connections=10_000), stretch=2),
    "echo-64k": Case("/echo of 64 KiB", echo(64 << 10), _CHEAP_AND_NEAR),
    "echo-1m": Case("/echo of 1 MiB, 16 connections", echo(1 << 20, 16), _CHEAP_AND_NEAR),
    "https": Case("HTTPS /hello", Load(tls=True), (verdicts.lead(1.5),), stretch=2),
    "sleep": Case(
        f"/sleep?ms={_SLEEP_MS}, {_SLEEPERS} workers, {2 * _SLEEPERS} connections",
        Load(Request(f"/sleep?ms={_SLEEP_MS}"), None, 2 * _SLEEPERS, _SLEEPERS),
        (verdicts.near_the_ideal(_SLEEPERS * 1000 / _SLEEP_MS), verdicts.thrift),
        stretch=3,
        has_limit=False,
    ),
}
