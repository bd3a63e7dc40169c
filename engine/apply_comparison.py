"""How the workflows in the files stand to the stored ones, and the rows to write. It comes before the lock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Max, Q

from deployments.rules.bundle import Bundle, Stated
from engine.apply_changes import Changes, workflow_changes
from engine.prediction.snapshot import one_snapshot
from workflows.commit import Commit, NewVersion
from workflows.draft import NewDraft
from workflows.incoming import has_uncommitted_edits, identify, unchanged
from workflows.models import Workflow
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.errors import Refusal
from workflows.rules.parsing import parse
from workflows.rules.problems import InvalidDefinition, Problem
from workflows.rules.references import name_key

StatedWorkflows = dict[Workflow, Stated[WorkflowDefinition]]


class Standing(NamedTuple):
    same: Commit | None  # The latest version, if the file adds nothing to it.
    edited: bool  # Whether the draft holds work that the file would overwrite.
    draft: NewDraft | None = None  # The file as rows, if it could have to be written.
    version: NewVersion | None = None  # Unless it is the same.


@dataclass(frozen=True)
class Comparison:
    workflows: StatedWorkflows
    standings: dict[Workflow, Standing]
    changes: list[Changes]
    stamp: object

    def is_current(self) -> bool:
        return self.stamp == _stamp(stated.definition for stated in self.workflows.values())


def compare(
    bundle: Bundle, reading_problems: Sequence[Problem], *, author: str, commented: bool
) -> Comparison:
    with one_snapshot():
        stamp = _stamp(stated.definition for stated in bundle.workflows)
        problems = [*reading_problems, *bundle.problems]
        workflows = _identify_all(bundle.workflows, problems)
        if problems:
            raise InvalidDefinition(sorted(problems, key=lambda problem: (problem.file, problem.line or 0)))
        return Comparison(
            workflows,
            {workflow: standing_of(workflow, stated.definition) for workflow, stated in workflows.items()},
            workflow_changes(workflows, actor=author, commented=commented),
            stamp,
        )


def standing_of(workflow: Workflow, definition: WorkflowDefinition) -> Standing:
    same, edited = unchanged(workflow, definition), has_uncommitted_edits(workflow, apart_from=definition)
    if same:
        return Standing(same, edited, NewDraft(workflow, definition) if edited else None)
    draft = NewDraft(workflow, definition)
    # Read back from the rows, as any commit is, so that the draft and the version cannot differ.
    drafted, problems = parse(WorkflowDefinition, draft.document())
    if drafted is None:
        raise InvalidDefinition(problems)
    return Standing(None, edited, draft, NewVersion(workflow, drafted))


def _stamp(definitions: Iterable[WorkflowDefinition]) -> object:
    """Differs once a workflow that one of these could mean is made, renamed, edited, committed or deleted."""
    identities = [(each.id, name_key(each.name)) for each in definitions]
    meant = Workflow.objects.filter(
        Q(pk__in=[pk for pk, _ in identities if pk]) | Q(name_key__in=[key for _, key in identities])
    )
    return set(meant.order_by().values_list("pk", "revision").annotate(Max("versions__pk")))


def _identify_all(
    documents: Iterable[Stated[WorkflowDefinition]], problems: list[Problem]
) -> StatedWorkflows:
    workflows: StatedWorkflows = {}
    namesakes: dict[str, list[Stated[WorkflowDefinition]]] = {}
    for stated in documents:
        definition = stated.definition
        try:
            workflow = identify(definition)
        except Refusal as refusal:
            problems.append(stated.problem(refusal.message))
            continue
        similar = namesakes.setdefault(name_key(definition.name), [])
        clashes = (other for other in similar if not _are_told_apart(definition, other.definition))
        if first := workflows.get(workflow) or next(clashes, None):
            problems.append(
                stated.problem(f"workflow '{definition.name}' is already defined at {first.place}")
            )
            continue
        workflows[workflow] = stated
        similar.append(stated)
    return workflows


def _are_told_apart(one: WorkflowDefinition, other: WorkflowDefinition) -> bool:
    """Names that differ only by case are two workflows only when both have ids."""
    return one.id is not None and other.id is not None and one.name != other.name
