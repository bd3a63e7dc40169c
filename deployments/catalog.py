"""What an environment serves, read once for a whole build or forecast."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from deployments.models import Deployment, Environment
from deployments.rules.served import Served
from deployments.rules.windows import Window
from workflows.models import Version
from workflows.rules.references import WorkflowReference, matches, name_key


@dataclass(frozen=True)
class _Entry:
    workflow_id: UUID
    name: str
    window: Window
    version_id: int


class Catalog:
    """One query lists the active deployments, and one more loads each version that is asked for.

    The list is read once and versions never change, so a build sees one moment however long it takes.
    """

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._versions: dict[int, Version] = {}
        self._served: dict[_Entry, Served] = {}

    def matching(self, reference: WorkflowReference, on: date) -> list[Served]:
        """The deployments in effect on a schedule date that the reference means."""
        candidates = self._index.get(reference.id or name_key(reference.name or ""), [])
        return [
            self._serve(entry)
            for entry in candidates
            if on in entry.window and matches(reference, entry.workflow_id, entry.name)
        ]

    @cached_property
    def _index(self) -> dict[UUID | str, list[_Entry]]:
        latest = Version.objects.filter(workflow=OuterRef("workflow")).order_by("-number").values("id")[:1]
        rows = (
            Deployment.objects.filter(environment=self.environment, active=True)
            .annotate(version_id=Coalesce("pinned_version", Subquery(latest)))
            .values_list("workflow_id", "workflow__name", "first_date", "last_date", "version_id")
        )
        index: dict[UUID | str, list[_Entry]] = defaultdict(list)
        for workflow_id, name, first, last, version_id in rows:
            entry = _Entry(workflow_id, name, Window(first, last), version_id)
            index[workflow_id].append(entry)
            index[name_key(name)].append(entry)
        return index

    def _serve(self, entry: _Entry) -> Served:
        if entry not in self._served:
            if entry.version_id not in self._versions:
                self._versions[entry.version_id] = Version.objects.get(pk=entry.version_id)
            version = self._versions[entry.version_id]
            definition = version.definition.model_copy(update={"name": entry.name})
            self._served[entry] = Served(entry.workflow_id, entry.name, version.number, definition)
        return self._served[entry]
