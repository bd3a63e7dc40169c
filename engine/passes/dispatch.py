"""Starts what may start."""

from collections.abc import Collection

from config.hints import hint_agent
from engine.passes import resources
from engine.passes.capacity import Capacity
from engine.passes.cut_offs import binding_cut_off, cut_off_from_above
from engine.passes.endings import end
from engine.passes.faulty_rows import blaming
from engine.passes.queue import ready_jobs
from engine.passes.starting import start_on_agent, start_on_platform
from engine.passes.waiting import enqueue, review_waiting
from engine.rules.admission import is_admitted
from engine.rules.attempts import Result
from engine.rules.cut_offs import has_passed
from engine.rules.lanes import BUILD_LANE, HOLD_LANE, Kind, Lane
from scheduling.board import Board
from scheduling.models import Job
from scheduling.rules.statuses import WAITING, Fault, JobStatus
from workflows.rules.job_kinds import is_known


class Dispatcher:
    """Serves one pass, whose rounds share one count of the free slots."""

    def __init__(self, board: Board, freed: Collection[object], lanes: list[Lane]) -> None:
        """`lanes` had jobs when the pass began. Jobs that the pass queues are in `board.newly_queued`."""
        self._lanes = lanes
        self._board = board
        self._freed = freed
        self._capacity: Capacity | None = None
        self._hinted: set[int] = set()
        # A ring that an action or a smaller resource made is left to a pass in which no command ends.
        self._may_have_ring = board.whole and not freed

    def dispatch(self, placed: set[int] | None) -> bool:
        """Returns whether the platform itself started or ended something, which may let more start."""
        board = self._board
        board.newly_queued = {pk: job for pk, job in board.newly_queued.items() if job.lane}
        lanes = self._lanes_that_may_move()
        if not lanes and not board.newly_queued:
            return False
        capacity = self._capacity = self._capacity or Capacity(board, self._freed)
        more = False
        for job in ready_jobs(board, lanes, capacity, placed):
            if job.status in WAITING and job.lane not in ("", BUILD_LANE, HOLD_LANE):
                with blaming(job):
                    more |= self._offer(job, capacity, placed)
        return more or self._break_deadlock()

    def _lanes_that_may_move(self) -> list[Lane]:
        if self._board.whole or self._board.has_met_resources():
            return self._lanes
        return [lane for lane in self._lanes if lane.kind != Kind.RESOURCE]

    def _offer(self, job: Job, capacity: Capacity, placed: set[int] | None) -> bool:
        """Start the job if it may start. Returns whether the pass needs another round."""
        board, was = self._board, job.lane
        if has_passed(binding_cut_off(board, job), board.now):
            cut_off_from_above(board, job, board.now)
            if not job.lane:
                return True
        if job.policy.depends_on:  # Another workflow may have been reopened while the job queued.
            review_waiting(board, job)
        elif job.policy.resources or job.policy.rerun or board.environment.holds or _is_known_again(job):
            enqueue(board, job)
        if job.lane in ("", HOLD_LANE):
            board.review(job)
            return True
        lane = Lane.parse(job.lane)
        if not is_admitted(lane, board.run_of(job).top_id, placed):
            # A job in a resource's lane does not keep its run busy, and only busy runs count towards
            # maxRunningRuns. So if the job changed lanes, another round must share out the places again.
            return placed is not None and job.lane != was
        if capacity.room(lane) <= 0:
            return False
        # Its plug-in may have gone since it joined an agent's lane. The platform then refuses it.
        if lane.kind == Kind.PLATFORM or not is_known(job.type):
            start_on_platform(board, job)
            return True
        agent = capacity.take(lane)
        start_on_agent(board, job, agent)
        if agent.pk not in self._hinted:
            self._hinted.add(agent.pk)
            hint_agent(agent.pk, "launch", dials_in=bool(agent.token_digest))
        return False

    def _break_deadlock(self) -> bool:
        board = self._board
        self._may_have_ring |= any(job.lane.startswith(Kind.RESOURCE) for job in board.newly_queued.values())
        ring = resources.deadlocked(board) if self._may_have_ring else []
        if ring:
            waits = "; ".join(f"{board.path_of(job)} waits for '{Lane.parse(job.lane).name}'" for job in ring)
            description = f"Waits for resources form a ring, and this job joined it last: {waits}."
            end(
                board, ring[-1], Result(JobStatus.INITIALIZATION_ERROR, description, Fault.NOT_LAUNCHED.value)
            )
        return bool(ring)


def _is_known_again(job: Job) -> bool:
    """It was queued by a process that could not load its plug-in. On the platform nothing would ever end it."""
    return job.runs_on_agent and Lane.parse(job.lane).kind == Kind.PLATFORM
