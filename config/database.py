"""Whether the database is fit for use, and making the embedded one so."""

import fcntl
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, InterfaceError, InternalError, OperationalError, connection

from workflows.rules.errors import Refusal

# What the database raises when it is in trouble, as against when it is asked something wrong.
OUTAGES = (InterfaceError, InternalError, OperationalError)


def prepare_database() -> None:
    """Create or migrate the embedded database; refuse any other that is not migrated."""
    if not settings.EMBEDDED_DATABASE:
        require_migrated()
        return
    # Taken before connecting: SQLite does not wait its turn to switch a new file to WAL.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_migrated():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def require_migrated() -> None:
    if not is_migrated():
        raise Refusal(
            "The database is not migrated for this version of Nestflow. Run `nestflow migrate`.",
            code="not_migrated",
        )


def is_migrated() -> bool:
    """Compares file names with the recorded ones; Django's own check imports every migration."""
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return False
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return all(
        (app.label, migration.name) in applied
        for app in apps.get_app_configs()
        for migration in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    )


@contextmanager
def refusing_when_unreachable() -> Iterator[None]:
    try:
        yield
    except (InterfaceError, DatabaseError) as error:
        # A plain DatabaseError is a damaged file; its other subclasses are faults of our own.
        if type(error) not in (*OUTAGES, DatabaseError):
            raise
        cause = str(error).partition("\n")[0].rstrip(".")
        way_on = (
            f"Check the data folder, {settings.HOME}."
            if settings.EMBEDDED_DATABASE
            else "Check that it is running, and NESTFLOW_DATABASE_URL."
        )
        raise Refusal(
            f"The database cannot be used: {cause}. {way_on}", code="database_unavailable"
        ) from error
