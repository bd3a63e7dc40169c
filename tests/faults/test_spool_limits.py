import resource
import subprocess

import psutil
import pytest

from tests.support.counted import Counted
from tests.support.waiting import wait_until

MB = 1024 * 1024


class SmallDisk:
    """The spool on a file system of one megabyte."""

    complaint = "No space left on device"

    def __init__(self, spool):
        self._filler = spool / "filler"

    def fill(self, agent):
        with pytest.raises(OSError, match=self.complaint):
            self._filler.write_bytes(bytes(2 * MB))

    def free(self, agent):
        self._filler.unlink()


class SizeLimit:
    """Where nothing may be mounted: the agent can write to no file."""

    complaint = "File too large"

    def fill(self, agent):
        self._limits = resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (0, self._limits[1]))

    def free(self, agent):
        resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, self._limits)


@pytest.fixture(params=["disk where it can be mounted", "size limit"])
def room(request, production):
    spool = production.home / "spool"
    spool.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", spool]
    if request.param == "size limit" or subprocess.run(mount, capture_output=True).returncode:
        yield SizeLimit()
    else:
        yield SmallDisk(spool)
        subprocess.run(["umount", "--lazy", spool], check=True)


def test_a_full_spool_launches_nothing_and_keeps_the_result_of_what_is_running(production, room):
    up = production.serve("up")
    work = Counted(production)
    work.deploy(work.job(command=f"{work.GATE}; exit 3"))
    refused = Counted(production)
    refused.deploy(refused.job())
    work.build().reach_gate()

    room.fill(up)
    [job] = refused.build().ended()["jobs"]
    assert (job["status"], refused.executions()) == ("INITIALIZATION_ERROR", [])
    assert room.complaint in job["termination_description"]
    work.open_gate()
    assert work.ended()["jobs"][0]["exit_code"] == 3

    room.free(up)
    production.json("jobs", "restart", job["id"])
    assert (refused.ended()["status"], refused.executions()) == ("COMPLETED", ["J"])


def test_a_command_that_prints_a_gigabyte_keeps_both_ends_and_takes_little_disk_or_memory(embedded):
    up = embedded.serve("up")
    process = psutil.Process(up.process.pid)
    memory = [process.memory_info().rss]
    work = Counted(embedded)
    flood = f"yes {'x' * 99} | head -c {1024 * MB}"
    work.deploy(work.job(command=f"echo first; {flood}; echo last; {work.GATE}")).build()

    def flooded():
        memory.append(process.memory_info().rss)
        return (work.folder / "waiting").exists()

    wait_until(flooded, "the gigabyte")
    [spooled] = embedded.home.glob("spool/*/*/log")
    wait_until(lambda: spooled.stat().st_blocks * 512 < 12 * MB, "the middle of the log to be freed")
    work.open_gate()

    [job] = work.ended()["jobs"]
    log = work.log(job)
    assert (job["status"], log[:7], log[-6:]) == ("FINISHED_OK", "first\nx", "xlast\n")
    assert "bytes of output dropped" in log
    assert 10 * MB < len(log) < 11 * MB
    assert max(*memory, process.memory_info().rss) - memory[0] < 100 * MB
