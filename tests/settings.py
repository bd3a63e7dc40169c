"""The product's settings, on a temporary data folder and the stack that the run asked for."""

import atexit
import os
import shutil
import tempfile

from tests.support.servers import PostgresServer, RedisServer
from tests.support.stack import on_postgres

for inherited in [name for name in os.environ if name.startswith("NESTFLOW_")]:
    del os.environ[inherited]

os.environ["NESTFLOW_HOME"] = tempfile.mkdtemp(prefix="nestflow-tests-")
atexit.register(shutil.rmtree, os.environ["NESTFLOW_HOME"], ignore_errors=True)

if on_postgres():
    # Only their addresses are chosen here: fixtures start them for the first test that needs them.
    TEST_POSTGRES, TEST_REDIS = PostgresServer(), RedisServer()
    os.environ["NESTFLOW_DATABASE_URL"] = TEST_POSTGRES.url("postgres")
    os.environ["NESTFLOW_BROKER_URL"] = TEST_REDIS.url()

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, HOME  # noqa: E402

if not on_postgres():
    # A file, because threads cannot share a database in memory without locking each other out.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
