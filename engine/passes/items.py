"""The messages of a for-each job, fixed at its first start and kept as rows so that memory stays flat."""

from collections.abc import Iterator
from itertools import islice

from django.db.models import QuerySet

from engine.models import Item
from engine.passes import mail
from engine.rules.for_each import ItemState
from scheduling.board import Board
from scheduling.messages import PAGE, message_texts
from scheduling.models import Job, Run
from scheduling.rules.messages import is_match
from workflows.rules.task_definition import ForEachParameters


def parameters_of(job: Job) -> ForEachParameters:
    return ForEachParameters.model_validate(job.task["parameters"])


def items_in(job: Job, *states: ItemState) -> QuerySet[Item]:
    return Item.objects.filter(job_id=job.pk, state__in=states).order_by("index")


def in_pages(items: QuerySet[Item]) -> Iterator[Item]:
    after = 0
    while page := list(items.filter(index__gt=after)[:PAGE]):
        yield from page
        after = page[-1].index


def fix_input(board: Board, job: Job) -> None:
    """Read the input anew. A message that is where it was last time keeps its run; other runs are left behind."""
    wanted = parameters_of(job).match
    messages = (text for text in message_texts(mail.received(board, job)) if is_match(text, wanted))
    items, count = Item.objects.filter(job_id=job.pk), 0
    while page := list(islice(messages, PAGE)):
        earlier = items.filter(index__gt=count, index__lte=count + len(page))
        fresh = dict(enumerate(page, count + 1))
        same = {item.index for item in earlier if item.message == fresh[item.index]}
        supersede(board, earlier.exclude(index__in=same))
        Item.objects.bulk_create(
            Item(job_id=job.pk, index=index, message=fresh[index]) for index in fresh.keys() - same
        )
        count += len(page)
    supersede(board, items.filter(index__gt=count))
    board.set(job, input_fixed=True)


def supersede(board: Board, items: QuerySet[Item]) -> None:
    """Their runs stay readable, and no longer count."""
    for run in board.runs(Run.objects.filter(item__in=items)):
        board.set(run, superseded=True)
    items.delete()


def queue_again(items: QuerySet[Item], resume: str = "") -> None:
    items.update(state=ItemState.PENDING, resume=resume, deadline=None, result="", error="")
