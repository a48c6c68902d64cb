"""Three real replicas on one PostgreSQL, behind the shipped HAProxy configuration."""

import itertools
import json
import threading
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

from harness.process import HOST
from harness.services import haproxy, postgres, psql, wait_until
from replica import connect, create, start_replica

SURELY_NO_HALF_CLOSE_S = 0.02  # A close that comes sooner after the request still gets its reply.


class BehindHaproxy(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.url = cls.enterClassContext(postgres())

    def deploy(self, *flags):
        self.replicas = [start_replica(self, self.url, *flags) for _ in range(3)]
        self.port = self.enterContext(haproxy([replica.ports for replica in self.replicas])).port
        psql(self.url, "TRUNCATE items")

    def stored(self):
        return Counter(psql(self.url, "SELECT name FROM items").split())

    def occupy(self, replica):
        client = self.enterContext(connect(replica.ports["listening"]))
        client.request("GET", "/sleep?ms=60000")
        wait_until(lambda: replica.pool()["active"] == 1, "the worker to be busy")

    def test_a_rolling_restart_fails_no_write_and_applies_none_twice(self):
        self.deploy("--drain-delay=2s", "--db-timeout=0")
        is_over = threading.Event()
        numbers = itertools.count()
        statuses = {}

        def write():
            with connect(self.port) as connection:
                while not is_over.is_set():
                    name = str(next(numbers))
                    statuses[name] = create(connection, name)

        def wait_for_share(replica):
            wait_until(lambda: replica.pool()["submitted"] >= 100, "a replica to get its share")

        with ThreadPoolExecutor(16) as threads:
            writers = [threads.submit(write) for _ in range(16)]
            try:
                for replica in self.replicas:
                    wait_for_share(replica)
                    replica.child.terminate()
                    self.assertEqual(replica.child.wait(30), 0)
                    replica.start()
                    wait_for_share(replica)
            finally:
                is_over.set()
        for writer in writers:
            writer.result()
        self.assertEqual(Counter(statuses.values()), {201: len(statuses)})
        self.assertEqual(self.stored(), Counter(statuses.keys()))
        print(f"{len(statuses)} writes", end=" ", flush=True)

    def test_a_write_that_a_full_replica_refused_runs_once_on_another(self):
        self.deploy("--max=1", "--queue=0")
        names = [str(number) for number in range(30)] + ["\x01" * 4096]
        for full in self.replicas[:2]:
            self.occupy(full)
        with connect(self.port) as connection:
            self.assertEqual({create(connection, name) for name in names}, {201})
            for full in self.replicas[:2]:
                self.assertGreater(full.pool()["tasks"]["rejected"], 0)
            self.occupy(self.replicas[2])
            self.assertEqual(create(connection, "refused"), 503)
        self.assertEqual(self.stored(), Counter(names))

    def test_replicas_see_the_client_and_not_what_it_claims(self):
        self.deploy(f"--trusted-proxies={HOST}")
        with closing(HTTPConnection(HOST, self.port, source_address=("127.0.0.7", 0))) as connection:
            connection.request("GET", "/whoami", headers={"X-Forwarded-For": "192.0.2.1"})
            seen = json.load(connection.getresponse())
        self.assertEqual((seen["client"], seen["peer"]), ("127.0.0.7", HOST))

    def test_the_departure_of_a_client_stops_its_handler(self):
        self.deploy()

        def total(figure):
            return sum(figure(replica.pool()) for replica in self.replicas)

        with connect(self.port) as connection:
            connection.request("GET", "/sleep?ms=60000")
            wait_until(lambda: total(lambda pool: pool["active"]) == 1, "the handler to start")
            time.sleep(SURELY_NO_HALF_CLOSE_S)
        wait_until(lambda: total(lambda pool: pool["tasks"]["cancelled"]) == 1, "the handler to stop")

    def test_a_write_of_unknown_outcome_is_not_retried(self):
        self.deploy()
        psql(
            self.url,
            "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
            " PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(10); END $$",
            "CREATE CONSTRAINT TRIGGER die AFTER INSERT ON items INITIALLY DEFERRED"
            " FOR EACH ROW EXECUTE FUNCTION die()",
        )
        self.addCleanup(psql, self.url, "DROP TRIGGER die ON items")
        with connect(self.port) as connection:
            self.assertEqual(create(connection, "lost"), 502)
        self.assertEqual(sum(replica.pool()["submitted"] for replica in self.replicas), 1)
