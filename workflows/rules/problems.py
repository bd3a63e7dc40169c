"""What is wrong with a definition, and where."""

from collections.abc import Iterable
from dataclasses import dataclass

from workflows.rules.errors import Invalid

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    message: str
    path: KeyPath = ()
    job: str | None = None
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (place, self.job and f"job '{self.job}'", self.message) if part)


class InvalidDefinition(Invalid):
    """Every problem at once, so that one round of edits can mend them all."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        count = "1 problem" if len(self.problems) == 1 else f"{len(self.problems)} problems"
        super().__init__("\n".join([f"Found {count}, and stored nothing:", *map(str, self.problems)]))
