"""What could go wrong only because PostgreSQL is given rows as JSON. test_rows.py has the ordinary values."""

from datetime import timedelta

import pytest
from django.db import DataError, transaction

from scheduling import rows
from scheduling.models import Job
from tests.scheduling.test_rows import values_for
from workflows.models import History

pytestmark = pytest.mark.postgres


def entry(**values):
    return History(**{"actor": "ops", "action": "note", "subject_type": "job", "subject": "J"} | values)


@pytest.mark.parametrize("value", ["RUNNING", "[1]", "null", '"', 0, False, {"a": None}, [[]], 10**30, 1e-7])
def test_a_json_column_keeps_its_value_and_its_type(db, value):
    rows.append(History, [entry(after=value, reason='\\u0041 {"a": 1} 😀')])

    stored = History.objects.latest("pk")
    assert (stored.after, type(stored.after), stored.reason) == (value, type(value), '\\u0041 {"a": 1} 😀')


@pytest.mark.parametrize(
    "took", [timedelta(microseconds=-1), timedelta(days=-2, seconds=5), timedelta(days=400)]
)
def test_a_duration_keeps_its_sign_and_length(db, took):
    with transaction.atomic():
        rows.insert(Job, [job := Job(**values_for(Job, "full") | {"unlearnt": took})])
        assert rows.select(Job, "id = %s", job.pk)[0].unlearnt == took
        transaction.set_rollback(True)


@pytest.mark.parametrize(
    "values", [{"reason": "a\0b"}, {"reason": "\udc80"}, {"after": "\udc80"}, {"action": "x" * 65}]
)
def test_what_a_column_cannot_hold_is_rejected_and_not_altered(db, values):
    with pytest.raises(DataError), transaction.atomic():
        rows.append(History, [entry(**values)])
