"""Stores and starts the children of a for-each job whose turn has come."""

from collections.abc import Iterable

from engine.models import Item
from engine.passes.containers import start_run
from engine.passes.items import items_in, parameters_of, save_items, update_item
from engine.passes.resuming import resume_child
from engine.passes.slices import SLICE, has_room, spend
from engine.rules.for_each import ItemState
from engine.rules.rerun import HEAL
from scheduling import rows
from scheduling.board import ENGINE, Board
from scheduling.expand import make_nested
from scheduling.messages import store_apart
from scheduling.models import Job, Run
from scheduling.planning import NestedPlan, flat_plans_beneath
from scheduling.rules.stored_job import CannotExpand, UnusableMessage
from scheduling.store_plan import store_trees

# A child of up to this many jobs is planned in less time than it takes to ask the builder.
SMALL_CHILD = 20
_START = ("state", "run_id", "resume", "deadline", "paused_at")


def build_small_children(board: Board, job: Job, items: list[Item], *, like: list[Item]) -> int:
    """Returns how many it built. The children that have just ended, `like`, show whether the next are small."""
    if board.actor != ENGINE or not like or not has_room(board):
        return 0
    before = board.jobs_of(board.run(like[-1].run_id or 0))
    if len(before) > SMALL_CHILD or any(each.embeds for each in before):
        return 0
    planned = []
    for item, plan in zip(
        items, flat_plans_beneath(board, job, (item.message for item in items)), strict=False
    ):
        if len(plan.jobs) > SMALL_CHILD or not has_room(board):
            break
        planned.append((item, plan))
        spend(board, [item.message], runs=len(plan.jobs))
    add_children(board, job, planned)
    return len(planned)


def add_children(board: Board, job: Job, planned: Iterable[tuple[Item, NestedPlan]]) -> None:
    """Stores them together, so that the statements do not grow with their number."""
    [(last,)] = rows.query(
        'SELECT COALESCE(MAX("index"), 0) FROM scheduling_run WHERE parent_job_id = %s', job.pk
    )
    items: list[Item] = []
    trees, fault = [], None
    for item, plan in planned:
        try:
            trees.append(make_nested(board, job, plan, last + len(items) + 1))
        except UnusableMessage as failure:
            update_item(item, state=ItemState.FAILED.value, error=failure.message)
        except CannotExpand as failure:  # It would be the same for every message.
            fault = failure.message
            break
        else:
            items.append(item)
    children = [child for child, _ in trees]
    inputs = store_apart(board.run_of(job).family, [item.message for item in items])
    for child, batch in zip(children, inputs, strict=True):
        child.input = [batch]
    store_trees(board, trees)
    for item, child in zip(items, board.runs(children), strict=True):
        item.run_id, item.resume = child.pk, ""
    start_children(board, job, items)
    if fault:
        unbuilt = items_in(job, ItemState.PENDING).filter(run=None)[:SLICE]
        Item.objects.filter(pk__in=list(unbuilt.values_list("pk", flat=True))).update(
            state=ItemState.FAILED, error=fault
        )
        board.review(job)


def start_children(board: Board, job: Job, items: list[Item]) -> list[Run]:
    children = [board.run(item.run_id or 0) for item in items]
    board.load_jobs_of(children)
    for item, child in zip(items, children, strict=True):
        _start(board, job, item, child)
    save_items(items, *_START)
    return children


def start_child(board: Board, job: Job, item: Item, child: Run) -> None:
    item.run_id = child.pk
    start_children(board, job, [item])


def _start(board: Board, job: Job, item: Item, child: Run) -> None:
    if item.resume not in ("", HEAL):
        resume_child(board, job, child, item.resume)
    if not child.has_ended:
        start_run(board, child, begins=item.resume != HEAL)
    timeout = parameters_of(job).child_timeout
    item.deadline = board.now + timeout if timeout else None
    item.state, item.resume, item.paused_at = ItemState.LIVE.value, "", None
    if item.deadline or child.has_ended:
        board.review(job)
