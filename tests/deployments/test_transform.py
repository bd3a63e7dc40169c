from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deployments.rules.environment_definition import TransformRule
from deployments.rules.transform import preview, transform
from deployments.rules.transform_edit import Editor
from deployments.rules_file import read_rules
from tests.workflows.reading import definition_of
from workflows.rules.errors import Invalid
from workflows.rules.parsing import parse

NIGHTLY = definition_of("""
name: Nightly
properties: {DIR: /test/in}
jobs:
  - {name: Extract, command: ./extract.sh /test, start: "22:30"}
  - {name: Post, workflow: PostLedger, dependsOn: Extract}
  - {name: Send, forEach: {workflow: Statement}}
""")


def rule(op, path, **keys):
    return TransformRule.model_validate({"op": op, "path": path, **keys})


def test_rules_apply_in_order_to_the_workflow_and_to_matching_jobs():
    result = transform(
        NIGHTLY,
        [
            rule("replace", "properties", find="test", replacement="live"),
            rule("rename", "properties.DIR", to="INBOX"),
            rule("rename", "properties.INBOX", to="properties.IN"),
            rule("set", "retry.times", job="ex*", value=2),
            rule("set", "command", job="*", value="true"),
            rule("set", "forEach.concurrency", job="*", value=8),
            rule("remove", "jobs.1.dependsOn.0"),
        ],
    )
    extract, post, send = result.jobs
    assert result.properties == {"IN": "/live/in"}
    assert (extract.retry.times, extract.parameters.command) == (2, "true")
    assert (post.retry, post.depends_on, send.parameters.concurrency) == (None, (), 8)


def test_a_rule_that_finds_nothing_changes_nothing():
    rules = [
        rule("set", "pool", job="Other", value="x"),
        rule("set", "frequencies.0.every", value="day"),
        rule("remove", "jobs.9.pool"),
        rule("rename", "properties.NONE", to="SOME"),
        rule("rename", "properties.DIR", to="DIR"),
        rule("replace", "description", find="a", replacement="b"),
    ]
    assert preview(NIGHTLY, rules) == ""


def test_the_preview_shows_what_changes():
    diff = preview(NIGHTLY, [rule("replace", "command", job="*", find="/test", replacement="/live")])
    assert "-    command: ./extract.sh /test\n+    command: ./extract.sh /live\n" in diff


def test_the_refusal_names_the_rule_at_fault_though_earlier_ones_were_invalid_by_themselves():
    rules = [
        rule("set", "repeat.every", job="Extract", value="5m"),
        rule("set", "repeat.times", job="Extract", value=2),
        rule("set", "dependsOn", job="Extract", value="Post"),
        rule("set", "description", value="fine"),
    ]
    with pytest.raises(Invalid, match=r"`set dependsOn on job 'Extract'`.*'Nightly'.*dependency cycle"):
        transform(NIGHTLY, rules)


def test_a_deadline_is_judged_by_when_the_day_starts():
    rules = [rule("set", "lateToFinish", job="Extract", value="02:00")]
    assert transform(NIGHTLY, rules, day_starts_at=timedelta(hours=6)).jobs[0].late_to_finish
    with pytest.raises(Invalid, match="before the start"):
        transform(NIGHTLY, rules)


def test_rules_cannot_grow_a_workflow_without_limit():
    with pytest.raises(Invalid, match="limit of 10 MB"):
        transform(NIGHTLY, [rule("replace", "properties", find="t", replacement="t" * 1000)] * 9)


OF_WORKFLOW = [
    "id",
    "name",
    "subWorkflow",
    "sub_workflow",
    "jobs",
    "jobs.0",
    "jobs.1.workflow",
    "jobs.1.taskDefinition.type",
]
OF_JOB = [
    *["taskDefinition", "task_definition.type", "taskDefinition.type", "taskDefinition.parameters"],
    *[
        "taskDefinition.parameters.workflow",
        "taskDefinition.parameters.workflow.id",
        "workflow",
        "workflow.name",
    ],
    *["forEach", "for_each.workflow", "forEach.workflow.name", "noop", "waitForFile"],
]


