"""The released program and this one, side by side on one database."""

import itertools
import json
import os
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.services import postgres, wait_until
from replica import start_replica

RELEASED = os.environ.get("RELEASED_PROGRAM")
ODD_NAMES = ["", "O'Brien", "螺栓 🔩", "n" * 4096]


@unittest.skipUnless(RELEASED, "RELEASED_PROGRAM is not set: this checkout lacks the release's commit")
class RollingUpgrade(unittest.TestCase):
    def upgrade(self, database):
        old = start_replica(self, database, program=RELEASED)
        for name in ODD_NAMES:
            self.assertEqual(old.create(name), 201)
        before = old.ask("GET", "/items")
        old.child.terminate()
        old.child.wait()
        new = start_replica(self, database)
        self.assertEqual(new.ask("GET", "/items"), before)
        old.start()

        numbers, statuses, is_over = itertools.count(), {}, threading.Event()

        def write(replica):
            while not is_over.is_set():
                name = str(next(numbers))
                statuses[name] = replica.create(name, {"Idempotency-Key": name})

        with ThreadPoolExecutor() as threads:
            writers = [threads.submit(write, replica) for replica in (old, old, new, new)]
            try:
                wait_until(
                    lambda: min(each.pool()["submitted"] for each in (old, new)) > 100, "both to write"
                )
            finally:
                is_over.set()
        for writer in writers:
            writer.result()
        self.assertEqual(set(statuses.values()), {201})

        for replica in (new, start_replica(self, database, program=RELEASED)):
            names, after = [], 0
            while after is not None:
                page = json.loads(replica.ask("GET", f"/items?after={after}")[1])
                names += [item["name"] for item in page["items"]]
                after = page["next"]
            self.assertEqual(sorted(names), sorted([*ODD_NAMES, *statuses]))

    def test_on_postgresql(self):
        self.upgrade(self.enterContext(postgres()))

    def test_on_sqlite(self):
        self.upgrade(Path(self.enterContext(tempfile.TemporaryDirectory()), "items.db"))
