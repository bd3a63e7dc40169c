"""What an environment serves, read once for a whole build or forecast."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any
from uuid import UUID

from deployments.models import Deployment, Environment
from deployments.placements import with_served_version
from deployments.rules.lapsed_rules import rule_warnings
from deployments.rules.served import Served
from deployments.rules.transform import stored_rules, transform
from deployments.rules.windows import Window
from workflows.models import Calendar, Version
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.errors import Invalid
from workflows.rules.references import WorkflowReference, matches, name_key

# How many versions back a build looks for one that a rule still matched.
EARLIER_VERSIONS = 20


@dataclass(frozen=True)
class _Entry:
    workflow_id: UUID
    name: str
    window: Window
    version_id: int
    rules: Any = field(compare=False)


class Catalog:
    """One query lists the active deployments, and one more loads each version that is asked for.

    The list is read once and versions never change, so a build sees one moment however long it takes.
    """

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._versions: dict[int, Version] = {}
        self._served: dict[_Entry, Served | Invalid] = {}
        self._lapsed: dict[_Entry, list[str]] = {}

    def matching(self, reference: WorkflowReference, on: date) -> list[Served]:
        """The deployments in effect on a schedule date that the reference means.

        Raises `Invalid` when the transform rules of one cannot be applied.
        """
        candidates = self._index.get(reference.id or name_key(reference.name or ""), [])
        return [
            self._serve(entry)
            for entry in candidates
            if on in entry.window and matches(reference, entry.workflow_id, entry.name)
        ]

    def ids_of(self, reference: WorkflowReference) -> set[UUID]:
        """The workflows that the reference means, on whatever date."""
        if reference.id:
            return {reference.id}
        return {entry.workflow_id for entry in self._index.get(name_key(reference.name or ""), [])}

    def lapsed_rules(self, workflow_id: UUID, on: date) -> list[str]:
        """Warnings of the rules that have lost their hold on a workflow that `matching` has served."""
        entry = next(each for each in self._index[workflow_id] if on in each.window)
        if entry not in self._lapsed:
            shared = stored_rules(self.environment.transform_rules, self.environment.name)
            own, version = stored_rules(entry.rules, entry.name), self._versions[entry.version_id]
            self._lapsed[entry] = []
            if shared or own:
                older = Version.objects.filter(workflow=workflow_id, number__lt=version.number)
                earlier = older.order_by("-number").values_list("document", flat=True)[:EARLIER_VERSIONS]
                self._lapsed[entry] += rule_warnings(entry.name, shared, own, version.document, earlier)
        return self._lapsed[entry]

    def serve_only(self, workflows: Iterable[tuple[Deployment, str, Version]]) -> None:
        """For a caller that has read the few deployments that it needs, each with its name and version."""
        self._index = defaultdict(list)
        for deployment, name, version in workflows:
            self._versions[version.pk] = version
            entry = _Entry(deployment.workflow_id, name, deployment.window, version.pk, deployment.rules)
            self._index[entry.workflow_id].append(entry)
            self._index[name_key(name)].append(entry)

    @cached_property
    def _index(self) -> dict[UUID | str, list[_Entry]]:
        active = with_served_version(Deployment.objects.filter(environment=self.environment, active=True))
        rows = active.values_list(
            "workflow_id", "workflow__name", "first_date", "last_date", "served_id", "rules"
        )
        index: dict[UUID | str, list[_Entry]] = defaultdict(list)
        for workflow_id, name, first, last, version_id, rules in rows:
            entry = _Entry(workflow_id, name, Window(first, last), version_id, rules)
            index[workflow_id].append(entry)
            index[name_key(name)].append(entry)
        return index

    @cached_property
    def _calendars(self) -> frozenset[str]:
        return frozenset(Calendar.objects.values_list("name", flat=True))

    def _serve(self, entry: _Entry) -> Served:
        if entry not in self._served:
            try:
                self._served[entry] = self._load(entry)
            except Invalid as refusal:
                self._served[entry] = refusal
        if isinstance(served := self._served[entry], Invalid):
            raise served.with_traceback(None)
        return served

    def _load(self, entry: _Entry) -> Served:
        if entry.version_id not in self._versions:
            self._versions[entry.version_id] = self._read_version(entry.version_id)
        version = self._versions[entry.version_id]
        definition = version.definition.model_copy(update={"name": entry.name})
        return Served(entry.workflow_id, entry.name, version.number, self._adapt(definition, entry))

    def _read_version(self, pk: int) -> Version:
        return Version.objects.get(pk=pk)

    def _adapt(self, definition: WorkflowDefinition, entry: _Entry) -> WorkflowDefinition:
        environment = self.environment
        rules = [
            *stored_rules(environment.transform_rules, f"environment '{environment.name}'"),
            *stored_rules(entry.rules, f"the deployment of '{entry.name}' in {environment.name}"),
        ]
        if not rules:
            return definition
        return transform(
            definition, rules, day_starts_at=environment.day_starts_at, calendars=self._calendars
        )
