"""Two schedulers, two agents and an `up`, on a PostgreSQL and a Redis of their own."""

import threading
from collections import Counter
from contextlib import ExitStack, contextmanager

from tests.support.installation import Installation
from tests.support.servers import PostgresServer, RedisServer

AGENT_LOST_SECONDS = 3
SERVICES = {
    "scheduler 1": ["scheduler"],
    "scheduler 2": ["scheduler"],
    "agent 1": ["agent", "--name", "one"],
    "agent 2": ["agent", "--name", "two"],
    "up": ["up", "--port", "0"],
}


class Cluster:
    def __init__(self, postgres, redis, installation):
        self.postgres, self.redis, self.installation = postgres, redis, installation
        self.database_url = installation.environment["NESTFLOW_DATABASE_URL"]
        self.services = {}
        # Faults overlap, but each part suffers one at a time.
        self.locks = {part: threading.Lock() for part in (*SERVICES, "postgres", "redis")}
        self.messages = Counter()

    def start(self, name):
        self.services[name] = self.installation.start(*SERVICES[name])

    def restart_refused(self):
        """A service will not start without its database, and is tried again as a process manager would."""
        for name, service in list(self.services.items()):
            if service.process.poll() is not None and self.services.get(name) is service:
                assert "The database cannot be used" in service.outcome.stderr, f"{name}: {service.outcome}"
                self.start(name)

    def stop(self):
        """Every service must leave when it is asked to."""
        for service in self.services.values():
            service.process.terminate()
        for service in self.services.values():
            service.wait()

    def witnessed(self):
        """One `run job attempt` for each time that a command began."""
        witness = self.installation.folder / "witness"
        return witness.read_text().splitlines() if witness.exists() else []

    def spooled(self):
        return [entry for entry in self.installation.home.glob("spool/*/*") if entry.is_dir()]


@contextmanager
def migrated_cluster(folder):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(PostgresServer()), stack.enter_context(RedisServer())
        installation = Installation(
            folder,
            DATABASE_URL=postgres.create_database(),
            BROKER_URL=redis.url(),
            AGENT_LOST_SECONDS=AGENT_LOST_SECONDS,
        )
        stack.callback(installation.__exit__)
        stack.callback(installation.services.clear)  # Their output is long, and stays in the folder.
        migration = installation.run("migrate")
        assert migration.status == 0, str(migration)
        yield Cluster(postgres, redis, installation)
