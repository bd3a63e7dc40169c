"""Draws the rows of an outline, one line each."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from engine.terminal.outline import Row
from engine.terminal.wording import one_line, styled_status
from scheduling.models import Run

DURATION_WIDTH = len("59m59s")
# With the gaps, the longest status and a duration.
FIXED_COLUMNS = 32


def draw(rows: Sequence[Row], *, ids: bool = False, width: int | None = None) -> list[Text]:
    """Given a `width`, no line is longer, and names give way before statuses do."""
    last_children = {row.parent: row for row in rows}
    labels = [_label(row, last_children) for row in rows]
    label_width = max((cell_len(label.plain) for label in labels), default=0)
    if width:
        label_width = max(min(label_width, width - FIXED_COLUMNS), 1)
    status_width = max((len(row.subject.status) for row in rows), default=0)
    id_width = max((len(_id(row)) for row in rows), default=0)

    lines = []
    for row, label in zip(rows, labels, strict=True):
        label.truncate(label_width, overflow="ellipsis", pad=True)
        status = styled_status(row.subject.status)
        status.align("left", status_width)
        note = one_line(f"Warning: {row.note}" if row.warning else row.note)
        cells = [
            *([Text(_id(row).ljust(id_width), "dim")] if ids else []),
            label,
            status,
            Text(row.duration.rjust(DURATION_WIDTH)),
            Text(note, "yellow" if row.warning else "dim"),
        ]
        line = Text("  ").join(cells)
        line.rstrip()
        if width:
            line.truncate(width, overflow="ellipsis")
        lines.append(line)
    return lines


def _id(row: Row) -> str:
    return f"{'run' if isinstance(row.subject, Run) else 'job'} {row.subject.pk}"


def _label(row: Row, last_children: dict[Row | None, Row]) -> Text:
    if row.parent is None:
        return Text(one_line(row.label), "bold")
    rails = ("   " if last_children[above.parent] is above else "│  " for above in row.lineage[1:-1])
    branch = "└─ " if last_children[row.parent] is row else "├─ "
    return Text.assemble(("".join(rails) + branch, "dim"), one_line(row.label))
