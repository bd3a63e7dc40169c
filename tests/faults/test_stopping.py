import signal

from tests.support.counted import Counted, start_agent, start_scheduler, start_tripped

SECONDS = 10


def test_a_command_outlives_up_however_it_ends(embedded):
    work = Counted(embedded)
    work.deploy(work.job(command=f"echo before; {work.GATE}; echo after; exit 3")).build()

    for number in (signal.SIGTERM, signal.SIGINT):
        up = embedded.serve("up")
        work.reach_gate()
        up.process.send_signal(number)
        assert up.wait(SECONDS).status == 0
        assert "Stopped. 1 command is still running" in up.outcome.stdout
    embedded.serve("up").kill()
    work.open_gate()
    embedded.serve("up")

    [job] = work.ended()["jobs"]
    assert (job["status"], job["exit_code"], job["attempts"]) == ("FAILED", 3, 1)
    assert (work.executions(), work.log(job)) == (["J"], "before\nafter\n")


def test_each_service_stops_at_a_signal_and_says_how_many_commands_still_run(production):
    work = Counted(production)
    work.deploy(work.job(command=work.GATE)).build()

    for number in (signal.SIGTERM, signal.SIGINT):
        services = [start_scheduler(production), start_agent(production), production.serve("web")]
        work.reach_gate()
        for service in services:
            service.process.send_signal(number)
        for service in services:
            assert service.wait(SECONDS).status == 0
            assert "Stopped. 1 command is still running" in service.outcome.stdout


def test_a_process_that_loses_a_thread_ends_and_says_which(embedded):
    outcome = start_tripped(embedded, "fail", "celery.worker.loops:synloop", "scheduler").wait()

    assert outcome.status == 1
    assert "thread has ended, so this process stops" in outcome.stderr
