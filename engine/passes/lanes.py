"""Finds the lanes that have jobs in them, without reading those jobs."""

from collections.abc import Iterable

from engine.rules.lanes import Kind, Lane
from scheduling import rows
from scheduling.board import Board

# One step through the index per lane, where DISTINCT would read every queued job.
_LANES = """
    WITH RECURSIVE lanes(lane) AS (
        SELECT (SELECT lane FROM scheduling_job WHERE environment_id = %s AND lane > '' ORDER BY lane LIMIT 1)
        UNION ALL
        SELECT (
            SELECT job.lane FROM scheduling_job job
            WHERE job.environment_id = %s AND job.lane > '' AND job.lane > lanes.lane ORDER BY job.lane LIMIT 1
        ) FROM lanes WHERE lanes.lane IS NOT NULL
    )
    SELECT lane FROM lanes WHERE lane IS NOT NULL
"""


def stored_lanes(board: Board) -> list[Lane]:
    return movable(lane for (lane,) in rows.query(_LANES, board.environment.pk, board.environment.pk))


def movable(names: Iterable[str]) -> list[Lane]:
    return [lane for lane in map(Lane.parse, names) if lane.kind not in (Kind.BUILD, Kind.HOLD)]


def resource_lanes(board: Board, *resources: str) -> list[str]:
    """A resource has a lane for each number of its units that jobs wait for."""
    lanes = stored_lanes(board)
    return [str(lane) for lane in lanes if lane.kind == Kind.RESOURCE and lane.name in resources]
