"""Starts a system in a process of its own, with servers of its own, and asks it for its times."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from tests.support.servers import PostgresServer, RedisServer


@contextmanager
def variables(*, embedded: bool = False) -> Iterator[dict[str, str]]:
    """An empty data folder, and servers of its own with fsync on."""
    with (
        tempfile.TemporaryDirectory() as home,
        PostgresServer(fsync=True) as postgres,
        RedisServer() as redis,
    ):
        urls = {"DATABASE_URL": postgres.create_database(), "BROKER_URL": redis.url()}
        own = {f"NESTFLOW_{name}": "" if embedded else url for name, url in urls.items()}
        yield {**os.environ, **urls, **own, "NESTFLOW_HOME": home}


@dataclass(frozen=True)
class System:
    process: subprocess.Popen

    def measure(self, workload: str) -> float:
        print(workload, file=self.process.stdin, flush=True)
        return next(float(line.split()[1]) for line in self.process.stdout if line.startswith("seconds "))

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """So that what its services do when idle does not slow another system."""
        services = psutil.Process(self.process.pid).children()
        for service in services:
            service.suspend()
        try:
            yield
        finally:
            for service in services:
                service.resume()


@contextmanager
def started(module: str, *arguments: str, embedded: bool = False) -> Iterator[System]:
    with (
        variables(embedded=embedded) as environment,
        subprocess.Popen(
            [sys.executable, "-m", f"benchmarks.{module}", *arguments],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        yield System(process)
