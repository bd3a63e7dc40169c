from engine.models.attempt import Attempt, LogChunk
from engine.models.item import Item
from engine.models.pulse import Pulse

__all__ = ["Attempt", "Item", "LogChunk", "Pulse"]
