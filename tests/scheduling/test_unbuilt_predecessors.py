def chain(dependency):
    return f"""
        name: Top
        jobs:
          - {{name: First, command: first}}
          - {{name: Second, command: second, dependsOn: First, disabled: true}}
          - {{name: Third, command: third, dependsOn: Second, disabled: true}}
          - {{name: Last, command: last, dependsOn: [{dependency}]}}
    """


def test_an_unbuilt_predecessor_is_replaced_by_its_own_so_that_order_holds(night):
    night.start(chain("Third"))
    assert night.statuses("Top") == {"First": "RUNNING", "Last": "WAIT_JOB_DEPENDENCY"}
    assert night.job("Top/Last").waiting_reason == "Waiting for 'First' to succeed."

    night.finish("Top/First")

    assert night.active() == ["Top/Last"]


def test_a_job_that_follows_any_end_of_an_unbuilt_one_follows_any_end_before_it(night):
    night.start(chain("{job: Third, when: any}"))
    assert night.active() == ["Top/First"]

    night.finish("Top/First", 1)

    assert night.active() == ["Top/Last"]


def test_the_failure_of_an_unbuilt_job_never_comes(night):
    night.start(chain("{job: Third, when: failure}"))

    assert night.status("Top/Last") == "NOT_RUN"
    assert "'Third' was not built" in night.job("Top/Last").description


def test_a_required_predecessor_is_waited_for_until_it_is_added(night):
    night.start(chain("{job: Third, required: true}"))

    night.finish("Top/First")

    assert night.job("Top/Last").waiting_reason == "Waiting for 'Third' to be added to the run."
