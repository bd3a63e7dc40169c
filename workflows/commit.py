"""Turn a draft into the next version."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from django.db.models.signals import post_save
from django.utils import timezone

from workflows.draft import draft_document
from workflows.history import entry
from workflows.locking import authoring
from workflows.models import Calendar, History, Reference, Version, Workflow
from workflows.rights import authorise_commit
from workflows.rules.caller import Actor, Caller
from workflows.rules.checks import Surroundings
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.history_changes import version_changes
from workflows.rules.problems import InvalidDefinition
from workflows.rules.references import name_key
from workflows.rules.task_definition import JobType
from workflows.rules.validation import validate_workflow


@dataclass(frozen=True)
class Commit:
    version: Version
    changed: bool
    previous: Version | None = None


class NewVersion:
    """The rows of a workflow's next version. Making them needs no lock, and alters nothing."""

    def __init__(self, workflow: Workflow, definition: WorkflowDefinition) -> None:
        self.workflow, self.definition = workflow, definition
        self.references: list[Reference] = []
        self.history: dict[str, Any] = {}
        latest = None if workflow._state.adding else workflow.latest_version()
        if latest and latest.definition == definition:
            self.commit = Commit(latest, changed=False)
            return
        number = latest.number + 1 if latest else 1
        version = Version(workflow=workflow, number=number, document=definition.document())
        self.commit = Commit(version, changed=True, previous=latest)
        self.references = [
            Reference(
                version=version,
                job=job,
                kind=kind,
                target_id=target.id,
                target_name=target.name or "",
                target_key=name_key(target.name or ""),
            )
            for job, kind, target in dict.fromkeys(definition.references())
        ]
        self.history = {
            "before": latest and {"version": latest.number},
            "after": {"version": number},
            "changes": version_changes(latest.document if latest else None, version.document),
        }


def stored_surroundings(day_starts: Iterable[timedelta] = ()) -> Surroundings:
    """`day_starts` are the environments' `day_starts_at`, which decide whether 02:00 can follow 22:30."""
    return Surroundings(
        calendars=frozenset(Calendar.objects.values_list("name", flat=True)),
        day_starts=frozenset({timedelta(0), *day_starts}),
    )


@authoring()
def commit(
    workflow: Workflow, *, actor: Actor, comment: str = "", day_starts: Iterable[timedelta] = ()
) -> Commit:
    """Validate the draft and store it as a version, unless the latest version says the same."""
    caller = authorise_commit(actor, workflow)
    definition, problems = validate_workflow(draft_document(workflow), stored_surroundings(day_starts))
    if definition is None:
        raise InvalidDefinition(problems)
    return store_versions([(NewVersion(workflow, definition), comment)], caller)[0]


def store_versions(commented: Sequence[tuple[NewVersion, str]], caller: Caller) -> list[Commit]:
    """Call it under the `authoring` lock, once the caller is authorised and the drafts say the same."""
    changed = [(new, comment) for new, comment in commented if new.commit.changed]
    for new, comment in changed:
        version = new.commit.version
        version.author, version.comment, version.created_at = caller.name, comment, timezone.now()
    # A program may listen for new versions, and `bulk_create` sends no signal.
    for version in Version.objects.bulk_create(new.commit.version for new, _ in changed):
        post_save.send(Version, instance=version, created=True, raw=False, using=version._state.db)
    Reference.objects.bulk_create(row for new, _ in changed for row in new.references)
    History.objects.bulk_create(
        entry(caller, "commit", "workflow", new.workflow, reason=comment, **new.history)
        for new, comment in changed
    )
    return [new.commit for new, _ in commented]


def reference_warnings(definition: WorkflowDefinition) -> list[str]:
    """References that lead nowhere yet. They never block a commit, so that files can arrive in any order."""
    warnings = [
        f"Job '{job.name}' of '{definition.name}' does not name the workflow to run, so it will fail."
        for job in definition.jobs
        if job.type in (JobType.CONTAINER, JobType.FOR_EACH) and not (job.embedding and job.embedding.name)
    ]
    matching = cache(Workflow.objects.matching)
    for job, kind, target in dict.fromkeys(definition.references()):
        if kind == "embedding" and not target.name:
            continue
        count = len(matching(target))
        if count != 1:
            verb = "embeds" if kind == "embedding" else "depends on"
            label = (
                f"'{target.name}' ({target.id})"
                if target.name and target.id
                else f"'{target.name or target.id}'"
            )
            fault = f"matches {count} workflows; add its id" if count else "does not exist yet"
            warnings.append(f"Job '{job}' of '{definition.name}' {verb} {label}, which {fault}.")
    return warnings
