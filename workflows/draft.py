"""Convert between a draft's rows and a definition."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import models

from workflows.locking import authoring
from workflows.models import DraftDependency, DraftFrequency, DraftJob, Workflow
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.document import Document
from workflows.rules.frequency import JobFrequency
from workflows.rules.job_definition import Dependency, JobDefinition
from workflows.rules.parsing import parse

_SHAPES: dict[type[models.Model], type[Document]] = {
    Workflow: WorkflowDefinition,
    DraftJob: JobDefinition,
    DraftDependency: Dependency,
    DraftFrequency: JobFrequency,
}
_Groups = dict[int | None, list[dict[str, Any]]]


class NewDraft:
    """The rows that will replace a workflow's draft. Making them needs no lock, and alters nothing."""

    def __init__(self, workflow: Workflow, definition: WorkflowDefinition) -> None:
        document = definition.document()
        jobs = document.get("jobs", [])
        self.workflow = workflow
        self.columns = _columns_of(Workflow, {**document, "id": workflow.id})
        self.jobs = [
            DraftJob(workflow=workflow, position=at, **job["taskDefinition"], **_columns_of(DraftJob, job))
            for at, job in enumerate(jobs)
        ]
        job_rows = list(zip(self.jobs, jobs, strict=True))
        self.dependencies = [
            DraftDependency(successor=row, position=at, **_columns_of(DraftDependency, dependency))
            for row, job in job_rows
            for at, dependency in enumerate(job.get("dependsOn", []))
        ]
        self.frequencies = [
            DraftFrequency(workflow=workflow, job=row, position=at, **_columns_of(DraftFrequency, frequency))
            for row, owner in [(None, document), *job_rows]
            for at, frequency in enumerate(owner.get("frequencies", []))
        ]

    def document(self) -> dict[str, Any]:
        """What `draft_document` will say once it is stored."""
        dependencies = _grouped(self.dependencies, lambda row: row.successor.position)
        frequencies = _grouped(self.frequencies, lambda row: row.job and row.job.position)
        jobs = {job.position: job for job in self.jobs}
        return _document(Workflow(**self.columns), jobs, dependencies, frequencies)


def draft_document(workflow: Workflow) -> dict[str, Any]:
    """The stored draft as a document. It is work in progress, so it need not be valid."""
    dependencies = _grouped(
        DraftDependency.objects.filter(successor__workflow=workflow), attrgetter("successor_id")
    )
    frequencies = _grouped(DraftFrequency.objects.filter(workflow=workflow), attrgetter("job_id"))
    jobs = {job.pk: job for job in DraftJob.objects.filter(workflow=workflow)}
    return _document(Workflow.objects.get(pk=workflow.pk), jobs, dependencies, frequencies)


def draft_definition(workflow: Workflow) -> WorkflowDefinition | None:
    """None when some part of the draft is not valid by itself."""
    return parse(WorkflowDefinition, draft_document(workflow), stored=True)[0]


@authoring()
def write_draft(workflow: Workflow, definition: WorkflowDefinition) -> None:
    """Replace the draft, name included, saving the workflow if it is new."""
    write_drafts([NewDraft(workflow, definition)])


def write_drafts(drafts: Sequence[NewDraft]) -> None:
    """Call it under the `authoring` lock."""
    workflows = [draft.workflow for draft in drafts]
    names = dict(Workflow.objects.filter(pk__in=[each.pk for each in workflows]).values_list("pk", "name"))
    for draft in drafts:
        workflow = draft.workflow
        if names.get(workflow.pk, draft.columns["name"]) != draft.columns["name"]:
            Workflow.objects.filter(pk=workflow.pk).update(name=draft.columns["name"])
        for column, value in draft.columns.items():
            setattr(workflow, column, value)
        workflow.derive()
    # With its unique name among these, PostgreSQL would lock a workflow against the runs that are being built.
    columns = [field.name for field in Workflow._meta.fields if field.name not in ("id", "name")]
    Workflow.objects.bulk_create(
        workflows, update_conflicts=True, unique_fields=["id"], update_fields=columns
    )
    DraftFrequency.objects.filter(workflow__in=workflows).delete()
    DraftJob.objects.filter(workflow__in=workflows).delete()
    DraftJob.objects.bulk_create(row for draft in drafts for row in draft.jobs)
    DraftDependency.objects.bulk_create(row for draft in drafts for row in draft.dependencies)
    DraftFrequency.objects.bulk_create(row for draft in drafts for row in draft.frequencies)


def _document(
    workflow: Workflow, jobs: Mapping[int, DraftJob], dependencies: _Groups, frequencies: _Groups
) -> dict[str, Any]:
    """The groups have the keys of `jobs`."""
    listed = [
        {
            **_keys_of(job),
            "taskDefinition": {"type": job.type, "parameters": job.parameters},
            "dependsOn": dependencies[key],
            "frequencies": frequencies[key],
        }
        for key, job in jobs.items()
    ]
    return {**_keys_of(workflow), "frequencies": frequencies[None], "jobs": listed}


@cache
def _fields_by_key(model: type[models.Model]) -> dict[str, models.Field]:
    """The columns that hold a document's keys: those named like a field of its definition."""
    shape = _SHAPES[model].model_fields
    return {
        shape[field.name].alias or field.name: field for field in model._meta.fields if field.name in shape
    }


def _columns_of(model: type[models.Model], document: dict[str, Any]) -> dict[str, Any]:
    return {
        field.name: document[key] if key in document else field.get_default()
        for key, field in _fields_by_key(model).items()
    }


def _keys_of(row: models.Model) -> dict[str, Any]:
    values = {key: getattr(row, field.name) for key, field in _fields_by_key(type(row)).items()}
    return {key: value for key, value in values.items() if value not in (None, "")}


def _grouped(rows: Iterable[models.Model], owner: Callable[[Any], int | None]) -> _Groups:
    groups = defaultdict(list)
    for row in rows:
        groups[owner(row)].append(_keys_of(row))
    return groups
