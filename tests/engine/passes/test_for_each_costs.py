"""What a for-each job costs in statements and rows: for one child, and for one pass however many messages it has."""

from dataclasses import astuple

import pytest
from django.db import connection, transaction

from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.passes import items
from engine.passes.children import SMALL_CHILD
from engine.passes.run_pass import run_pass
from scheduling.models import Run
from tests.support.reads import counting_reads
from tests.support.slices import shrink_slices

CHILD = "{name: C, jobs: [{name: X, command: x}]}"


def start(night, count, job="forEach: {workflow: C, concurrency: 1}"):
    night.apply(f"{{name: P, jobs: [{{name: F, {job}}}]}}\n---\n{CHILD}")
    return night.build("P", input=[f'{{"n": {n}}}' for n in range(count)])


def end_first_child(night):
    night.report(night.attempt("P/F#1/X"))
    with counting_reads() as reads:
        run_pass(night.job("P/F").environment_id)
    night.claim()
    return reads


@pytest.fixture
def running(night):
    start(night, 3)
    night.settle()
    return night


def test_the_pass_that_ends_a_small_child_starts_the_next(running):
    reads = end_first_child(running)

    assert running.active() == ["P/F#2/X"]
    assert reads.statements <= 33


def test_children_that_end_together_cost_the_statements_of_two(night):
    def statements(ending):
        with transaction.atomic():
            start(night, 12, "forEach: {workflow: C, concurrency: 6}")
            night.settle()
            for n in range(2, ending + 1):
                night.report(night.attempt(f"P/F#{n}/X"))
            reads = end_first_child(night)
            assert set(night.active()) == {f"P/F#{ending + n}/X" for n in range(1, 7)}
            transaction.set_rollback(True)
        return reads.statements

    assert statements(2) == statements(5)


def test_the_next_child_is_of_the_version_that_is_served_by_then(running):
    running.apply("{name: C, jobs: [{name: Y, command: y}]}")
    end_first_child(running)

    assert running.active() == ["P/F#2/Y"]


@pytest.mark.parametrize(
    ("jobs", "first"),
    [
        ("{name: Y, workflow: D}", "P/F#2/Y/Z"),
        (", ".join(f"{{name: Y{n}, command: y}}" for n in range(SMALL_CHILD + 1)), "P/F#2/Y0"),
    ],
    ids=["nested", "large"],
)
def test_any_other_child_is_planned_outside_the_lock(running, jobs, first):
    running.apply(f"{{name: C, jobs: [{jobs}]}}\n---\n{{name: D, jobs: [{{name: Z, command: z}}]}}")
    end_first_child(running)
    assert not Run.objects.filter(index=2)

    running.settle()
    assert first in running.active()


class Dearest:
    """The most statements, rows read and items written of any one step."""

    def __init__(self):
        self.costs = (0, 0, 0)

    def step(self, work):
        written = []

        def count(execute, sql, parameters, many, context):
            result = execute(sql, parameters, many, context)
            if sql.startswith(('UPDATE "engine_item"', 'DELETE FROM "engine_item"')):
                written.append(context["cursor"].rowcount)
            return result

        with counting_reads() as reads, connection.execute_wrapper(count):
            work()
        self.costs = tuple(map(max, self.costs, (*astuple(reads), sum(written))))

    def passes(self, night, until):
        environment_id = night.job("P/F").environment_id
        for _ in range(100):
            if until(night.job("P/F")):
                return self.costs
            self.step(lambda: run_pass(environment_id))
        pytest.fail("It never got there.")


@pytest.fixture
def small_slices(monkeypatch):
    shrink_slices(monkeypatch)
    monkeypatch.setattr(items, "PAGE", 2)


def is_running_again(job):
    return job.input_fixed and job.status == "RUNNING" and not job.progress


def restart(mode, *, failing):
    def cost(night, count):
        start(night, count)
        night.run_all([f"P/F#{n + 1}/X" for n in range(count) if failing])
        dearest, job = Dearest(), night.job("P/F")
        dearest.step(lambda: act_on_job(job, Instruction("restart", mode=mode), actor="ops"))
        return dearest.passes(night, is_running_again)

    return cost


def by_itself(policy, *, failing):
    def cost(night, count):
        start(night, count, f"forEach: {{workflow: C, concurrency: 1}}, {policy}")
        night.settle()
        for n in range(1, count):
            night.report(night.attempt(f"P/F#{n}/X"), int(failing))
            night.settle()
        night.report(night.attempt(f"P/F#{count}/X"), int(failing))
        dearest = Dearest()
        dearest.passes(night, lambda job: job.cycles or job.retries)
        night.clock.shift(60)
        return dearest.passes(night, is_running_again)

    return cost


def search(night, count):
    start(night, count, "forEach: {workflow: C, match: {n: none}}, ifEmpty: skip")
    return Dearest().passes(night, lambda job: job.status == "SKIPPED")


@pytest.mark.usefixtures("small_slices")
@pytest.mark.parametrize(
    "cost",
    [
        pytest.param(restart("all", failing=False), id="restart of all"),
        pytest.param(restart("failed", failing=True), id="restart of the failed"),
        pytest.param(restart("rebuild", failing=False), id="rebuild"),
        pytest.param(by_itself("retry: {times: 1, delay: 1m}", failing=True), id="retry"),
        pytest.param(by_itself("repeat: {every: 1m, times: 2}", failing=False), id="cycle"),
        pytest.param(search, id="ifEmpty with match"),
    ],
)
def test_no_step_costs_more_for_twice_the_messages(night, cost):
    with transaction.atomic():
        few = cost(night, 6)
        transaction.set_rollback(True)
    many = cost(night, 12)

    assert all(more <= less for more, less in zip(many, few, strict=True)), (few, many)
