"""Why a queued job has not started. Its row names the queue; what stalls the queue is known only now."""

from functools import cached_property

from django.utils import timezone

from deployments.models import Environment
from engine.models import Attempt, Pulse
from engine.rules.lanes import Kind, Lane
from scheduling.models import Agent, Job
from scheduling.rules.statuses import JobStatus
from workflows.rules.references import name_key

NO_ENGINE = "Waiting for an engine: none is running. Start `nestflow up` or `nestflow scheduler`."


class Circumstances:
    """One environment at one moment. Each fact is read at most once, and only if a job asks for it."""

    def __init__(self, environment_id: int) -> None:
        self._environment_id = environment_id
        self._now = timezone.now()

    def waiting_reason(self, job: Job) -> str:
        if job.status != JobStatus.WAIT_TO_START or not job.ready_at:
            return job.waiting_reason
        if not self.engine_is_alive:
            return NO_ENGINE
        return self.missing_agent(job) or self._job_limit(job) or job.waiting_reason

    @cached_property
    def engine_is_alive(self) -> bool:
        return Pulse.is_alive(self._now)

    def missing_agent(self, job: Job) -> str:
        if not job.lane or Lane.parse(job.lane).kind not in (Kind.COMMAND, Kind.FILE):
            return ""
        if job.agent:
            alive = any(name_key(agent.name) == name_key(job.agent) for agent in self._live_agents)
            return "" if alive else f"Waiting for agent '{job.agent}', which is not running."
        pool = job.policy.pool
        if any(agent.serves_pool(pool) for agent in self._live_agents):
            return ""
        return f"Waiting for an agent: no live agent serves pool '{pool}' in '{self._environment.name}'."

    def _job_limit(self, job: Job) -> str:
        if not job.lane or Lane.parse(job.lane).kind not in (Kind.COMMAND, Kind.PLATFORM):
            return ""
        name, limit = self._environment.name, self._environment.max_running_jobs
        if self._slots_taken < limit:
            return ""
        return f"Waiting for a free job slot: '{name}' has reached its maxRunningJobs of {limit}."

    @cached_property
    def _environment(self) -> Environment:
        return Environment.objects.get(pk=self._environment_id)

    @cached_property
    def _live_agents(self) -> list[Agent]:
        alive = (agent for agent in Agent.objects.all() if agent.is_alive(self._now))
        return [agent for agent in alive if agent.serves_environment(self._environment.name)]

    @cached_property
    def _slots_taken(self) -> int:
        return Attempt.objects.filter(environment=self._environment_id, open=True, takes_slot=True).count()
