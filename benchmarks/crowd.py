"""Fills the database by copying two real runs: one finished, one waiting for a later date."""

from datetime import timedelta

from django.db import connection, models

from scheduling.models import Job, Run


def copy_run(run: Run, times: int, *, days: int) -> None:
    """The copies are spread over so many dates, going back if that is negative."""
    first = Run.objects.latest("pk").pk + 1
    copies = [Run.objects.get(pk=run.pk) for _ in range(times)]
    for number, copy in enumerate(copies):
        shift = timedelta(days=(1 + number % abs(days)) * (1 if days > 0 else -1))
        copy.pk, copy.ordinal, copy.schedule_date = None, first + number, run.schedule_date + shift
    Run.objects.bulk_create(copies)
    columns = _columns(Job, without={"id", "run_id"})
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO scheduling_job (run_id, {columns}) SELECT copy, {columns} "
            "FROM unnest(%s) copy, scheduling_job WHERE run_id = %s ORDER BY copy",
            [[copy.pk for copy in copies], run.pk],
        )
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def _columns(model: type[models.Model], without: set[str]) -> str:
    return ", ".join(
        f'"{field.column}"' for field in model._meta.concrete_fields if field.column not in without
    )
