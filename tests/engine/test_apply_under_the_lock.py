"""`apply` does only bulk writes under the lock, and still minds a second author."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from django.db import connection

from deployments.environments import find_environment
from engine import apply as applying
from engine import apply_comparison, apply_consequences
from engine.apply import apply
from scheduling import stale_marks
from scheduling.build import BuildRequest, build
from scheduling.models import Run
from workflows.define import define_calendar
from workflows.draft import draft_definition, write_draft
from workflows.files import read_files
from workflows.models import Calendar, DraftJob, History, Version, Workflow
from workflows.rules.access import Granted
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.caller import Caller, Way
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.errors import Refusal
from workflows.rules.parsing import parse
from workflows.rules.problems import InvalidDefinition

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def files(tmp_path):
    def write(command, names=("A", "B"), resources=None, **keys):
        jobs = [
            {"name": "Work", "command": command, "resources": resources},
            {"name": "Next", "noop": True, "dependsOn": ["Work"]},
        ]
        path = tmp_path / f"{command}.yaml"
        path.write_text("\n---\n".join(json.dumps({"name": name, "jobs": jobs, **keys}) for name in names))
        return [path]

    return write


def build_all():
    for workflow in Workflow.objects.filter(run=None):
        build(BuildRequest(workflow, find_environment(), hold=True), actor="operator")


@contextmanager
def statements_under_the_lock():
    found = []

    def note(execute, statement, *rest):
        if connection.in_atomic_block:
            found.append(statement)
        return execute(statement, *rest)

    with connection.execute_wrapper(note):
        yield found


def after_each_call(monkeypatch, module, name, *steps):
    """Takes one step after each call, and returns whether each call was under the lock."""
    function, left, locked = getattr(module, name), list(steps), []

    def followed(*arguments, **options):
        locked.append(connection.in_atomic_block)
        result = function(*arguments, **options)
        if left:
            with monkeypatch.context() as unwatched:
                unwatched.setattr(module, name, function)
                left.pop(0)()
        return result

    monkeypatch.setattr(module, name, followed)
    return locked


def test_the_statements_under_the_lock_do_not_grow_with_the_workflows_or_their_runs(files):
    builder = Caller("builder", Way.API, (Granted("builder", find_environment().pk),))

    def cost(names):
        apply(files("true", names), actor="admin", deploy_to="default")
        build_all()
        with statements_under_the_lock() as statements:
            report = apply(files("false", names), actor=builder, deploy_to="default")
        assert [each.version for each in report.workflows] == [2] * len(names)
        assert [run.name for run in report.stale_runs] == list(names)
        return len(statements)

    assert cost("AB") == cost("CDEFGH")


def test_a_failure_at_the_last_write_stores_nothing(files, monkeypatch):
    apply(files("true"), actor="builder")
    monkeypatch.setattr(History.objects, "bulk_create", lambda entries: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        apply(files("false", "ABC"), actor="builder")

    assert (Workflow.objects.count(), Version.objects.count()) == (2, 2)
    assert {job.parameters["command"] for job in DraftJob.objects.filter(name="Work")} == {"true"}


def test_a_second_author_has_it_compare_again_without_the_lock(files, monkeypatch):
    apply(files("true"), actor="builder")
    locked = after_each_call(monkeypatch, applying, "compare", lambda: apply(files("date"), actor="other"))

    report = apply(files("false"), actor="builder")

    assert locked == [False, False]
    assert [each.version for each in report.workflows] == [3, 3]


def test_an_author_of_other_workflows_costs_it_nothing(files, monkeypatch):
    locked = after_each_call(
        monkeypatch, applying, "compare", lambda: apply(files("date", "C"), actor="other")
    )

    apply(files("false"), actor="builder")

    assert locked == [False]


def test_busy_authors_cannot_keep_it_out(files, monkeypatch):
    steps = [lambda n=n: apply(files(f"step{n}"), actor="other") for n in range(applying.TRIES_WITHOUT_LOCK)]
    locked = after_each_call(monkeypatch, applying, "compare", *steps)

    report = apply(files("false"), actor="builder")

    assert locked == [False] * len(steps) + [True]
    assert [each.version for each in report.workflows] == [len(steps) + 1] * 2


def test_a_calendar_that_is_deleted_before_the_lock_is_missed(files, monkeypatch):
    define_calendar(CalendarDefinition(name="Bank"), actor="builder")
    after_each_call(monkeypatch, applying, "compare", Calendar.objects.all().delete)

    with pytest.raises(InvalidDefinition, match="Bank"):
        apply(files("true", calendar="Bank"), actor="builder")

    assert not Workflow.objects.exists()


def test_runs_stay_marked_if_it_dies_before_it_has_planned_them(files, monkeypatch):
    apply(files("true", "ABC"), actor="builder", deploy_to="default")
    build_all()
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(applying, "find_marks", lambda reach: 1 / 0)
        apply([*files("false"), *files("true", "C")], actor="builder")

    assert dict(Run.objects.values_list("name", "stale")) == dict.fromkeys("AB", stale_marks.IN_DOUBT) | {
        "C": ""
    }

    apply(files("false"), actor="builder")

    assert Run.objects.get(name="A").stale == "It has version 1 of 'A', and 2 is deployed."


def test_marks_are_found_again_when_a_second_author_has_come_between(files, monkeypatch):
    apply(files("true"), actor="builder", deploy_to="default")
    build_all()
    after_each_call(monkeypatch, applying, "_find_marks", lambda: apply(files("date"), actor="other"))

    apply(files("false"), actor="builder")

    assert Run.objects.get(name="A").stale == "It has version 1 of 'A', and 3 is deployed."


def test_a_version_made_from_unsaved_rows_says_what_the_stored_draft_does():
    sources, _ = read_files([Path(__file__).parents[1] / "workflows/every_key.yaml"])
    definition, _ = parse(WorkflowDefinition, sources[0].data)
    workflow = Workflow(id=definition.id) if definition.id else Workflow()

    made = apply_comparison.standing_of(workflow, definition).version.definition
    write_draft(workflow, definition)

    assert made == draft_definition(workflow)


def test_a_seal_that_holds_nothing_back_keeps_no_judging_under_the_lock(night, files, monkeypatch):
    night.apply("{kind: Environment, name: prod, requireApproval: true}\n---\nname: A", "prod")
    locked = after_each_call(monkeypatch, apply_consequences, "broken_since")

    apply(files("true", "A"), actor="builder", deploy_to="prod")

    assert locked == [False]


@pytest.mark.embedded
def test_a_large_strict_apply_lets_others_write_while_it_is_judged(files, monkeypatch):
    monkeypatch.setattr(applying, "JUDGED_UNDER_LOCK", 1)
    database = connection.settings_dict["NAME"]

    def write_meanwhile():
        with closing(sqlite3.connect(database, timeout=0)) as other, other:
            other.execute("DELETE FROM django_session")

    judged = after_each_call(monkeypatch, apply_consequences, "broken_since", write_meanwhile)

    report = apply(files("true"), actor="builder", strict=True)

    assert len(judged) == 1
    assert [each.id for each in report.workflows] == [each.pk for each in Workflow.objects.all()]


@pytest.mark.embedded
def test_it_is_judged_again_if_another_author_follows_its_rehearsal(night, files, monkeypatch):
    monkeypatch.setattr(applying, "JUDGED_UNDER_LOCK", 1)
    night.apply("{kind: Environment, name: default, resources: {printer: 1}}")
    apply(files("true"), actor="builder", deploy_to="default")
    after_each_call(
        monkeypatch, applying, "_store", lambda: night.apply("{kind: Environment, name: default}")
    )

    with pytest.raises(Refusal, match="printer"):
        apply(files("false", resources={"printer": 1}), actor="builder", strict=True)

    assert (Version.objects.count(), find_environment().resources) == (2, {})
