import json

import psutil
import pytest

from engine.agents.registration import register
from engine.agents.spool import Spool
from engine.agents.supervisor import Supervisor
from engine.logs import read_log
from scheduling.models import Agent
from tests.support.night import Night
from tests.support.processes import kill_all
from tests.support.waiting import wait_until


class Host:
    """A real supervisor, spool and commands, stepped by the test, on the real clock."""

    def __init__(self, folder):
        self.folder = folder
        self.night = Night(folder, clock=None)
        self.spool = None
        self.restart()

    def restart(self):
        if self.spool:
            self.spool.close()
        self.spool = Spool(self.folder, "local")
        Agent.objects.update(stopped=True)
        agent = register("local", pools=["*"], environments=["*"], slots=8, spool=self.spool.identity)
        self.supervisor = Supervisor(agent, self.spool)

    def queue(self, command=None, **keys):
        """Queue the job P/J, which runs in the test's folder."""
        job = {
            "name": "J",
            "workingDirectory": str(self.folder),
            **({"command": command} if command else {}),
            **keys,
        }
        self.night.apply(json.dumps({"name": "P", "jobs": [job]}))
        self.night.build("P")
        self.night.one_pass()

    def run(self, command=None, **keys):
        self.queue(command, **keys)
        return self.until_ended()

    def until(self, condition):
        def step():
            self.supervisor.ask_to_check_in()
            self.supervisor.step()
            self.night.one_pass()
            return condition()

        wait_until(step, "the agent")

    def until_ended(self):
        self.until(lambda: self.job.has_ended)
        return self.job

    @property
    def job(self):
        return self.night.job("P/J")

    @property
    def log(self):
        return read_log(self.night.attempt("P/J")).text

    def processes(self):
        found = psutil.process_iter(["cwd", "status"])
        return [
            p for p in found if p.info["cwd"] == str(self.folder) and p.info["status"] != psutil.STATUS_ZOMBIE
        ]


@pytest.fixture
def host(db, tmp_path):
    host = Host(tmp_path)
    yield host
    kill_all(host.processes())
    host.spool.close()
