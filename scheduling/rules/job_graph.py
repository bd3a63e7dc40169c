"""From the jobs that qualify to the jobs of a run: fanned out, numbered and joined."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from scheduling.rules.names import composed_name
from scheduling.rules.needs import Need
from scheduling.rules.plan import PlannedJob
from scheduling.rules.qualification import Qualified
from scheduling.rules.statuses import JobStatus
from workflows.rules.definition import MAX_JOBS, WorkflowDefinition
from workflows.rules.errors import Refusal
from workflows.rules.job_definition import Dependency, JobDefinition
from workflows.rules.references import name_key

AgentsIn = Callable[[str], Sequence[str]]

# These shape the run; a built job has no further use for them.
_SPENT_KEYS = {"name", "taskDefinition", "frequencies", "instances", "disabled", "runOn"}


@dataclass(frozen=True, slots=True)
class Copy:
    name: str
    properties: dict[str, str]
    agent: str = ""
    problem: str = ""


def plan_jobs(
    definition: WorkflowDefinition, qualified: Sequence[Qualified], agents_in: AgentsIn
) -> tuple[PlannedJob, ...]:
    copies, spans, total = {}, {}, 0
    for entry in qualified:
        key = name_key(entry.job.name)
        copies[key] = list(fan_out(entry.job, agents_in))
        spans[key] = (total, len(copies[key]))
        total += len(copies[key])
        check_run_size(definition.name, total)

    dependencies = effective_dependencies(definition, set(spans))
    successors: dict[str, dict[tuple[int, int], None]] = defaultdict(dict)
    for key, span in spans.items():
        for dependency in dependencies[key]:
            if dependency.workflow is None:
                successors[name_key(dependency.job or "")][span] = None

    planned: list[PlannedJob] = []
    for entry in qualified:
        key = name_key(entry.job.name)
        planned += plan_copies(
            entry, copies[key], dependencies[key], spans, tuple(successors[key]), len(planned)
        )
    return tuple(planned)


def check_run_size(name: str, jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise Refusal(
            f"'{name}' has more than the limit of {MAX_JOBS:,} jobs in a run, after fan-out.", code="limit"
        )


def plan_copies(
    entry: Qualified,
    copies: Sequence[Copy],
    dependencies: Sequence[Dependency],
    spans: Mapping[str, tuple[int, int]],
    successors: tuple[tuple[int, int], ...],
    first: int,
) -> Iterator[PlannedJob]:
    needs = tuple(
        Need(need.job, need.when, *spans.get(name_key(need.job), (0, 0)), required=need.is_required)
        for need in dependencies
        if need.workflow is None and need.job
    )
    elsewhere = tuple(dependency for dependency in dependencies if dependency.workflow)
    job = entry.job.model_copy(update={"depends_on": elsewhere})
    document = job.document()
    task = {"parameters": {}} | document["taskDefinition"]
    shared = {key: value for key, value in document.items() if key not in _SPENT_KEYS}
    for position, copy in enumerate(copies, first):
        policy, options = job, shared
        if copy.properties:
            properties = job.properties | copy.properties
            policy, options = (
                job.model_copy(update={"properties": properties}),
                shared | {"properties": properties},
            )
        status = JobStatus.INITIALIZATION_ERROR if copy.problem else entry.status
        yield PlannedJob(
            position, copy.name, policy, task, options, needs, successors, status, copy.agent, copy.problem
        )


def fan_out(job: JobDefinition, agents_in: AgentsIn) -> Iterator[Copy]:
    for instance, properties in [(each.name, each.properties) for each in job.instances] or [("", {})]:
        name = composed_name(job.name, instance)
        if job.run_on == "any":
            yield Copy(name, properties)
        elif agents := agents_in(job.pool):
            yield from (
                Copy(composed_name(name, agent), properties | {"AGENT": agent}, agent) for agent in agents
            )
        else:
            yield Copy(name, properties, problem=f"No agent is registered in pool '{job.pool}' to run it on.")


def effective_dependencies(definition: WorkflowDefinition, built: set[str]) -> dict[str, list[Dependency]]:
    """Each job's dependencies, with an unbuilt predecessor replaced by its own so that order holds."""
    jobs = {name_key(job.name): job for job in definition.jobs}
    graph = {
        key: [name_key(need.job) for need in job.depends_on if need.job and not need.workflow]
        for key, job in jobs.items()
    }
    effective: dict[str, list[Dependency]] = {}
    for key in TopologicalSorter(graph).static_order():
        found: list[Dependency] = []
        for need in jobs[key].depends_on:
            predecessor = name_key(need.job or "")
            if need.workflow or predecessor in built or need.is_required or need.when == "failure":
                found.append(need)
            elif need.when == "any":
                found += (_after_any_end(each) for each in effective[predecessor] if _can_end(each, built))
            else:
                found += effective[predecessor]
        effective[key] = list(dict.fromkeys(found))
    return effective


def _after_any_end(need: Dependency) -> Dependency:
    # Inside the run, a predecessor that can never start ends NOT_RUN, which is an end too.
    return need if need.workflow else need.model_copy(update={"when": "any"})


def _can_end(need: Dependency, built: set[str]) -> bool:
    return bool(need.workflow) or need.is_required or name_key(need.job or "") in built
