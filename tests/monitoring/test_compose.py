"""The Compose file, the Dockerfile and the provisioning agree with each other and with the program."""

import re
import subprocess
import tomllib
import unittest
from pathlib import Path
from urllib.parse import urlsplit

import shipped


def mounts(service):
    return [volume for volume in service.get("volumes", []) if volume["type"] == "bind"]


def missing_mounts(services):
    sources = [mount["source"] for service in services.values() for mount in mounts(service)]
    return [source for source in sources if not Path(source).exists()]


def on_host(service, path):
    """The file that a path in the service's container leads to."""
    for mount in mounts(service):
        if Path(path).is_relative_to(mount["target"]):
            return Path(mount["source"]) / Path(path).relative_to(mount["target"])
    raise AssertionError(f"nothing is mounted at {path}")


def address_in_compose(variable):
    return shipped.image_variables()[variable].replace("0.0.0.0", "spillway")


class Compose(unittest.TestCase):
    def setUp(self):
        self.services = shipped.compose()["services"]

    def test_every_mounted_path_exists(self):
        self.assertEqual(missing_mounts(self.services), [])

    def test_a_missing_mount_is_noticed(self):
        mounts(self.services["grafana"])[0]["source"] += "-misspelt"
        self.assertEqual(len(missing_mounts(self.services)), 1)

    def test_ports_are_published_on_loopback_only(self):
        hosts = {
            port.get("host_ip") for service in self.services.values() for port in service.get("ports", [])
        }
        self.assertEqual(hosts, {"127.0.0.1"})

    def test_images_are_pinned_or_built_here(self):
        stages = {name: base for base, name in re.findall(r"FROM (\S+) AS (\S+)", shipped.text("Dockerfile"))}
        for service in self.services.values():
            image = service.get("image") or stages[service["build"]["target"]]
            self.assertRegex(stages.get(image, image), r":v?\d+\.\d+")

    def test_grafana_keeps_the_plugins_of_its_image(self):
        self.assertEqual(
            self.services["grafana"]["environment"]["GF_PLUGINS_PREINSTALL_AUTO_UPDATE"], "false"
        )

    def test_only_the_load_needs_a_profile(self):
        profiles = {
            name: service["profiles"] for name, service in self.services.items() if "profiles" in service
        }
        self.assertEqual(profiles, {"load": ["load"]})

    def test_the_grace_period_outlasts_the_drain(self):
        server = self.services["spillway"]
        printed = subprocess.check_output([shipped.PROGRAM, "serve", "--check"], env=server["environment"])
        in_force = tomllib.loads(printed.decode())
        drain = sum(shipped.seconds(str(in_force[name])) for name in ("drain-delay", "drain-timeout"))
        self.assertGreater(shipped.seconds(server["stop_grace_period"]), drain)

    def test_the_admin_token_is_passed_through_and_has_no_default(self):
        self.assertEqual(self.services["spillway"]["environment"]["SPILLWAY_ADMIN_TOKEN"], "")
        server = shipped.compose(SPILLWAY_ADMIN_TOKEN="chosen")["services"]["spillway"]
        self.assertEqual(server["environment"]["SPILLWAY_ADMIN_TOKEN"], "chosen")

    def test_the_server_is_given_the_database_that_compose_makes(self):
        services = shipped.compose(POSTGRES_PASSWORD="p@ss/word")["services"]
        server = services["spillway"]["environment"]
        url = urlsplit(server["SPILLWAY_DB"])
        self.assertEqual(
            services[url.hostname]["environment"],
            {"POSTGRES_USER": url.username, "POSTGRES_DB": url.path[1:], "POSTGRES_PASSWORD": "p@ss/word"},
        )
        self.assertEqual(server["PGPASSWORD"], "p@ss/word")
        self.assertEqual(services["spillway"]["depends_on"][url.hostname]["condition"], "service_healthy")

    def test_the_load_and_prometheus_aim_at_the_ports_of_the_image(self):
        url = urlsplit(self.services["load"]["command"][-1])
        self.assertEqual(url.netloc, address_in_compose("SPILLWAY_LISTEN"))
        config = shipped.settings(on_host(self.services["prometheus"], "/etc/prometheus/prometheus.yml"))
        targets = config["scrape_configs"][0]["static_configs"][0]["targets"]
        self.assertEqual(targets, [address_in_compose("SPILLWAY_ADMIN_LISTEN")])

    def test_grafana_finds_prometheus_and_knows_its_interval(self):
        path = on_host(self.services["grafana"], "/etc/grafana/provisioning/datasources/prometheus.yml")
        (source,) = shipped.settings(path)["datasources"]
        url = urlsplit(source["url"])
        self.assertEqual(
            (url.hostname, url.port), ("prometheus", self.services["prometheus"]["ports"][0]["target"])
        )
        self.assertEqual(
            source["jsonData"]["timeInterval"], shipped.prometheus()["global"]["scrape_interval"]
        )

    def test_grafana_opens_on_the_provisioned_dashboard(self):
        grafana = self.services["grafana"]
        path = on_host(grafana, "/etc/grafana/provisioning/dashboards/spillway.yml")
        (provider,) = shipped.settings(path)["providers"]
        home = on_host(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
        self.assertIn(home, on_host(grafana, provider["options"]["path"]).iterdir())


class Dockerfile(unittest.TestCase):
    def test_it_installs_as_scripts_run_does(self):
        lists = re.search(r'scripts/install" (.*)', shipped.text("scripts/run"))[1]
        self.assertIn(f"\nRUN scripts/install {lists}\n", shipped.text("Dockerfile"))

    def test_what_it_copies_exists(self):
        sources = re.findall(r"^COPY (?!--from)(\S+)", shipped.text("Dockerfile"), re.MULTILINE)
        self.assertEqual({(shipped.ROOT / source).exists() for source in sources}, {True})

    def test_the_server_is_not_root(self):
        self.assertRegex(shipped.text("Dockerfile").rpartition("\nFROM ")[2], r"\nUSER [1-9]")
