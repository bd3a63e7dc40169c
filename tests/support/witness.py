"""Replays the history, knowing nothing of how the engine decides, and objects to what should not happen."""

from scheduling.models import Job
from scheduling.rules.statuses import ACTIVE, ENDED, ENDED_WELL, FAILED, UNSTARTED
from workflows.models import History


class Witness:
    def __init__(self, limit, resources):
        self._limit, self._resources = limit, resources
        self._seen = 0
        self._status = {}
        self._forced = set()
        self.starts = 0

    def watch(self, action=None, target=None):
        """Check all that has happened since last time, which `action` on the job `target` may have caused."""
        self._jobs = {job.pk: job for job in Job.objects.select_related("run")}
        if action == "start":
            self._forced.add(target)
        for entry in History.objects.filter(pk__gt=self._seen).order_by("pk"):
            self._seen = entry.pk
            assert "Set aside" not in entry.reason, entry.reason
            if entry.action == "status" and (job := self._jobs.get(entry.job_id)):
                self._status[job.pk] = entry.after
                if entry.before in UNSTARTED and entry.after in ACTIVE:
                    self._check_start(job)
                if entry.before in ENDED_WELL and entry.after in UNSTARTED:
                    assert self._was_asked(job, action, target), f"{entry.subject} had ended well"

    def _check_start(self, job):
        self.starts += 1
        for need in job.predecessors if job.pk not in self._forced else ():
            for other in self._siblings(job):
                if other.position in need.positions:
                    status = self._status.get(other.pk)
                    allowed = ENDED_WELL | FAILED if other.options.get("allowFailure") else ENDED_WELL
                    assert status in {"success": allowed, "failure": FAILED, "any": ENDED}[need.when], job.pk

    def check_capacity(self):
        commands = [job for job in self._jobs.values() if job.status in ACTIVE and job.runs_on_agent]
        assert len(commands) <= self._limit
        for job in self._jobs.values():
            if job.type == "internal:sub-workflow":
                live = job.nested_runs.filter(started=True, finished_at=None).count()
                assert live <= job.task["parameters"].get("concurrency", 1)
        holders = [job for job in self._jobs.values() if job.status in ACTIVE]
        for name, size in self._resources.items():
            wanting = [job for job in holders if name in job.policy.resources]
            outermost = [
                job for job in wanting if not any(above in wanting for above in self._lineage(job)[1:])
            ]
            for rivals in (outermost, [job for job in wanting if job in commands]):
                assert sum(job.policy.resources[name] for job in rivals) <= size, name

    def _was_asked(self, job, action, target):
        lineage = self._lineage(job)
        if any(each.policy.repeat for each in lineage):
            return True
        restarted = self._jobs.get(target) if action == "restart" else None
        return restarted and any(
            each == restarted
            or any(
                need.when == "failure"
                and each.run_id == restarted.run_id
                and restarted.position in need.positions
                for need in each.predecessors
            )
            for each in lineage
        )

    def _lineage(self, job):
        above = self._jobs.get(job.run.parent_job_id)
        return [job, *(self._lineage(above) if above else [])]

    def _siblings(self, job):
        return [other for other in self._jobs.values() if other.run_id == job.run_id]
