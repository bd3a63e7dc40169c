"""Marks the built runs that a change has left behind, by planning each again."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from deployments.changes import Change
from deployments.models import Environment
from scheduling import rows
from scheduling.board import locked_board
from scheduling.build import BEGUN, served_on
from scheduling.built_trees import built_tree
from scheduling.models import Job, Run
from scheduling.planning import Sources, new_planner
from scheduling.rules.instances import instances_to_build
from scheduling.rules.plan import PlannedRun
from scheduling.rules.qualification import NothingQualifies
from scheduling.rules.staleness import Cause, Place, place_causes, plan_causes
from scheduling.stale_runs import stale_runs
from scheduling.wake_waiters import wake_waiters
from workflows.history import definitions_stamp
from workflows.rules.errors import Refusal
from workflows.rules.task_definition import JobType

MOST_CAUSES = 3
IN_DOUBT = "Definitions have changed, and it has not yet been compared with them."


@dataclass(frozen=True)
class MarkedRun:
    id: int
    name: str
    schedule_date: date
    environment: str
    reason: str

    @classmethod
    def of(cls, run: Run) -> "MarkedRun":
        return cls(run.pk, run.name, run.schedule_date, run.environment.name, run.stale)

    def __str__(self) -> str:
        return f"run {self.id}, {self.name}, for {self.schedule_date} in {self.environment}: {self.reason}"


@dataclass(frozen=True)
class Reach:
    """What a change has touched."""

    workflows: Collection[UUID] = ()
    environments: Collection[int] = ()
    calendars: bool = False

    def named_runs(self) -> Q:
        return (
            Q(environment__in=self.environments)
            | Q(workflow__in=self.workflows)
            | Q(Exists(Run.objects.filter(root=OuterRef("pk"), workflow__in=self.workflows)))
        )

    def candidates(self) -> QuerySet[Run]:
        """The runs that it can have made stale, or fresh again."""
        if self.calendars:
            return idle_runs()
        empty = Job.objects.filter(expansion_failed=True)
        has_empty_container = Q(Exists(empty.filter(run=OuterRef("pk")))) | Q(
            Exists(empty.filter(run__root=OuterRef("pk")))
        )
        named = self.named_runs()
        return idle_runs().filter(named | has_empty_container if self.workflows else named)


@dataclass(frozen=True)
class Marks:
    stale: list[Run]  # The runs that the change leaves stale.
    changed: list[Run]  # Those whose mark is not the stored one.
    stamp: object

    def is_current(self) -> bool:
        return self.stamp == definitions_stamp()


def idle_runs() -> QuerySet[Run]:
    """The top-level runs in which no work has begun. Today's is in process while its jobs wait for their time."""
    begun = Job.objects.filter(BEGUN).exclude(type=JobType.CONTAINER)
    return (
        Run.objects.filter(depth=0, finished_at=None, cancelled=False)
        .exclude(Exists(begun.filter(run=OuterRef("pk"))))
        .exclude(Exists(begun.filter(run__root=OuterRef("pk"))))
        .order_by("schedule_date", "pk")
    )


def marked_runs() -> QuerySet[Run]:
    return idle_runs().exclude(stale="").select_related("environment")


def mark_stale_runs(
    *, workflows: Collection[UUID] = (), environments: Collection[int] = (), calendars: bool = False
) -> list[Run]:
    """Set or clear the marks that a change of these can affect. Returns the runs that they leave stale."""
    marks = find_marks(Reach(workflows, environments, calendars))
    for environment in Environment.objects.order_by("pk"):
        wake_waiters(environment)
        _store_in(environment.pk, marks)
    return marks.stale


def doubt_runs(reach: Reach) -> None:
    """For a change that plans the runs only after it is stored. If it dies between, no stale run looks fresh."""
    for environment in Environment.objects.order_by("pk"):
        wake_waiters(environment)
        unmarked = reach.candidates().filter(environment=environment, stale="")
        if ids := list(unmarked.values_list("pk", flat=True)):
            with locked_board(environment.pk):
                Run.objects.filter(pk__in=ids).update(stale=IN_DOUBT)


def find_marks(reach: Reach) -> Marks:
    """It only reads, so it needs no lock."""
    marks = Marks([], [], definitions_stamp())
    reached = set(idle_runs().filter(reach.named_runs()).values_list("pk", flat=True))
    candidates = reach.candidates().select_related("workflow", "blueprint")
    for environment in Environment.objects.order_by("pk"):
        sources = Sources(environment)
        for run in candidates.filter(environment=environment):
            causes = list(dict.fromkeys(_causes(run, sources)))
            run.environment, before, run.stale = environment, run.stale, _reason(causes)
            if run.stale != before:
                marks.changed.append(run)
            by_dates = reach.calendars and any(cause.of_dates for cause in causes)
            if causes and (run.pk in reached or run.stale != before or by_dates):
                marks.stale.append(run)
    return marks


def store_marks(marks: Marks) -> list[Run]:
    for environment_id in sorted({run.environment_id for run in marks.changed}):
        _store_in(environment_id, marks)
    return marks.stale


def _store_in(environment_id: int, marks: Marks) -> None:
    if changed := [run for run in marks.changed if run.environment_id == environment_id]:
        with locked_board(environment_id):
            rows.update(Run, frozenset({"stale"}), changed)


def mark_after(change: Change) -> list[Run]:
    """Marks what a change of deployments has left behind, and returns the runs that it made stale."""
    found = {run.pk: run for run in stale_runs(change)}
    changed = change.workflows
    for run in mark_stale_runs(workflows=list(changed)):
        here = run.environment_id == change.environment.pk
        if here and any(change.alters(pk, run.schedule_date) for pk in changed):
            found[run.pk] = run
    return sorted(found.values(), key=lambda run: (run.schedule_date, run.pk))


def plan_again(run: Run, sources: Sources) -> PlannedRun:
    """Raises `NothingQualifies`, or the `Refusal` that a build would meet."""
    assert run.workflow, "A workflow with an unfinished run cannot be deleted."
    served = served_on(sources, run.workflow, run.schedule_date)
    instance = instances_to_build(served, run.instance, run.blueprint.overrides)[0]
    return new_planner(sources, run.schedule_date).plan_top_level(served, instance.properties)


def _causes(run: Run, sources: Sources) -> list[Cause]:
    try:
        plan = plan_again(run, sources)
    except NothingQualifies as why:
        return [Cause(f"It would no longer be built on this date: {why}.", of_dates=True)]
    except Refusal as refusal:
        return [Cause(f"It could not be built now. {refusal.message}")]
    environment = sources.environment
    built = Place(run.time_zone, run.day_starts_at, run.environment_properties)
    now = Place(environment.time_zone, environment.day_starts_at, environment.properties)
    return [*place_causes(built, now), *plan_causes(built_tree(run), plan)]


def _reason(causes: list[Cause]) -> str:
    more = [f"And {len(causes) - MOST_CAUSES} more."] if len(causes) > MOST_CAUSES else []
    return " ".join([*(cause.sentence for cause in causes[:MOST_CAUSES]), *more])
