import pytest

from engine.services.coalescing import Coalescer


def test_requests_that_arrive_during_the_work_become_one_more_run():
    coalescer, runs = Coalescer(), []

    def work():
        runs.append(len(runs))
        for _ in range(5 if len(runs) == 1 else 0):
            coalescer.run("key", work)

    coalescer.run("key", work)
    assert runs == [0, 1]


def test_work_that_raised_can_run_again():
    coalescer, runs = Coalescer(), []
    with pytest.raises(ZeroDivisionError):
        coalescer.run("key", lambda: 1 / 0)

    coalescer.run("key", lambda: runs.append(1))
    assert runs == [1]
