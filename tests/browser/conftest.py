"""Real Chromium against a real `nestflow up`. Any error in the browser's console fails the test."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.installation import Installation
from tests.support.waiting import PATIENCE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OPEN_SESSION = """
from django.contrib.auth.models import User
from django.test import Client
from deployments.users import FIRST_USER, create_first_user

create_first_user()
client = Client()
client.force_login(User.objects.get(username=FIRST_USER))
print(client.session.session_key)
"""

expect.set_options(timeout=PATIENCE * 500)


class Site:
    """An installation that is serving, and a page to open it in."""

    def __init__(self, installation, context):
        self.installation = installation
        self.server = installation.serve("up")
        self.address = f"http://127.0.0.1:{self.server.port}"
        self.errors = []
        context.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        context.on("weberror", lambda event: self.errors.append(str(event.error)))
        self.page = context.new_page()

    def sign_in(self, name, password):
        self.open("/login/?next=/agents/")
        self.page.get_by_label("User name").fill(name)
        self.page.get_by_label("Password").fill(password)
        self.page.get_by_role("button", name="Sign in").click()
        self.page.wait_for_url(f"{self.address}/agents/")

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


@pytest.fixture(scope="session")
def signed_in_home(tmp_path_factory, migrated_home):
    """A data folder and its administrator's session, to copy: hashing a password is slow on purpose."""
    with Installation(tmp_path_factory.mktemp("signed-in")) as installation:
        shutil.copytree(migrated_home, installation.home)
        opened = installation.run("shell", "--no-imports", "-c", OPEN_SESSION)
        assert opened.status == 0, str(opened)
    return installation.home, opened.stdout.strip()


@contextlib.contextmanager
def browsing(chromium, installation):
    with chromium.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(PATIENCE * 500)
        site = Site(installation, context)
        yield site
    assert site.errors == []
    assert "Traceback" not in site.server.outcome.stderr


@pytest.fixture
def new_site(chromium, embedded):
    """On its first start, with nobody signed in."""
    with browsing(chromium, embedded) as site:
        yield site


@pytest.fixture
def site(chromium, unused, signed_in_home):
    """With the administrator signed in."""
    home, session = signed_in_home
    shutil.copytree(home, unused.home)
    with browsing(chromium, unused) as site:
        site.page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.address}])
        yield site
