"""The real program, on ports that it keeps when it is restarted, and requests to it."""

import json
import os
import subprocess
from contextlib import closing
from http.client import HTTPConnection

from harness.process import HOST, Process
from harness.services import accepts, reserved_port, wait_until


def connect(port, timeout=30):
    return closing(HTTPConnection(HOST, port, timeout=timeout))


def exchange(connection, method, path, body=None, headers=()):
    connection.request(method, path, body and json.dumps(body), dict(headers))
    reply = connection.getresponse()
    return reply.status, reply.read()


def create(connection, name):
    return exchange(connection, "POST", "/items", {"name": name, "stock": 1})[0]


class Replica:
    def __init__(self, ports, flags, program, variables):
        self.ports, self.program, self.variables = ports, program, variables
        addresses = [f"--listen={HOST}:{ports['listening']}", f"--admin-listen={HOST}:{ports['admin']}"]
        self.arguments = ["serve", "--log-level=off", *addresses, *flags]
        self.start()

    def start(self):
        command = [self.program, *self.arguments]
        self.child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | self.variables)
        wait_until(lambda: all(map(accepts, self.ports.values())), "a replica")

    def kill(self):
        self.child.kill()
        self.child.wait()

    def ask(self, method, path, body=None, headers=()):
        with connect(self.ports["listening"]) as connection:
            return exchange(connection, method, path, body, headers)

    def create(self, name, headers=()):
        return self.ask("POST", "/items", {"name": name, "stock": 1}, headers)[0]

    def pool(self):
        return json.loads(Process(self.child.pid, self.ports).get("/pools", "admin"))["default"]


def start_replica(test, database, *flags, program=None, variables=()):
    ports = {name: test.enterContext(reserved_port()) for name in ("listening", "admin")}
    replica = Replica(ports, [f"--db={database}", *flags], program or os.environ["PROGRAM"], dict(variables))
    test.addCleanup(replica.kill)
    return replica
