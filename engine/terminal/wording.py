"""Counts, durations and statuses as the terminal shows them."""

from datetime import datetime

from django.utils import timezone
from rich.text import Text

from scheduling.rules.statuses import ACTIVE, ENDED_WELL, FAILED, JobStatus, RunStatus

_STYLES: dict[str, str] = {
    **dict.fromkeys([*ENDED_WELL, RunStatus.COMPLETED], "green"),
    **dict.fromkeys([*ACTIVE, RunStatus.IN_PROCESS], "bold cyan"),
    **dict.fromkeys(FAILED, "bold red"),
    **dict.fromkeys([JobStatus.ON_HOLD, JobStatus.CANCELLED, RunStatus.PARENT_HOLD], "yellow"),
}


def styled_status(status: str) -> Text:
    return Text(status, _STYLES.get(status, "dim"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(started_at: datetime | None, finished_at: datetime | None) -> str:
    if started_at is None:
        return ""
    seconds = max(((finished_at or timezone.now()) - started_at).total_seconds(), 0)
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def one_line(text: str) -> str:
    return " ".join(text.split())
