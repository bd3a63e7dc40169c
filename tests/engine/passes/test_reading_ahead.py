"""Going down a tree, and up again, costs the same few statements however many levels or branches it has."""

import json

import pytest
from django.db import transaction

from benchmarks.workloads import commands, containers, workflow
from engine.models import Attempt
from engine.passes import read_ahead
from engine.passes.run_pass import run_pass
from tests.support.reads import counting_reads


def deep(size):
    levels = [workflow(f"L{n}", containers(1, f"L{n + 1}")) for n in range(size)]
    return [*levels, workflow(f"L{size}", commands(1))]


def wide(size):
    return [workflow("L0", containers(size, "leaf")), workflow("leaf", commands(2))]


def costs(night, workflows):
    """Of the pass that starts the tree, and of the one that follows its first command's end."""
    with transaction.atomic():
        night.apply(json.dumps(workflows))
        run = night.build("L0")
        with counting_reads() as down:
            run_pass(run.environment_id)
        night.settle()
        night.report(Attempt.objects.order_by("job_id").first())
        with counting_reads() as up:
            run_pass(run.environment_id)
        night.run_all()
        assert night.run("L0").status == "COMPLETED"
        transaction.set_rollback(True)
    return down, up


@pytest.mark.parametrize("shape", [deep, wide])
def test_statements_do_not_grow_with_the_tree(night, shape):
    small, large = costs(night, shape(3)), costs(night, shape(9))

    assert [each.statements for each in small] == [each.statements for each in large]


def test_a_run_that_must_wait_for_another_job_is_not_read(night):
    def waiting(size):
        later = {"name": "later", "workflow": "large", "dependsOn": "job0"}
        middle = workflow("middle", [*commands(1), later])
        return [workflow("L0", containers(1, "middle")), middle, workflow("large", commands(size))]

    assert costs(night, waiting(2))[0] == costs(night, waiting(6))[0]


def test_the_jobs_of_a_run_that_goes_on_are_not_read_from_beneath(night):
    def busy(size):
        later = [job | {"dependsOn": "gate"} for job in commands(size)]
        gate = {"name": "gate", "noop": True, "dependsOn": ["container0", "container1"]}
        return [workflow("L0", [*containers(2, "L1"), gate, *later]), *deep(3)[1:]]

    assert costs(night, busy(2))[1] == costs(night, busy(6))[1]


@pytest.mark.parametrize("limit", ["MOST_RUNS", "MOST_JOBS"])
def test_what_is_past_a_limit_is_read_when_it_is_needed(night, monkeypatch, limit):
    within, _ = costs(night, wide(6))
    monkeypatch.setattr(read_ahead, limit, 3)

    assert costs(night, wide(6))[0].statements > within.statements
