"""Windows of schedule dates."""

from dataclasses import dataclass
from datetime import date, timedelta

from workflows.rules.errors import Invalid

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Window:
    """Both ends are included. An end of None is open."""

    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self._start > self._end:
            raise Invalid(f"The window ends on {self.last}, before it starts on {self.first}.")

    def __contains__(self, day: date) -> bool:
        return self._start <= day <= self._end

    def __str__(self) -> str:
        ends = [f"{word} {day}" for word, day in (("from", self.first), ("until", self.last)) if day]
        return " ".join(ends) or "on every date"

    def overlaps(self, other: "Window") -> bool:
        return self._start <= other._end and other._start <= self._end

    def shared(self, other: "Window") -> "Window | None":
        if not self.overlaps(other):
            return None
        later, sooner = (
            max(self, other, key=lambda each: each._start),
            min(self, other, key=lambda each: each._end),
        )
        return Window(later.first, sooner.last)

    def without(self, taken: "Window") -> list["Window"]:
        """What is left when some dates are taken: nothing, one window, or one on either side."""
        if not self.overlaps(taken):
            return [self]
        before = [Window(self.first, taken._start - _DAY)] if self._start < taken._start else []
        after = [Window(taken._end + _DAY, self.last)] if taken._end < self._end else []
        return before + after

    @property
    def _start(self) -> date:
        return self.first or date.min

    @property
    def _end(self) -> date:
        return self.last or date.max


ALWAYS = Window()
