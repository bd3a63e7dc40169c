"""A container that cannot be expanded never fails the build."""

from dataclasses import astuple
from datetime import date
from itertools import count
from types import SimpleNamespace

import pytest

from deployments.models import Deployment
from scheduling.expand import expand
from scheduling.models import Job, Run
from workflows.models import Workflow

ONE, OTHER = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
LEAF = "{name: Leaf, jobs: [{name: Load, noop: true}]}"


def embedding(name, *children):
    jobs = ", ".join(f"{{name: K{number}, workflow: {child}}}" for number, child in enumerate(children, 1))
    return f"{{name: {name}, jobs: [{jobs}]}}"


def apply(night, *documents):
    night.apply("\n---\n".join(documents))


def failures(report):
    return [astuple(failure) for failure in report.container_failures]


def undeploy(name):
    Deployment.objects.filter(workflow__name=name).update(active=False)


def test_a_reference_with_no_name_is_missing_even_with_an_id(night):
    apply(night, LEAF.replace("{name: Leaf", f"{{id: {ONE}, name: Leaf"), embedding("Top", f"{{id: {ONE}}}"))

    assert failures(night.report_of_build("Top")) == [
        ("Top", "K1", None, "Workflow-container job missing workflow reference")
    ]


def test_nothing_deployed_becomes_the_containers_description_and_the_rest_is_built(night):
    apply(night, embedding("Top", "Gone", "Leaf"), LEAF, LEAF.replace("Leaf", "Gone"))
    undeploy("Gone")

    report = night.report_of_build("Top")

    reason = "No deployment found for workflow 'Gone' on 2026-09-11"
    assert failures(report) == [("Top", "K1", "Gone", reason)]
    container = night.job("Top/K1")
    assert (container.description, container.expansion_failed) == (reason, True)
    assert (container.status, report.containers_expanded) == ("WAIT_TO_START", 1)


def test_a_child_must_be_deployed_on_the_schedule_date_and_not_today(night):
    apply(night, embedding("Top", "Leaf"), LEAF)
    Deployment.objects.filter(workflow__name="Leaf").update(first_date=date(2026, 9, 11))

    [failure] = night.report_of_build("Top", on=date(2026, 9, 10)).container_failures

    assert failure.reason == "No deployment found for workflow 'Leaf' on 2026-09-10"


def test_a_name_that_two_deployments_match_is_ambiguous_and_an_id_is_not(night):
    apply(night, embedding("Top", "Leaf", f"{{name: Leaf, id: {ONE}}}"), f"{{id: {ONE}, {LEAF[1:]}")
    apply(night, f"{{id: {OTHER}, {LEAF[1:].replace('Leaf', 'LEAF')}")

    assert failures(night.report_of_build("Top")) == [
        ("Top", "K1", "Leaf", "Ambiguous workflow reference: 2 deployments match 'Leaf'")
    ]
    assert night.run("Top/K2").workflow == Workflow.objects.get(pk=ONE)


def test_an_id_matches_alone_and_the_current_name_is_used(night):
    apply(night, embedding("Top", f"{{name: OldName, id: {ONE}}}"), f"{{id: {ONE}, {LEAF[1:]}")

    night.build("Top")

    assert night.run("Top/K1").name == "Top_K1[Leaf]"


def test_a_cycle_through_any_ancestor_is_named(night):
    apply(night, embedding("A", "B"), embedding("B", "C"), embedding("C", "a"))

    assert failures(night.report_of_build("A")) == [
        ("A_K1[B]_K1[C]", "K1", "A", "Circular workflow reference detected: 'A' → 'B' → 'C' → 'A'")
    ]


def test_the_same_workflow_beneath_two_siblings_is_no_cycle(night):
    apply(night, embedding("Top", "Middle", "Leaf"), embedding("Middle", "Leaf"), LEAF)

    report = night.report_of_build("Top")

    assert (report.nested_runs, failures(report)) == (3, [])


def test_depth_ten_is_allowed_and_eleven_is_not(night):
    apply(
        night, *(embedding(f"L{depth}", f"L{depth + 1}") for depth in range(11)), LEAF.replace("Leaf", "L11")
    )

    [failure] = night.report_of_build("L0").container_failures

    assert failure.reason == "Maximum nested workflow depth 10 exceeded by 'L11'"
    assert Run.objects.get(name=failure.run).depth == 10


def test_a_child_in_which_nothing_qualifies_says_why(night):
    apply(night, embedding("Top", "Leaf"), LEAF.replace("noop: true", "noop: true, disabled: true"))

    assert failures(night.report_of_build("Top")) == [
        ("Top", "K1", "Leaf", "Nothing in workflow 'Leaf' qualifies on 2026-09-11: every job is disabled")
    ]


def test_the_251st_nested_run_is_too_many_and_what_is_built_stands(night):
    apply(night, embedding("Top", *["Leaf"] * 251), LEAF)

    report = night.report_of_build("Top")

    reason = "Build-time expansion limit of 250 sub-workflow instances reached for this build, before 'Leaf'"
    assert failures(report) == [("Top", "K251", "Leaf", reason)]
    assert Run.objects.filter(depth=1).count() == report.nested_runs == 250


def test_the_count_spans_all_instances_and_levels(night, settings):
    settings.MAX_NESTED_RUNS = 3
    instances = "Top, allowMultiInstance: true, instances: [{name: East}, {name: West}]"
    apply(night, embedding(instances, "Middle"), embedding("Middle", "Leaf"), LEAF)

    report = night.report_of_build("Top")

    assert (report.nested_runs, [each.run for each in report.container_failures]) == (
        3,
        ["Top_West_K1[Middle]"],
    )


def test_a_container_that_built_nothing_uses_none_of_the_count(night, settings):
    settings.MAX_NESTED_RUNS = 1
    idle = "{name: Idle, jobs: [{name: A, noop: true, disabled: true}]}"
    apply(night, embedding("Top", "Top", "Idle", "Leaf"), idle, LEAF)

    report = night.report_of_build("Top")

    assert [failure.job for failure in report.container_failures] == ["K1", "K2"]
    assert night.run("Top/K3").workflow_name == "Leaf"


def test_the_deadline_spans_the_whole_build(night, monkeypatch):
    apply(night, embedding("Top", "Middle", "Leaf"), embedding("Middle", "Leaf"), LEAF)
    monkeypatch.setattr("scheduling.planning.time", SimpleNamespace(monotonic=count(step=10).__next__))

    report = night.report_of_build("Top")

    reason = "Build-time expansion deadline of 25000ms reached for this build, before 'Leaf'"
    assert (report.nested_runs, failures(report)) == (2, [("Top", "K2", "Leaf", reason)])


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ({}, "Job task definition not found"),
        ({"type": "internal:workflow-container"}, "Job task definition carries no parameters"),
    ],
)
def test_a_stored_job_that_is_unusable_says_so(night, task, reason):
    apply(night, embedding("Top", "Leaf"), LEAF)
    undeploy("Leaf")
    run = night.build("Top")
    Job.objects.update(task=task)

    assert failures(expand(run, actor="tester")) == [("Top", "K1", None, reason)]
    assert night.job("Top/K1").description == reason


def test_each_fanned_out_copy_is_its_own_failure(night):
    apply(night, embedding("Top", "Leaf, instances: [{name: East}, {name: West}]"), LEAF)
    undeploy("Leaf")

    assert [each.job for each in night.report_of_build("Top").container_failures] == ["K1_East", "K1_West"]
