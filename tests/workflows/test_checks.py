from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workflows.reading import problems_of
from workflows.rules.checks import Surroundings
from workflows.rules.cycles import find_cycles
from workflows.rules.validation import validate_workflow


def test_every_problem_is_reported_at_once_with_line_and_job():
    problems = problems_of(
        """\
        name: Close
        descripton: typo
        jobs:
          - name: Extract
            command: a
            retry: {times: many}
            dependsOn: Post
          - name: Post
            command: b
            dependsOn:
              - extract
              - Extrakt
          - {name: POST, noop: true}
          - name: Report
            noop: true
            start: 22:30
            lateToFinish: 02:00
        """
    )

    assert set(problems) == {
        "flow.yaml:2: unknown key 'descripton'. Did you mean 'description'?",
        "flow.yaml:6: job 'Extract': retry.times: expected a whole number",
        "flow.yaml:7: job 'Extract': dependency cycle: 'Extract' → 'Post' → 'Extract'",
        "flow.yaml:12: job 'Post': depends on unknown job 'Extrakt'. Did you mean 'Extract'?",
        "flow.yaml:13: job 'POST': duplicate job name: 'POST' is already used by job 'Post'",
        "flow.yaml:17: job 'Report': lateToFinish 02:00 is before the start, 22:30; "
        "for the next day, write 26:00",
    }


def test_a_small_hours_deadline_follows_an_evening_start_where_the_day_starts_later():
    text = "{name: W, jobs: {name: J, noop: true, start: '22:30', latestStart: '02:00'}}"

    assert problems_of(text, Surroundings(day_starts=frozenset({timedelta(0), timedelta(hours=6)}))) == []


def test_a_fanned_out_copy_cannot_take_another_jobs_name():
    [problem] = problems_of("{name: W, jobs: [{name: A, noop: true, instances: B}, {name: A_B, noop: true}]}")

    assert "'A_B' is already used by job 'A'" in problem


def test_instances_need_multi_instance():
    assert problems_of("{name: W, instances: East}") == [
        "flow.yaml:1: instances need `allowMultiInstance: true`"
    ]


def test_a_job_in_another_workflow_is_neither_unknown_nor_a_cycle():
    assert problems_of("{name: W, jobs: {name: J, noop: true, dependsOn: {workflow: V, job: J}}}") == []


def test_a_chain_may_be_as_long_as_the_job_limit_and_no_longer():
    chain = [{"name": f"J{n}", "noop": True, "dependsOn": f"J{n + 1}"} for n in range(10_000)]
    last = {"name": "J10000", "noop": True}

    assert validate_workflow({"name": "W", "jobs": [*chain[1:], last]}, Surroundings())[1] == []
    [problem] = validate_workflow({"name": "W", "jobs": [*chain, last]}, Surroundings())[1]
    assert "limited to 10,000 jobs" in problem.message


def test_separate_cycles_are_each_named():
    edges = {"in": ["a"], "a": ["b"], "b": ["a"], "self": ["self"], "top": ["in", "a"]}

    assert list(find_cycles(edges)) == [["a", "b", "a"], ["self", "self"]]


_KEYS = st.sampled_from(
    [
        "name",
        "jobs",
        "command",
        "noop",
        "workflow",
        "forEach",
        "taskDefinition",
        "type",
        "parameters",
        "dependsOn",
        "job",
        "frequencies",
        "every",
        "rrule",
        "instances",
        "properties",
        "repeat",
        "at",
        "autoBuildSettings",
        "id",
    ]
)
_ANYTHING = st.recursive(
    st.none() | st.sampled_from(["", "x", "true", "1", "agent:command"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(_KEYS, _ANYTHING, max_size=4))
def test_any_shape_gives_a_definition_or_problems(keys):
    for document in (keys, {"name": "W", "jobs": keys}):
        definition, problems = validate_workflow(document, Surroundings())

        assert (definition is None) == bool(problems)
