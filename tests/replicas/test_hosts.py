"""What lies between the program and PostgreSQL: several hosts, a standby, proxies and names."""

import socket
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.process import HOST
from harness.services import cluster, psql, wait_until
from relay import relay
from replica import start_replica

# Takes the place of the system's lookup: every name is loopback, and none is found while the file exists.
SLOW_LOOKUP = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
int getaddrinfo(const char* name, const char* service, const void* hints, void* found) {
  int (*real)(const char*, const char*, const void*, void*) = dlsym(RTLD_NEXT, "getaddrinfo");
  while (access(getenv("LOOKUPS_HANG_WHILE"), F_OK) == 0) usleep(1000);
  return real("127.0.0.1", service, hints, found);
}
"""


def within(milliseconds):
    return {"X-Request-Timeout-Ms": str(milliseconds)}


class Hosts(unittest.TestCase):
    def setUp(self):
        self.primary = self.enterContext(cluster())
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def url(self, *ports, host=HOST):
        return self.primary.url.replace(
            f"{HOST}:{self.primary.port}", ",".join(f"{host}:{port}" for port in ports)
        )

    def drop_connections(self):
        psql(
            self.primary.url,
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
            " WHERE application_name = 'spillway'",
        )

    def test_writes_go_to_the_primary_and_then_to_the_standby_that_is_promoted(self):
        standby = self.enterContext(cluster(standby_of=self.primary))
        replicas = [
            start_replica(self, self.url(standby.port, self.primary.port)),
            start_replica(self, self.url(self.primary.port, standby.port)),
        ]
        for replica in replicas:
            self.assertEqual({replica.create("before") for _ in range(20)}, {201})
        self.assertEqual(replicas[0].create("keyed", {"Idempotency-Key": "a"}), 201)
        wait_until(
            lambda: psql(standby.url, "SELECT count(*) FROM items") == "41\n", "the standby to catch up"
        )

        self.primary.stop()
        for replica in replicas:
            self.assertEqual(replica.create("between"), 502)
        psql(standby.url, "SELECT pg_promote()")
        for replica in replicas:
            self.assertEqual(replica.create("after"), 201)
            self.assertEqual(replica.create("keyed", {"Idempotency-Key": "a"}), 201)
        stored = psql(standby.url, "SELECT name, count(*) FROM items GROUP BY name ORDER BY name")
        self.assertEqual(stored.split(), ["after|2", "before|40", "keyed|1"])

    def test_a_silent_host_is_passed_over_even_by_requests_with_less_time_than_that_takes(self):
        silent = self.enterContext(socket.create_server((HOST, 0)))
        replica = start_replica(self, self.url(silent.getsockname()[1], self.primary.port))
        self.assertEqual(replica.create("first"), 201)
        self.drop_connections()
        wait_until(lambda: replica.create("second", within(300)) == 201, "a write to get through")

    def test_a_lookup_that_hangs_holds_no_worker_past_its_deadline(self):
        shim, hang = self.folder / "lookup.so", self.folder / "hang"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim], input=SLOW_LOOKUP, text=True, check=True
        )
        variables = {"LD_PRELOAD": str(shim), "LOOKUPS_HANG_WHILE": str(hang)}
        replica = start_replica(
            self, self.url(self.primary.port, host="localhost"), "--max=1", variables=variables
        )
        hang.touch()
        self.drop_connections()
        replica.create("to find that its connection has gone", within(500))
        threads = set()
        for _ in range(5):
            wait_until(lambda: replica.pool()["active"] == 0, "the worker to come free")
            self.assertEqual(replica.create("lost", within(200)), 504)
            threads.add(len(list(Path(f"/proc/{replica.child.pid}/task").iterdir())))
        self.assertEqual(len(threads), 1, "attempts pile up")
        hang.unlink()
        self.assertEqual(replica.create("found"), 201)

    def test_no_size_of_answer_hangs_behind_a_proxy_that_fills_its_tls_records(self):
        key, certificate = self.folder / "key.pem", self.folder / "certificate.pem"
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
        subprocess.run(
            ["openssl", *request, "-keyout", key, "-out", certificate], capture_output=True, check=True
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        port = self.enterContext(relay(self.primary.port, tls))
        replica = start_replica(self, self.url(port) + "?sslmode=require&channel_binding=disable")
        psql(
            self.primary.url,
            "INSERT INTO items (name, stock) SELECT 'item ' || n, n FROM generate_series(1, 1100) n",
        )
        for limit in range(400, 1001):
            self.assertEqual(replica.ask("GET", f"/items?limit={limit}", headers=within(5000))[0], 200, limit)

    def test_a_server_that_refuses_to_check_on_its_clients_is_used_all_the_same(self):
        refused = []

        def spoil(received):
            refused.append(b"'1s'" in received)
            return received.replace(b"'1s'", b"'no'")

        port = self.enterContext(relay(self.primary.port, change_request=spoil))
        self.assertEqual(start_replica(self, self.url(port) + "?sslmode=disable").create("bolt"), 201)
        self.assertTrue(any(refused))
