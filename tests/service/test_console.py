"""The console in Chromium, on a real cluster, by keyboard. The tests go in order."""

import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from e2e.support import faults
from e2e.support.cli import Slipway, until
from e2e.support.server import Served, Server, document
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
FLAGS = """headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update
disable-sync no-proxy-server window-size=1280,1000"""
CONTRAST = Path(__file__).with_name("contrast.js").read_text()


class Console:
    def __init__(self, browser, server, folder):
        self.browser, self.server, self.folder = browser, server, folder

    def script(self, text):
        return self.browser.execute_script(text)

    def text(self):
        return self.script("return document.body.innerText")

    def await_text(self, words, seconds=60):
        try:
            until(lambda: words in self.text(), f"the page says {words}", seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.text()}") from None

    def type(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def tab_to(self, name):
        for _ in range(60):
            if self.browser.switch_to.active_element.accessible_name == name:
                return
            webdriver.ActionChains(self.browser).send_keys(Keys.TAB).perform()
        raise AssertionError(f"the keyboard does not reach {name}:\n{self.text()}")

    def press(self, name):
        self.await_text(name)
        self.tab_to(name)
        self.type(Keys.ENTER)

    def enter(self, name, text):
        self.await_text(name)
        self.tab_to(name)
        self.type(Keys.CONTROL, "a")
        self.type(text)

    def sign_in(self, token):
        self.enter("Token", token + Keys.ENTER)

    def look(self, name):
        for scheme in ["dark", "light"]:
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            self.browser.save_screenshot(
                str(Path(os.environ.get("SCREENSHOTS") or self.folder) / f"{name}-{scheme}.png")
            )
            assert self.script(CONTRAST) >= 4.5
        assert self.script("return document.querySelectorAll('main img, main b').length") == 0
        loaded = self.script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
        assert loaded and all(url.startswith(self.server.url) for url in loaded)
        assert [entry for entry in self.browser.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    slipway = Slipway(tmp_path_factory.mktemp("console"))
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument("--" + flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_experimental_option("prefs", {"download.default_directory": str(slipway.folder)})
    try:
        with (
            Server(slipway, tenants={"localProvider": True}) as server,
            webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser,
        ):
            browser.get(server.url)
            yield Console(browser, server, slipway.folder)
    finally:
        slipway.destroy_all()


def test_only_a_good_token_signs_in(console):
    console.sign_in("wrong")
    console.await_text("the token is not valid")
    console.look("sign-in")
    console.sign_in(console.server.client("shop").token)
    console.await_text("No clusters yet")


def test_a_cluster_is_planned_made_and_followed(console):
    groups = [
        {"name": "control", "role": "controller", "count": 3},
        {"name": "workers", "autoscale": {"min": 2, "max": 6}, "autoHeal": {"enabled": True}},
    ]
    console.press("New cluster")
    console.enter("Spec", yaml.safe_dump(document("storefront", *groups, **{MARKUP: 1})))
    console.press("Plan")
    console.await_text('unknown field "<img src=x')
    console.look("mistake")
    console.enter("Spec", yaml.safe_dump(document("storefront", *groups)))
    console.press("Plan")
    console.await_text("create-machine")
    console.look("plan")
    console.press("Apply")
    console.await_text("workers-2: enrolling", 300)
    assert "in progress" in console.text()
    console.look("progress")
    console.await_text("succeeded", 600)


def test_it_is_drawn_as_its_nodes_components_and_leader(console):
    cluster = Served(console.server.client("shop"), "storefront")
    cluster.await_health()
    console.press("Go to the cluster")
    console.await_text("etcd leader")
    console.await_text("healthy")
    cards = console.script("return [...document.querySelectorAll('.node')].map((card) => card.innerText)")
    assert [card.split()[0] for card in cards if "etcd leader" in card] == [cluster.leader()]
    assert [card.split()[0] for card in cards if "kubelet" in card] == sorted(cluster.nodes())
    console.look("cluster")
    console.browser.set_window_size(420, 900)
    console.look("narrow")
    assert console.script("return document.documentElement.scrollWidth <= innerWidth")
    console.browser.set_window_size(1280, 1000)


def test_a_fault_is_in_the_heading_of_every_tab_and_in_the_fleet_with_its_age(console):
    cluster = Served(console.server.client("shop"), "storefront")
    console.press("Operations")
    with faults.dead_services(cluster, "workers-1"):
        console.await_text("Services do not work on workers-1", 120)
        assert re.search(r"unhealthy checked \d+ s ago", console.text())
        assert "`" not in console.text()
        assert console.script("return document.querySelectorAll('.facts .good').length") == 0
        console.look("fault")
        console.press("Slipway")
        console.await_text("Need attention")
        assert re.search(r"unhealthy checked \d+ s ago\s+Services do not work on workers-1", console.text())
        console.look("fleet-fault")
    until(lambda: "unhealthy" not in console.text(), "it is healthy again", 120)
    console.press("storefront")


def test_an_edit_takes_its_plan_away_and_is_applied(console):
    console.press("Spec")
    text = until(lambda: console.script("return document.querySelector('textarea')?.value"), "the spec is shown")
    console.tab_to("Plan")
    console.type(Keys.ENTER)
    console.await_text("The cluster matches this spec")
    console.type(Keys.SHIFT, Keys.TAB)
    console.type(Keys.CONTROL, "a")
    console.type(text.replace("role: worker", "role: worker\n      labels: {tier: web}"))
    assert "matches this spec" not in console.text()
    console.press("Plan")
    console.await_text("label-node")
    console.press("Apply")
    console.await_text("succeeded", 300)
    assert (
        Served(console.server.client("shop"), "storefront").nodes()["workers-1"]["metadata"]["labels"]["tier"] == "web"
    )


def test_backups_certificates_logs_and_a_kubeconfig_are_at_hand_and_users_text_stays_text(console):
    client = console.server.client("shop")
    client.finish(
        client.api("PUT", "/clusters/storefront/spec", client.get("/clusters/storefront/spec") | {"message": MARKUP})
    )
    Served(client, "storefront").shell("control-1", f"echo '{MARKUP}' >> /var/log/slipway/agent.log")
    console.press("Go to the cluster")
    console.press("Backups")
    console.press("Back up now")
    console.await_text("succeeded", 120)
    console.press("Go to the cluster")
    for tab, words in [
        ("Backups", "manual"),
        ("Certificates", "an authority"),
        ("Logs", MARKUP),
        ("Operations", "member of shop"),
    ]:
        console.press(tab)
        console.await_text(words)
        console.look(tab.lower())
    assert MARKUP in console.text()
    console.press("Download kubeconfig")
    file = console.folder / "storefront.kubeconfig"
    assert "client-key-data" in until(lambda: file.exists() and file.read_text(), "it is saved")


def test_a_reader_sees_the_fleet_and_can_change_nothing(console):
    console.press("Slipway")
    console.press("Sign out")
    console.sign_in(console.server.client("shop", "reader").token)
    console.await_text("5 / 5")
    console.look("fleet")
    assert "New cluster" not in console.text()
    console.press("storefront")
    console.await_text("etcd leader")
    assert not [word for word in ["Delete", "Spec", "Logs", "kubeconfig"] if word in console.text()]


def test_deleting_needs_its_name(console):
    console.press("Sign out")
    console.sign_in(console.server.token)
    console.press("Delete")
    console.enter("Type its name", "other" + Keys.ENTER)
    console.await_text("That is not the cluster's name")
    console.look("delete")
    console.enter("Type its name", "storefront" + Keys.ENTER)
    console.await_text("succeeded", 180)
    console.press("Back to the clusters")
    console.await_text("No clusters yet")
