"""Counts and statuses as the terminal shows them."""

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


def one_line(text: str) -> str:
    return " ".join(text.split())
