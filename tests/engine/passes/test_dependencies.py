import pytest

BRANCHES = """
    name: P
    jobs:
      - {{name: A, command: a, allowFailure: {allow}, successExitCodes: [0, 4]}}
      - {{name: OnSuccess, noop: true, dependsOn: A}}
      - {{name: OnFailure, noop: true, dependsOn: {{job: A, when: failure}}}}
      - {{name: OnAny, noop: true, dependsOn: {{job: A, when: any}}}}
"""


@pytest.mark.parametrize(
    ("exit_code", "allow", "ran", "outcome"),
    [
        (0, False, {"OnSuccess", "OnAny"}, "COMPLETED"),
        (4, False, {"OnSuccess", "OnAny"}, "COMPLETED"),
        (1, False, {"OnFailure", "OnAny"}, "FAILED"),
        (1, True, {"OnSuccess", "OnFailure", "OnAny"}, "COMPLETED"),
    ],
)
def test_how_a_job_ends_decides_which_successors_run(night, exit_code, allow, ran, outcome):
    night.start(BRANCHES.format(allow=allow))
    night.finish("P/A", exit_code)

    successors = {name: status for name, status in night.statuses("P").items() if name != "A"}
    assert successors == {name: "FINISHED_OK" if name in ran else "NOT_RUN" for name in successors}
    assert night.run("P").status == outcome


def test_not_run_names_the_predecessor_passes_down_and_counts_as_an_end(night):
    night.start("""
        name: P
        jobs:
          - {name: A, command: a}
          - {name: B, command: b, dependsOn: A, start: "23:00"}
          - {name: C, command: c, dependsOn: B}
          - {name: Tidy, command: t, dependsOn: {job: C, when: any}}
    """)
    night.finish("P/A", 1)

    assert night.job("P/B").description == "It needs 'A' to succeed, and 'A' ended FAILED."
    assert night.job("P/C").description == "It needs 'B' to succeed, and 'B' did not run."
    assert night.active() == ["P/Tidy"]


FAN_IN = """
    name: P
    jobs:
      - {name: A, command: x}
      - {name: B, command: x}
      - {name: Join, command: x, dependsOn: [A, B]}
"""


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_a_job_waits_for_all_its_predecessors(night, order):
    night.start(FAN_IN)
    night.finish(f"P/{order[0]}")
    assert night.job("P/Join").waiting_reason == f"Waiting for '{order[1]}' to succeed."

    night.finish(f"P/{order[1]}")
    assert night.active() == ["P/Join"]


@pytest.mark.parametrize("failing", "AB")
def test_one_failed_predecessor_decides_without_waiting_for_the_rest(night, failing):
    night.start(FAN_IN)
    night.finish(f"P/{failing}", 1)

    assert night.status("P/Join") == "NOT_RUN"


def test_order_holds_across_a_job_that_was_not_built(night):
    night.start("""
        name: P
        jobs:
          - {name: A, command: x}
          - {name: Off, command: x, dependsOn: A, disabled: true}
          - {name: After, command: x, dependsOn: Off}
          - {name: Handler, command: x, dependsOn: {job: Off, when: failure}}
          - {name: Insists, command: x, dependsOn: {job: Off, required: true}}
    """)
    assert night.active() == ["P/A"]
    assert night.status("P/Handler") == "NOT_RUN"

    night.finish("P/A")
    assert night.active() == ["P/After"]
    assert night.job("P/Insists").waiting_reason == "Waiting for 'Off' to be added to the run."
