import json
from datetime import timedelta
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workflows.reading import EVERY_KEY, definition_of, problems_of
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.job_definition import JobType
from workflows.rules.references import WorkflowReference, matches
from workflows.rules.values import format_duration, parse_duration
from workflows.rules.yaml_writer import workflow_yaml


def test_every_key_survives_storage_and_export():
    definition = definition_of(EVERY_KEY)

    assert WorkflowDefinition.model_validate(json.loads(json.dumps(definition.document()))) == definition
    assert definition_of(workflow_yaml(definition)) == definition


def test_shorthands_are_stored_as_task_definitions_without_defaults():
    [job] = definition_of("{name: W, jobs: {name: J, workflow: Child, priority: 0}}").document()["jobs"]

    parameters = {"workflow": {"name": "Child"}}
    assert job == {"name": "J", "taskDefinition": {"type": JobType.CONTAINER, "parameters": parameters}}


def test_values_are_typed():
    extract, gate, post, statements, feed, unfinished = definition_of(EVERY_KEY).jobs

    assert (extract.late_to_finish, extract.timeout) == (timedelta(hours=26), timedelta(minutes=90))
    assert (extract.secrets, gate.type, feed.parameters.min_size) == (("TOKEN",), JobType.NULL, 1)
    assert (post.embedding.name, statements.embedding.name) == ("PostLedger", "SendStatement")
    assert (unfinished.type, unfinished.embedding) == (JobType.CONTAINER, None)


def test_a_dependency_is_required_by_default_only_across_workflows():
    assert [each.is_required for each in definition_of(EVERY_KEY).jobs[1].depends_on] == [False, False, True]


def test_scalars_are_kept_as_typed():
    text = "{name: 007, properties: {A: 1.10, B: no, C: null, D: }, jobs: {name: null, command: true}}"
    definition = definition_of(text)

    assert definition.properties == {"A": "1.10", "B": "no", "C": "null", "D": ""}
    assert (definition.name, definition.jobs[0].name) == ("007", "null")
    assert definition.jobs[0].parameters.command == "true"


def test_null_leaves_an_optional_key_unset():
    assert definition_of('{"name": "W", "calendar": null, "jobs": null}').document() == {"name": "W"}


def test_a_sub_workflow_is_multi_instance_and_never_built_automatically():
    definition = definition_of("{name: W, subWorkflow: true, autoBuildSettings: {enabled: true}}")

    assert (definition.allow_multi_instance, definition.auto_build_settings) == (True, None)


@pytest.mark.parametrize("text", ["500ms", "45s", "10m", "1h30m", "48h", "0s"])
def test_durations_are_written_as_they_are_read(text):
    assert format_duration(parse_duration(text)) == text


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.characters(min_codepoint=1, codec="utf-8")) | st.text(" \n\t#:'\"-|a~"))
def test_any_text_survives_export(text):
    definition = WorkflowDefinition(name="W", description=text, properties={"A": text})

    assert definition_of(workflow_yaml(definition)) == definition


def test_a_name_matches_trimmed_and_in_any_case_or_composition():
    assert matches(WorkflowReference(name=" STRASSE cafe\u0301 "), uuid4(), "Straße Café")
    assert not matches(WorkflowReference(name="Cafe"), uuid4(), "Café")
    assert not matches(WorkflowReference(), uuid4(), "")


def test_an_id_matches_alone():
    reference = WorkflowReference(name="Old", id=uuid4())

    assert matches(reference, reference.id, "New")
    assert not matches(reference, uuid4(), "Old")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("", "exactly one of command"),
        ("command: a, noop: true", "noop"),
        ("command: a, workflow: B", "exactly one of command"),
        ('command: " "', "command: cannot be blank"),
        (r'command: "a\0b"', "NUL"),
        ("forEach: {concurency: 2, workflow: B}", "Did you mean 'concurrency'?"),
        ("forEach: {workflow: B}, pool: p", "takes no pool"),
        ("noop: true, depends_on: []", "Did you mean 'dependsOn'?"),
        ("noop: true, timeout: 90", "timeout: expected a duration"),
        ("noop: true, timeout: 0s", "longer than zero"),
        ("noop: true, timeout: 999999999999d", "limited to 3660 days"),
        ("noop: true, start: 10pm", "start: expected a time of day"),
        ("noop: true, priority: 99999999999", "priority: should be less"),
        ("noop: true, successExitCodes: []", "at least one exit code"),
        ("noop: true, properties: {A-B: 1}", "environment variable name"),
        ("noop: true, secrets: 1ST", "environment variable name"),
        (f"noop: true, pool: {'p' * 129}", "128 characters"),
        (r'noop: true, pool: "a\nb"', "control characters"),
        ("noop: true, repeat: {every: 5m}", "needs times or until"),
        ("noop: true, repeat: {times: 2}", "exactly one of every and at"),
        ("noop: true, instances: [a, A]", "duplicate instance name"),
        ("noop: true, dependsOn: {when: any}", "names a job, a workflow or both"),
        ("noop: true, dependsOn: {job: J, previous: true}", "need 'workflow'"),
        ("noop: true, frequencies: {every: fortnight}", "expected day, workday"),
        ("noop: true, frequencies: {every: day, onRequest: true}", "exactly one of every"),
        ("noop: true, frequencies: {day: 1}", "needs 'of'"),
        ("noop: true, frequencies: {day: 0, of: month}", "1 to 31"),
        ("noop: true, frequencies: {rrule: FREQ=HOURLY}", "FREQ is DAILY"),
        ("noop: true, frequencies: {rrule: FREQ=DAILY;INTERVAL=2}", "needs 'from'"),
        ("noop: true, frequencies: {rrule: FREQ=DAILY;BYDAY=XX}", "not a valid rrule"),
        ("noop: true, frequencies: {every: day, from: 2027-02-30}", "expected a date"),
        ("noop: true, frequencies: {every: day, from: 2027-02-02, until: 2027-02-01}", "is before from"),
        ("noop: true, frequencies: {calendar: Bnak}", "Did you mean 'Bank'?"),
    ],
)
def test_a_bad_job_is_refused_by_name(keys, complaint):
    [problem] = problems_of(f"{{name: W, jobs: [{{name: J, {keys}}}]}}")

    assert problem.startswith("flow.yaml:1: job 'J': ")
    assert complaint in problem
