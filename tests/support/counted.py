"""Jobs that count their own executions, on an installation whose parts a test breaks."""

import json
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.installation import Installation
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until

TRIPWIRE = Path(__file__).with_name("tripwire.py")


@contextmanager
def on_servers(folder, postgres):
    """A migrated installation, with the Redis that it has to itself."""
    with (
        RedisServer() as redis,
        Installation(folder, DATABASE_URL=postgres.create_database(), BROKER_URL=redis.url()) as installation,
    ):
        migration = installation.run("migrate")
        assert migration.status == 0, str(migration)
        yield installation, redis


def start_tripped(installation, fault, target, *arguments):
    program, installation.program = installation.program, sys.executable
    try:
        return installation.start(TRIPWIRE, fault, target, *arguments)
    finally:
        installation.program = program


def start_agent(installation):
    agent = installation.start("agent", "--name", "worker")
    agent.wait_for_output("serves")
    return agent


def start_scheduler(installation):
    scheduler = installation.start("scheduler")
    scheduler.wait_for_output("is running")
    return scheduler


class Counted:
    """A workflow of its own, whose commands run in a folder of their own. `GATE` waits for `open_gate`."""

    GATE = "touch waiting; until [ -e go ]; do sleep 0.05; done"

    def __init__(self, installation):
        self.installation = installation
        self.name = f"W{uuid.uuid4().hex[:8]}"
        self.folder = installation.folder / self.name
        self.folder.mkdir()

    def job(self, name="J", command="true", **keys):
        counted = f"echo {name} >> count; {command}"
        return {"name": name, "command": counted, "workingDirectory": str(self.folder), **keys}

    def deploy(self, *jobs, child=None):
        """With `child`, those jobs are a nested workflow that the container K runs."""
        documents = [{"name": self.name, "jobs": list(jobs)}]
        if child:
            documents[0]["jobs"].insert(0, {"name": "K", "workflow": f"{self.name}Child"})
            documents.append({"name": f"{self.name}Child", "subWorkflow": True, "jobs": child})
        path = self.installation.write(f"{self.name}.yaml", "\n---\n".join(map(json.dumps, documents)))
        self.installation.json("apply", path, "--deploy", "default")
        return self

    def build(self):
        self.run_id = self.installation.json("build", self.name)["runs"][0]["id"]
        return self

    def show(self):
        return self.installation.json("runs", "show", self.run_id)

    def ended(self):
        outcome = self.installation.run("runs", "wait", self.run_id, "--timeout", 30, "--json")
        assert outcome.status in (0, 1), str(outcome)
        return outcome.json

    def log(self, job):
        return self.installation.run("jobs", "logs", job["id"]).stdout

    def executions(self):
        count = self.folder / "count"
        return sorted(count.read_text().split()) if count.exists() else []

    def reach_gate(self):
        wait_until((self.folder / "waiting").exists, "the command to reach its gate")
        return self

    def open_gate(self):
        (self.folder / "go").touch()
