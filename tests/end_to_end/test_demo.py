import re
import shutil
import uuid
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.close import EXAMPLE
from tests.support.trees import all_jobs, job_named

CHECK_LOGIN = "from django.contrib.auth.models import User; assert User.objects.get().check_password({!r})"


@pytest.fixture
def demo_site(unused):
    # The examples name their folders for the user, and these must not be those of a real demo.
    user = unused.environment["USER"] = uuid.uuid4().hex
    yield unused
    for path in Path("/tmp").glob(f"*-{user}-*"):
        shutil.rmtree(path)


def shown(installation):
    """Start the demo, and return it once it has shown the close and repeated the login."""
    demo = installation.serve("demo")
    demo.wait_for(lambda: demo.outcome.stdout.count("Sign in as") == 2, "the login, twice")
    assert f"http://127.0.0.1:{demo.port}/" in demo.outcome.stdout.rpartition("BooksClosed")[2]
    return demo


def test_the_demo_opens_onto_a_lively_day_that_one_restart_mends(demo_site):
    demo_site.json("apply", EXAMPLE, "--deploy", "default")
    demo_site.json("build", "NightlyClose", "--date", "2025-03-28", "--hold")
    demo = shown(demo_site)

    runs = {run["workflow"]: run for run in demo_site.json("runs", "list")}
    assert {name: run["status"] for name, run in runs.items()} == {
        "NightlyClose": "COMPLETED",
        "AnswerTickets": "COMPLETED",
        "SettleCards": "FAILED",
        "PrintStatements": "IN_PROCESS",
    }
    tomorrow = date.fromisoformat(runs["SettleCards"]["schedule_date"]) + timedelta(days=1)
    [returns] = demo_site.json("runs", "list", "--date", tomorrow)
    warned = job_named(demo_site.json("runs", "show", returns["id"]), "Liquidity")
    assert "LiquidityReturn" in warned["termination_description"]
    printing = all_jobs(demo_site.json("runs", "show", runs["PrintStatements"]["id"]))
    assert {"RUNNING", "WAIT_RESOURCE"} <= {job["status"] for job in printing}

    demo_site.json("jobs", "restart", "SettleCards\\Settle_Credit\\Deliver\\CheckReceipt")
    assert demo_site.run("runs", "wait", runs["SettleCards"]["id"]).status == 0
    assert "Traceback" not in demo.stop().stderr


def test_a_second_demo_has_a_new_password_only_in_its_own_folder(demo_site):
    del demo_site.environment["NESTFLOW_HOME"]
    demo_site.environment |= {"HOME": str(demo_site.folder), "XDG_DATA_HOME": str(demo_site.folder)}
    first = demo_site.serve("demo")
    first.wait_for_output("Built NightlyClose")
    first.stop()

    second = shown(demo_site).stop()
    [password] = set(re.findall(r"the password (\S+)", second.stdout))
    assert password not in first.outcome.stdout

    demo_site.configure(HOME=next(demo_site.folder.rglob("nestflow-demo")))
    named = demo_site.serve("demo")
    named.wait_for_output("nestflow users password admin")
    named.stop()
    assert demo_site.run("shell", "-c", CHECK_LOGIN.format(password)).status == 0
