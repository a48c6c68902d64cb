"""A real Prometheus scrapes the real server under load, and answers the dashboard's queries."""

import json
import math
import re
import socket
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from string import Template

import shipped
from stack import Stack, get

SCRAPE_S = shipped.seconds(shipped.data_source()["jsonData"]["timeInterval"])
WINDOW_S = 4 * SCRAPE_S  # What Grafana makes of $__rate_interval over a short range.
LOAD_S = 2 * WINDOW_S
STEP_S = 0.5

# Compose's load overfills the default pool. With a fixed order and limit, its figures can be worked out.
# The other pool has a stuck worker, and loses all that waits for it.
POOLS = """
order = "fifo"
limit = "fixed"

[pools.jammed]
order = "adaptive"
routes = ["/sleep"]
max = 1
queue-timeout = "1s"
request-timeout = "0"
stuck-after = "1s"
"""
PATIENT_VISITS = 80
IMPATIENT_VISITS = 40


def visit_jammed_pool(address, visits, patience_s):
    """Spreads the visits over the load. They overlap, so that the adaptive order has no time to lapse."""
    with ThreadPoolExecutor(visits) as threads:
        for _ in range(visits):
            threads.submit(get, address, "/sleep?ms=1", patience_s)
            time.sleep(LOAD_S / visits)


