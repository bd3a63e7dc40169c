from workflows.models.calendar import Calendar
from workflows.models.draft import DraftDependency, DraftFrequency, DraftJob
from workflows.models.history import History
from workflows.models.notification import Notification
from workflows.models.version import Reference, Version
from workflows.models.workflow import Workflow

__all__ = [
    "Calendar",
    "DraftDependency",
    "DraftFrequency",
    "DraftJob",
    "History",
    "Notification",
    "Reference",
    "Version",
    "Workflow",
]
