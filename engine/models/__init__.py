from engine.models.attempt import Attempt, LogChunk
from engine.models.pulse import Pulse

__all__ = ["Attempt", "LogChunk", "Pulse"]