@pytest.mark.parametrize(
    ("job", "path"), [*((None, path) for path in OF_WORKFLOW), *(("*", path) for path in OF_JOB)]
)
def test_no_operation_reaches_a_protected_field(job, path):
    for document in (
        {"op": "set", "path": path, "value": "x"},
        {"op": "remove", "path": path},
        {"op": "replace", "path": path, "find": "a", "with": "b"},
        {"op": "rename", "path": path, "to": "description"},
        {"op": "rename", "path": "description", "to": path},
    ):
        [problem] = parse(TransformRule, {**document, "job": job})[1]
        assert "protected" in problem.message


def test_a_parameter_cannot_be_renamed_in_place_to_a_protected_one():
    with pytest.raises(ValueError, match="protected"):
        rule("rename", "jobs.0.taskDefinition.parameters.command", to="workflow")


def test_a_value_cannot_be_renamed_into_itself():
    with pytest.raises(ValueError, match="beneath itself"):
        rule("rename", "properties", to="properties.OLD")


@pytest.mark.parametrize("path", [".name", "name.", " name", "jobs..workflow", "jobs.-1", "jobs.*.workflow"])
def test_a_malformed_path_is_refused(path):
    assert parse(TransformRule, {"op": "remove", "path": path})[1]


@pytest.mark.parametrize("path", ["name", "jobs.1.workflow.name"])
def test_a_rule_that_skipped_validation_is_caught_by_its_result(path):
    with pytest.raises(Invalid, match="protected"):
        transform(NIGHTLY, [TransformRule.model_construct(op="set", path=path, value="Other")])


def test_a_rules_file_reports_each_problem_at_its_line(tmp_path):
    file = tmp_path / "rules.yaml"
    file.write_text("- {op: set, path: properties.A, value: 007}\n")
    assert read_rules(file) == [rule("set", "properties.A", value="007")]

    file.write_text("- {op: remove, path: calendar}\n- {op: remove, path: name}\n- {op: remove, pth: a}\n")
    with pytest.raises(Invalid, match=r"(?s)rules.yaml:2: 'name' .*protected.*rules.yaml:3: .*'pth'"):
        read_rules(file)


PIECES = "jobs.1 jobs.2 0 name id subWorkflow taskDefinition taskDefinition.parameters type workflow forEach"
PATHS = st.lists(
    st.sampled_from([*PIECES.split(), "command", "properties", "description", "dependsOn", "noop"]),
    min_size=1,
    max_size=3,
).map(".".join)
VALUES = st.sampled_from(["Other", True, [], {"workflow": "Other"}, {"type": "internal:null"}])
OPERANDS = {
    "set": {"value": VALUES},
    "remove": {},
    "rename": {"to": PATHS},
    "replace": {"find": st.just("e"), "with": st.just("x")},
}
RULES = st.one_of(
    st.fixed_dictionaries({"op": st.just(op), "path": PATHS, "job": st.sampled_from([None, "*"]), **operands})
    for op, operands in OPERANDS.items()
)


def guarded(document):
    tasks = [job["taskDefinition"] for job in document["jobs"]]
    own = [document.get(key) for key in ("id", "name", "subWorkflow")]
    return own, [(task["type"], task["parameters"].get("workflow")) for task in tasks]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(RULES, min_size=3, max_size=8))
def test_no_accepted_rules_change_a_protected_value_or_an_embedding(documents):
    # The bare editor, so that the comparison in `transform` cannot hide a gap in the check of paths.
    editor = Editor(NIGHTLY.document())
    for document in documents:
        if accepted := parse(TransformRule, document)[0]:
            editor.apply(accepted)
    assert guarded(editor.document) == guarded(NIGHTLY.document())
