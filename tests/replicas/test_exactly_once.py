"""Clients retry with a key until they have a definite answer, while everything around them fails."""

import itertools
import json
import random
import signal
import sqlite3
import tempfile
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from http.client import HTTPException
from pathlib import Path

from harness.services import cluster, haproxy, psql, wait_until
from replica import connect, exchange, start_replica

WRITES = 20_000
CLIENTS = 24
WRITES_BETWEEN_FAULTS = 1500
LONGEST_S = 600


def attempt(port, number, dice):
    """Even writes create an item, and odd ones take from the first."""
    headers = {"Idempotency-Key": f"write-{number}"}
    path, body = ("/items/1/take", None) if number % 2 else ("/items", {"name": str(number), "stock": 0})
    trouble = dice.random()
    if trouble < 0.15:
        headers["X-Request-Timeout-Ms"] = str(dice.randint(1, 8))
    patience_s = dice.uniform(0.0005, 0.01) if trouble > 0.9 else 30
    try:
        with connect(port, patience_s) as connection:
            return exchange(connection, "POST", path, body, headers)
    except TimeoutError:
        return "left", None
    except (OSError, HTTPException):
        return "no reply", None


class ExactlyOnce(unittest.TestCase):
    def run_writes(self, database, query, database_faults):
        replicas = [start_replica(self, database) for _ in range(3)]
        port = self.enterContext(haproxy([replica.ports for replica in replicas])).port
        replicas[0].ask("POST", "/items", {"name": "stock", "stock": WRITES})
        numbers, replies, statuses = iter(range(WRITES)), {}, []
        give_up = time.monotonic() + LONGEST_S

        def write(seed):
            dice = random.Random(seed)
            for number in numbers:
                while number not in replies and time.monotonic() < give_up:
                    status, body = attempt(port, number, dice)
                    statuses.append(status)
                    if status in (200, 201):
                        replies[number] = json.loads(body)
                    else:
                        time.sleep(0.01)

        def kill(replica):
            replica.kill()
            replica.start()

        faults = itertools.cycle([*(lambda each=each: kill(each) for each in replicas), *database_faults])
        with ThreadPoolExecutor(CLIENTS) as threads:
            writers = [threads.submit(write, seed) for seed in range(CLIENTS)]
            for done in range(WRITES_BETWEEN_FAULTS, WRITES, WRITES_BETWEEN_FAULTS):
                wait_until(lambda done=done: len(replies) >= done, "the writes to go on")
                next(faults)()
            wait(writers)
        for writer in writers:
            writer.result()

        counts = Counter(statuses)
        print(dict(counts), end=" ", flush=True)
        self.assertLessEqual(counts.keys(), {200, 201, 502, 503, 504, "left", "no reply"})
        self.assertLessEqual({502, 504, "left"}, counts.keys(), "a kind of trouble never happened")
        created = {(str(reply["id"]), reply["name"]) for number, reply in replies.items() if number % 2 == 0}
        self.assertEqual(len(created), WRITES // 2)
        self.assertEqual(sorted(query("SELECT id, name FROM items WHERE id > 1")), sorted(created))
        stocks = sorted(reply["stock"] for number, reply in replies.items() if number % 2)
        self.assertEqual(stocks, list(range(WRITES // 2, WRITES)))
        self.assertEqual(query("SELECT stock FROM items WHERE id = 1"), [(str(WRITES // 2),)])

    def test_on_postgresql(self):
        server = self.enterContext(cluster())

        def restart(how):
            server.stop(how)
            server.start()

        def query(sql):
            return [tuple(line.split("|")) for line in psql(server.url, sql).splitlines()]

        self.run_writes(server.url, query, [lambda: restart(signal.SIGINT), lambda: restart(signal.SIGQUIT)])

    def test_on_sqlite(self):
        file = Path(self.enterContext(tempfile.TemporaryDirectory()), "items.db")

        def query(sql):
            with closing(sqlite3.connect(file)) as database:
                return [tuple(map(str, row)) for row in database.execute(sql)]

        self.run_writes(file, query, [])
        self.assertEqual(query("PRAGMA integrity_check"), [("ok",)])
