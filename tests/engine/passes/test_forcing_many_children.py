"""A restart that leaves children to later passes is still refused or forced as a whole."""

import pytest
from django.db import transaction

from engine.actions import many_children
from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.actions.runs import act_on_run
from engine.passes import requeueing
from tests.support.reads import counting_reads
from tests.support.slices import shrink_slices
from workflows.models import History
from workflows.rules.errors import Refusal

FORCED = {"force": True, "reason": "The bank has dropped them"}
PAY = "{name: X, command: x, rerun: confirm}"


@pytest.fixture(autouse=True)
def slices_of_two(monkeypatch):
    shrink_slices(monkeypatch)
    monkeypatch.setattr(requeueing, "EXCUSED_AT_ONCE", 2)


def fail(night, count=4, jobs=PAY, failing="X", inner=PAY):
    night.start(
        f"""
        {{name: P, jobs: [{{name: F, forEach: {{workflow: C, concurrency: 2}}}}]}}
        ---
        {{name: C, jobs: [{jobs}]}}
        ---
        {{name: D, jobs: [{inner}]}}
        """,
        input=[str(number) for number in range(count)],
    )
    paths = [f"P/F#{number + 1}/{failing}" for number in range(count)]
    night.run_all(paths)
    return paths


def restart(night, mode="failed", **options):
    act_on_job(night.job("P/F"), Instruction("restart", mode=mode, **options), actor="ops")


def entries(action):
    found = History.objects.filter(action=action).order_by("subject")
    return [(each.subject.replace("\\", "/"), each.actor, each.reason) for each in found]


@pytest.mark.parametrize("mode", ["failed", "rebuild"])
def test_neither_the_refusal_nor_the_forced_restart_reads_more_for_more_children(night, monkeypatch, mode):
    monkeypatch.setattr(many_children, "MOST_COUNTED", 2)

    @transaction.atomic
    def cost(count):
        fail(night, count)
        with counting_reads() as reads:
            with pytest.raises(Refusal, match="and at least 2 more a second time"):
                restart(night, mode)
            restart(night, mode, **FORCED)
        transaction.set_rollback(True)
        return reads

    assert cost(4) == cost(7)


@pytest.mark.parametrize(("jobs", "failing"), [(PAY, "X"), ("{name: In, workflow: D}", "In/X")])
def test_a_forced_restart_of_the_run_runs_each_once_more_in_the_operators_name(night, jobs, failing):
    paths = fail(night, jobs=jobs, failing=failing)
    with pytest.raises(Refusal, match=r"F#1.*X and 3 more"):
        act_on_run(night.run("P"), Instruction("restart"), actor="ops")

    act_on_run(night.run("P"), Instruction("restart", **FORCED), actor="ops")
    assert night.run("P/F#4").has_ended
    night.run_all()

    assert [night.launches[path] for path in paths] == [2] * 4
    assert entries("confirm") == [(path, "ops", FORCED["reason"]) for path in paths]


def test_the_consent_reaches_a_large_for_each_job_within_a_child(night):
    night.start(
        f"""
        {{name: P, jobs: [{{name: F, forEach: {{workflow: C, concurrency: 3}}}}]}}
        ---
        {{name: C, jobs: [{{name: L, command: l}}, {{name: G, forEach: {{workflow: D}}, dependsOn: L}}]}}
        ---
        {{name: D, jobs: [{PAY}]}}
        """,
        input=list("123"),
    )
    paths = [f"P/F#{outer}/G#{inner}/X" for outer in "123" for inner in "123"]
    for outer in "123":
        night.finish(f"P/F#{outer}/L", emits=list("abc"))
    night.run_all(paths)
    with pytest.raises(Refusal, match="and 8 more"):
        restart(night)

    restart(night, **FORCED)
    night.run_all()

    assert [night.launches[path] for path in paths] == [2] * 9


def test_the_consent_is_for_one_rerun(night):
    paths = fail(night)
    restart(night, **FORCED)
    night.run_all(paths)

    with pytest.raises(Refusal, match="and 3 more"):
        restart(night)
    with pytest.raises(Refusal, match="a second time"):
        act_on_run(night.run("P/F#1"), Instruction("restart"), actor="ops")


def test_a_guarded_job_that_will_not_run_again_needs_no_consent(night):
    fail(night, jobs=f"{PAY}, {{name: Y, command: y, dependsOn: X}}", failing="Y")

    restart(night)
    night.run_all()

    assert (night.status("P/F"), night.launches["P/F#4/X"], entries("confirm")) == ("FINISHED_OK", 1, [])


def test_a_forced_rebuild_runs_each_once_more_in_the_operators_name(night):
    paths = fail(night)

    restart(night, "rebuild", **FORCED)
    night.run_all()

    assert night.status("P/F") == "FINISHED_OK"
    assert entries("confirm") == [(path, "ops", FORCED["reason"]) for path in paths]


def test_the_childrens_cut_offs_refuse_it_until_it_is_forced(night):
    paths = fail(night, jobs='{name: X, command: x, stopAt: "23:00"}')
    night.wait("24h")
    with pytest.raises(Refusal, match=r"after its cut-off, .*, and 3 more"):
        restart(night)

    restart(night, **FORCED)
    night.run_all()

    assert night.status("P/F") == "FINISHED_OK"
    assert entries("lift-cut-off") == [(path, "ops", FORCED["reason"]) for path in paths]


@pytest.mark.parametrize(("jobs", "failing"), [(PAY, "X"), ("{name: In, workflow: D}", "In/X")])
@pytest.mark.parametrize(("action", "status"), [("mark-failed", "MARKED_FAILED"), ("hold", "ON_HOLD")])
def test_a_job_that_is_kept_back_before_its_turn_does_not_run_again(night, jobs, failing, action, status):
    paths = fail(night, jobs=jobs, failing=failing)
    restart(night, **FORCED)

    night.act(action, paths[-1])
    night.run_all()

    assert [night.launches[path] for path in paths] == [2, 2, 2, 1]
    assert night.status(paths[-1]) == status


@pytest.mark.parametrize(("action", "status"), [("cancel", "CANCELLED"), ("hold", "ON_HOLD")])
def test_a_child_that_is_kept_back_before_its_turn_does_not_run_again(night, action, status):
    paths = fail(night)
    restart(night, **FORCED)

    night.act_on_run(action, "P/F#4")
    night.run_all()

    assert [night.launches[path] for path in paths] == [2, 2, 2, 1]
    assert night.run("P/F#4").status == status
