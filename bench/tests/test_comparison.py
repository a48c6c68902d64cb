import socket
import threading
import unittest
from xml.etree import ElementTree

from harness import bars, client, plot, wrk
from harness.process import HOST, Process
from harness.race import Result
from harness.report import Record, merge
from harness.stats import spread
from harness.table import Table
from suites.compare import page, verdicts
from suites.compare.part import Part


def race(**rates):
    def run(rate):
        return wrk.Run(1, rate, [], 0, 0, p50_ms=1, p99_ms=1, longest_ms=1, server_cpu_s=1)

    return Result({name: [run(rate)] for name, rate in rates.items()})


def judge(rule, **rates):
    return [(goal.value, goal.at_least, goal.met) for goal in rule("case", race(**rates))]


class Verdicts(unittest.TestCase):
    def test_the_lead_is_over_the_best_peer_which_the_limit_is_not(self):
        self.assertEqual(judge(verdicts.lead(2), spillway=190, epoll=200, a=50, b=100), [(1.9, 2, False)])

    def test_a_limit_that_falls_short_becomes_the_goal(self):
        self.assertEqual(judge(verdicts.lead(2), spillway=96, epoll=100, a=60), [(0.96, 0.95, True)])
        self.assertEqual(judge(verdicts.lead(2), spillway=94, epoll=100, a=60), [(0.94, 0.95, False)])

    def test_without_a_limit_the_lead_stands(self):
        self.assertEqual(judge(verdicts.lead(1.5), spillway=140, a=100), [(1.4, 1.5, False)])

    def test_near_the_best_is_against_the_slower_of_the_best_peer_and_the_limit(self):
        self.assertEqual(
            judge(verdicts.near_the_best, spillway=45, epoll=100, a=50, b=20), [(0.9, 0.9, True)]
        )
        self.assertEqual(judge(verdicts.near_the_best, spillway=80, epoll=100, a=200), [(0.8, 0.9, False)])

    def test_no_peer_is_no_pass(self):
        self.assertEqual(judge(verdicts.lead(2), spillway=100, epoll=100), [])

    def test_cpu_time_is_against_the_peer_that_needs_least(self):
        [goal] = verdicts.thrift("case", race(spillway=100, a=50, b=200))
        self.assertEqual((goal.value, goal.met), (2, False))


class Connections(unittest.TestCase):
    def test_those_that_get_too_few_replies_are_not_served(self):
        with socket.create_server((HOST, 0)) as listener:

            def serve():
                for replies in (2, 1, 0, 2):
                    connection, _ = listener.accept()
                    with connection:
                        connection.recv(1000)
                        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n" * replies)

            thread = threading.Thread(target=serve)
            thread.start()
            server = Process(0, {"listening": listener.getsockname()[1]})
            self.assertEqual(client.connections_served(server, client.Request("/", depth=2), 4), 2)
            thread.join()


def record(cell, commit="a", time="1"):
    machine = {"processor": "p", "system": "s", "commit": commit, "time": time}
    return Record(machine, [Table("title", ["column"], [[cell]])], {"plot": "<svg/>"})


class Reports(unittest.TestCase):
    def test_rows_of_several_runs_are_merged_and_say_so(self):
        merged = merge([record("x", "a", "2"), record("y", "b", "1")])
        self.assertEqual(merged.tables, [Table("title", ("column",), [["x"], ["y"]])])
        self.assertEqual((merged.machine["commit"], merged.machine["time"]), ("a; b", "1 to 2"))
        self.assertEqual(len(merged.plots), 2)

    def test_text_stays_text(self):
        html = page.render({"part": (Part("<script>", "<script>"), {"row": record("<script>", "<script>")})})
        self.assertNotIn("<script>", html)
        lines = [bars.Bars("<b>", "red", [spread([0])]), bars.Bars("other", "red", "<i>")]
        svg = ElementTree.fromstring(bars.render("title", {"column": ".0f"}, lines))
        self.assertLessEqual({"<b>", "<i>"}, set(svg.itertext()))

    def test_an_axis_covers_its_values_in_round_steps(self):
        self.assertEqual(plot.Axis.from_zero("", [3, float("nan"), 730]).ticks, [0, 200, 400, 600, 800])
        self.assertEqual(plot.Axis.from_zero("", [0]).ticks[-1], 1)
