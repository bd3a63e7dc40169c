"""Writes the drafts and versions that a comparison has made ready. It runs under the lock, so all is in bulk."""

from collections.abc import Iterable

from deployments.models import Environment
from deployments.rules.bundle import Bundle
from engine.apply_changes import origin_of
from engine.apply_comparison import Comparison
from engine.apply_report import ApplyReport
from workflows.commit import Commit, NewVersion, store_versions, stored_surroundings
from workflows.discard_draft import record_discarded_draft
from workflows.draft import write_drafts
from workflows.models import Workflow
from workflows.rights import authorise_commits
from workflows.rules.caller import Caller
from workflows.rules.checks import Surroundings, check_workflow
from workflows.rules.errors import Refusal
from workflows.rules.problems import InvalidDefinition
from workflows.rules.strictness import Notice
from workflows.rules.undoing import listed


def commit_all(
    bundle: Bundle,
    comparison: Comparison,
    report: ApplyReport,
    caller: Caller,
    comment: str,
    *,
    force: bool,
    check: bool,
) -> dict[Workflow, Commit]:
    workflows, standings = comparison.workflows, comparison.standings
    versions = {workflow: each.version for workflow, each in standings.items() if each.version}
    authorise_commits(caller, versions)  # First, so that nobody is told to force what they may not commit.
    edited = [workflow for workflow, standing in standings.items() if standing.edited]
    if force:
        _record_discarded(edited, comparison, report, caller)
    else:
        at_risk = ", ".join(f"'{workflow}'" for workflow in edited if workflow in versions)
        if at_risk and not check:
            raise Refusal(
                f"There are uncommitted edits in the draft of {at_risk}. "
                "Commit them first, or overwrite them with --force.",
                code="uncommitted_edits",
            )
        report.warnings += [f"The draft of '{workflow}' keeps its uncommitted edits." for workflow in edited]
    _check_again(versions.values(), bundle.surroundings)
    write_drafts([each.draft for each in standings.values() if each.draft and (each.version or force)])
    commented = [(new, comment or origin_of(workflows[each].source)) for each, new in versions.items()]
    commits = dict(zip(versions, store_versions(commented, caller), strict=True))
    return {workflow: standing.same or commits[workflow] for workflow, standing in standings.items()}


def _record_discarded(
    edited: Iterable[Workflow], comparison: Comparison, report: ApplyReport, caller: Caller
) -> None:
    for workflow in edited:
        stated = comparison.workflows[workflow]
        origin = origin_of(stated.source)
        if lost := record_discarded_draft(workflow, stated.definition, actor=caller, reason=origin):
            report.warnings.append(
                Notice(f"This overwrites uncommitted edits in the draft of '{workflow}': {listed(lost)}.")
            )


def _check_again(versions: Iterable[NewVersion], judged_in: Surroundings) -> None:
    """A calendar may have been deleted since the files were judged, or the start of a day moved."""
    surroundings = stored_surroundings(Environment.objects.values_list("day_starts_at", flat=True))
    if surroundings != judged_in:
        for version in versions:
            if problems := check_workflow(version.definition, surroundings):
                raise InvalidDefinition(problems)
