"""What the hot paths cost in statements. A rise here is a regression in speed, found without a clock."""

import json
from contextlib import contextmanager

import pytest
from django.db import connection

from benchmarks.workloads import commands, containers, definitions, workflow
from engine.agents import claims
from engine.passes.run_pass import run_pass
from scheduling.models import Agent


@contextmanager
def statements():
    counted = []

    def count(execute, sql, *arguments):
        if "SAVEPOINT" not in sql:
            counted.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(count):
        yield counted


@pytest.fixture
def night(night):
    night.add_agent("local")
    night.apply(json.dumps([each for each in definitions() if each["name"] in ("chain", "fan")]))
    return night


@pytest.mark.parametrize("waiting_runs", [0, 3])
def test_an_idle_pass(night, waiting_runs):
    environment_id = night.build("chain").environment_id
    for _ in range(waiting_runs):
        night.build("fan", hold=True)
    night.settle()

    with statements() as idle:
        run_pass(environment_id)
    assert len(idle) == 2


def test_a_hop_from_one_command_s_end_to_the_next_one_s_claim(night):
    environment_id = night.build("chain").environment_id
    night.settle()
    night.finish("chain/job0")
    attempt, agent = night.attempt("chain/job1"), Agent.objects.get()
    assert attempt.job.run

    with statements() as hop:
        night.report(attempt)
        run_pass(environment_id)
        assert claims.claim_queued(agent)
    assert len(hop) == 16


@pytest.mark.parametrize(("nested_runs", "jobs"), [(2, 2), (10, 20)])
def test_a_build_whatever_its_width(night, nested_runs, jobs):
    night.apply(
        json.dumps([workflow("wide", containers(nested_runs, "inner")), workflow("inner", commands(jobs))])
    )

    with statements() as build:
        night.report_of_build("wide")
    assert len(build) == 16
