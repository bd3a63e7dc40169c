"""Real Chromium against a real `nestflow up`. Any error in the browser's console fails the test."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=PATIENCE * 500)


class Site:
    """An installation that is serving, and a page signed in to it as the administrator."""

    def __init__(self, installation, context):
        self.installation = installation
        self.server = installation.serve("up")
        self.address = f"http://127.0.0.1:{self.server.port}"
        self.errors = []
        context.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        context.on("weberror", lambda event: self.errors.append(str(event.error)))
        self.page = context.new_page()
        self.sign_in("admin", re.search(r"the password (\S+)", self.server.outcome.stdout)[1])

    def sign_in(self, name, password):
        self.open("/login/?next=/agents/")
        self.page.get_by_label("User name").fill(name)
        self.page.get_by_label("Password").fill(password)
        self.page.get_by_role("button", name="Sign in").click()
        self.page.wait_for_url(f"{self.address}/agents/")

    def sign_in_as(self, role, *environments):
        flags = [part for name in environments for part in ("--env", name)]
        self.sign_in(role, self.installation.json("users", "add", role, "--role", role, *flags)["password"])

    def open(self, path):
        self.page.goto(self.address + path)
        return self.page

    def apply(self, definitions, deploy="default"):
        path = self.installation.write("definitions.yaml", definitions)
        return self.installation.json("apply", path, *(["--deploy", deploy] if deploy else []))


@pytest.fixture(scope="module")
def chromium():
    # Not for the whole session: Playwright's event loop would make Django refuse other tests' queries.
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def site(chromium, embedded):
    with chromium.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(PATIENCE * 500)
        site = Site(embedded, context)
        yield site
    assert site.errors == []
    assert "Traceback" not in site.server.outcome.stderr
