"""Two schedulers may disagree about a plug-in, as when one of them was too slow to import it."""

from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.passes import waiting
from engine.rules.lanes import lane_for


def test_a_job_that_was_queued_as_an_unknown_kind_goes_to_an_agent_once_it_is_known(night, monkeypatch):
    night.start("{name: W, jobs: [{name: A, command: a, start: '23:00'}]}")
    with monkeypatch.context() as unknown:
        unknown.setattr(waiting, "lane_for", lambda _, *place: lane_for("plugin:gone", *place))
        act_on_job(night.job("W/A"), Instruction("start"), actor="ops")
    assert night.job("W/A").lane == str(lane_for("plugin:gone", "default", ""))

    night.settle()

    assert night.active() == ["W/A"]
