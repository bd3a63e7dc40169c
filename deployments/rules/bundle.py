"""The documents of one `apply`, sorted by kind and validated together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from deployments.rules.environment_definition import EnvironmentDefinition
from workflows.rules.calendar_definition import CalendarDefinition
from workflows.rules.checks import Surroundings
from workflows.rules.definition import WorkflowDefinition
from workflows.rules.notification_definition import NotificationDefinition
from workflows.rules.parsing import parse
from workflows.rules.problems import Problem
from workflows.rules.references import name_key
from workflows.rules.spelling import did_you_mean
from workflows.rules.validation import validate_workflow
from workflows.rules.yaml_reader import Source

KINDS = ("Workflow", "Environment", "Calendar", "Notification")

Definition = TypeVar(
    "Definition", WorkflowDefinition, EnvironmentDefinition, CalendarDefinition, NotificationDefinition
)


@dataclass(frozen=True)
class Stated(Generic[Definition]):
    """A valid definition, and the place that states it."""

    definition: Definition
    source: Source

    @property
    def place(self) -> str:
        return f"{self.source.file}:{self.source.line}"

    def problem(self, message: str) -> Problem:
        return self.source.locate(Problem(message, ("name",)))


@dataclass
class Bundle:
    environments: list[Stated[EnvironmentDefinition]] = field(default_factory=list)
    calendars: list[Stated[CalendarDefinition]] = field(default_factory=list)
    notifications: list[Stated[NotificationDefinition]] = field(default_factory=list)
    workflows: list[Stated[WorkflowDefinition]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    surroundings: Surroundings = field(default_factory=Surroundings)  # What the workflows were judged in.


def read_bundle(sources: Iterable[Source], stored: Surroundings) -> Bundle:
    """Workflows are judged last, so that they can rely on any document, whatever the order."""
    bundle = Bundle()
    by_kind = _sort_by_kind(sources, bundle.problems)
    bundle.environments = _read_named(EnvironmentDefinition, by_kind["Environment"], bundle.problems)
    bundle.calendars = _read_named(CalendarDefinition, by_kind["Calendar"], bundle.problems)
    bundle.notifications = _read_named(NotificationDefinition, by_kind["Notification"], bundle.problems)
    bundle.surroundings = Surroundings(
        # A faulty calendar counts too: its own problem is enough, without one from each of its users.
        calendars=stored.calendars | {str(source.data.get("name")) for source in by_kind["Calendar"]},
        day_starts=stored.day_starts | {stated.definition.day_starts_at for stated in bundle.environments},
    )
    for source in by_kind["Workflow"]:
        definition, problems = validate_workflow(_body(source), bundle.surroundings)
        bundle.problems += map(source.locate, problems)
        if definition:
            bundle.workflows.append(Stated(definition, source))
    return bundle


def kind_of(document: dict[str, Any]) -> str:
    return str(document.get("kind") or "Workflow").strip().capitalize()


def _sort_by_kind(sources: Iterable[Source], problems: list[Problem]) -> dict[str, list[Source]]:
    by_kind: dict[str, list[Source]] = {kind: [] for kind in KINDS}
    for source in sources:
        if not isinstance(source.data, dict):
            problems.append(source.locate(Problem("expected keys and values, such as `name: Nightly`")))
        elif (kind := kind_of(source.data)) in by_kind:
            by_kind[kind].append(source)
        else:
            hint = did_you_mean(kind, KINDS) or f" The kinds are {', '.join(KINDS)}."
            problems.append(source.locate(Problem(f"unknown kind '{kind}'.{hint}", ("kind",))))
    return by_kind


def _read_named(
    model: type[Definition], sources: Iterable[Source], problems: list[Problem]
) -> list[Stated[Definition]]:
    by_name: dict[str, Stated[Definition]] = {}
    for source in sources:
        definition, found = parse(model, _body(source))
        problems += map(source.locate, found)
        if definition:
            stated = Stated(definition, source)
            first = by_name.setdefault(name_key(definition.name), stated)
            if first is not stated:
                problems.append(stated.problem(f"'{definition.name}' is already defined at {first.place}"))
    return list(by_name.values())


def _body(source: Source) -> dict[str, Any]:
    return {key: value for key, value in source.data.items() if key != "kind"}