class UnderLoad(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stack = stack = cls.enterClassContext(Stack())
        stack.start_server(POOLS)
        jam = stack.enter_context(socket.create_connection(stack.public.split(":")))
        jam.sendall(b"GET /sleep?ms=60000 HTTP/1.1\r\nHost: test\r\n\r\n")
        stack.start_prometheus()
        # Idle windows before and after, so that the area under a rate is all that the load did.
        stack.wait_for_result("count_over_time(up[1m]) >= 4")
        cls.began = time.time()
        with ThreadPoolExecutor() as threads:
            threads.submit(visit_jammed_pool, stack.public, PATIENT_VISITS, patience_s=30)
            threads.submit(visit_jammed_pool, stack.public, IMPATIENT_VISITS, patience_s=0.5)
            cls.replies = stack.run_load(LOAD_S)
        cls.steady = cls.began + LOAD_S - SCRAPE_S  # The window that ends here lies within the load.
        cls.ended = time.time() + WINDOW_S
        stack.wait_for_result(f"timestamp(up) > {cls.ended}")

    def expand(self, query, pool="default"):
        variables = {"job": "spillway", "instance": self.stack.admin, "pool": pool, "downstream": "db"}
        return Template(query).substitute(variables, __rate_interval=f"{WINDOW_S}s")

    def draw(self, target, start, end, pool="default"):
        """The points of each line, by its name in the legend."""
        query = self.expand(target["expr"], pool)
        lines = {}
        for line in self.stack.ask_prometheus("query_range", query=query, start=start, end=end, step=STEP_S)[
            "result"
        ]:
            name = re.sub(r"{{(\w+)}}", r"{\1}", target["legendFormat"]).format_map(
                {"reason": ""} | line["metric"]
            )
            lines[name.strip()] = [float(value) for _, value in line["values"]]
        return lines

    def has_data(self, target):
        lines = self.draw(target, self.steady, self.steady)
        return any(math.isfinite(points[0]) for points in lines.values())

    def panel(self, title, start, end, pool):
        (panel,) = (panel for panel in shipped.charts(shipped.dashboard()) if panel["title"] == title)
        return {
            name: points
            for target in panel["targets"]
            for name, points in self.draw(target, start, end, pool).items()
        }

    def shown(self, title, pool="default"):
        """A panel's values under steady load."""
        return {name: points[0] for name, points in self.panel(title, self.steady, self.steady, pool).items()}

    def totals(self, title, pool="default"):
        """The areas under a panel's rates."""
        lines = self.panel(title, self.began, self.ended, pool)
        return {name: sum(points) * STEP_S for name, points in lines.items()}

    def assert_near(self, value, expected):
        self.assertGreater(expected, 0)
        self.assertAlmostEqual(value, expected, delta=0.15 * expected)

    def test_every_query_returns_data(self):
        for panel in shipped.charts(shipped.dashboard()):
            for target in panel["targets"]:
                with self.subTest(panel["title"], line=target["legendFormat"]):
                    self.assertTrue(self.has_data(target))

    def test_a_misspelt_metric_is_noticed(self):
        target = shipped.charts(shipped.dashboard())[0]["targets"][0]
        self.assertFalse(self.has_data(target | {"expr": target["expr"].replace("_total", "_totl", 1)}))

    def test_variables_offer_what_the_server_has(self):
        offered = {}
        for variable in shipped.dashboard()["templating"]["list"]:
            if variable["type"] == "query":
                selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
                match = {"match[]": self.expand(selector)}
                offered[variable["name"]] = self.stack.ask_prometheus(f"label/{label}/values", **match)
        pools = sorted(json.loads(get(self.stack.admin, "/pools")[1]))
        self.assertEqual(
            offered,
            {"job": ["spillway"], "instance": [self.stack.admin], "pool": pools, "downstream": ["db"]},
        )

    def test_rates_add_up_to_what_wrk_counted(self):
        total, refused = self.replies.total, self.replies.errors
        self.assert_near(self.totals("Offered and served")["offered"], total)
        self.assert_near(self.totals("Offered and served")["served"], total - refused)
        self.assert_near(self.totals("Rejections")["abort"], refused)
        self.assert_near(self.totals("Other outcomes")["rejected"], refused)
        self.assert_near(self.totals("Replies")["503 rejected"], refused)
        self.assert_near(self.shown("Not served")["default"], refused / total)

    def test_workers_queue_and_downstream_are_full(self):
        self.assertEqual(
            self.shown("Workers"),
            {"busy": 16, "started": 16, "stuck": 0, "core": 8, "limit": 16, "max": 16, "reserved": 0},
        )
        self.assertEqual(self.shown("Queue")["capacity"], 64)
        self.assertEqual(self.shown("Places")["capacity"], 8)
        self.assert_near(max(self.panel("Queue", self.began, self.ended, "default")["waiting"]), 64)
        self.assert_near(self.shown("Queue full")["default"], 1)
        self.assert_near(self.shown("Workers busy")["default"], 1)
        self.assert_near(self.shown("Downstream in use")["db"], 1)
        self.assertEqual(self.shown("Workers busy")["streams"], 0)

    def test_times_agree_with_littles_law(self):
        served = self.shown("Offered and served")["served"]
        for title, inside in [("Waiting time", 64), ("Running time", 16), ("Time holding a place", 8)]:
            with self.subTest(title):
                times = self.shown(title)
                self.assert_near(times["mean"] * served, inside)
                self.assertLess(times["p50"], times["p99"])
                self.assertTrue(
                    times["mean"] / 2.5 < times["p50"] < times["mean"] * 2.5, times
                )  # A bucket's width.

    def test_the_jammed_pool_shows_its_own_troubles(self):
        self.assert_near(self.totals("Other outcomes", "jammed")["expired"], PATIENT_VISITS)
        self.assert_near(self.totals("Other outcomes", "jammed")["cancelled"], IMPATIENT_VISITS)
        self.assertEqual(self.totals("Offered and served", "jammed")["served"], 0)
        self.assertEqual(self.shown("Stuck workers"), {"default": 0, "jammed": 1, "streams": 0})
        self.assertEqual(self.shown("Overload and order", "jammed"), {"newest first": 1, "overloaded": 1})
        self.assertEqual(self.shown("Overload and order", "streams"), {"newest first": 0, "overloaded": 0})

    def test_losses_and_worker_time_are_shown_by_route(self):
        self.assert_near(self.totals("Losses by route")["/db refused"], self.replies.errors)
        self.assert_near(self.totals("Losses by route", "jammed")["/sleep expired"], PATIENT_VISITS)
        self.assert_near(self.totals("Losses by route", "jammed")["/sleep abandoned"], IMPATIENT_VISITS)
        self.assert_near(self.shown("Worker time by route")["/db"], 16)
        self.assert_near(self.shown("Worker time by route", "jammed")["/sleep"], 1)

    def test_alerts_read_metrics_that_exist(self):
        names = {
            name for rule in shipped.rules() for name in re.findall(r"[\w:]*spillway_[\w:]+", rule["expr"])
        }
        self.assertLessEqual(names, set(self.stack.ask_prometheus("label/__name__/values")))

    def test_the_troubles_raise_their_alerts(self):
        series = self.stack.ask_prometheus("series", **{"match[]": "ALERTS"})
        self.assertLessEqual(
            {
                ("SpillwayRefusingRequests", "default"),
                ("SpillwayLosingRequests", "jammed"),
                ("SpillwayWorkersStuck", "jammed"),
            },
            {(labels["alertname"], labels.get("pool")) for labels in series},
        )

    def test_the_manual_lists_every_metric_with_its_type_and_labels(self):
        exposition = get(self.stack.admin, "/metrics")[1]
        exposed = {}
        for name, kind, first_sample in re.findall(r"^# TYPE (\w+) (\w+)\n(.*)", exposition, re.MULTILINE):
            exposed[name] = (kind, set(re.findall(r'(\w+)="', first_sample)))
        rows = re.findall(
            r"^\| `(\w+)` \| (counter|gauge|histogram) \|(.*?)\|",
            shipped.text("docs/monitoring.md"),
            re.MULTILINE,
        )
        self.assertEqual(
            {name: (kind, set(re.findall(r"\w+", labels))) for name, kind, labels in rows}, exposed
        )

    def test_the_health_check_of_the_image(self):
        command = json.loads(re.search(r"HEALTHCHECK[^[]*CMD (.*)", shipped.text("Dockerfile"))[1])
        for address, status in [
            (self.stack.admin, 0),
            (self.stack.public, 1),
        ]:  # The public port has no /readyz.
            check = subprocess.run(command, env={"SPILLWAY_ADMIN_LISTEN": address}, check=False)
            self.assertEqual(check.returncode, status)
