"""Read a file of transform rules."""

from pathlib import Path

from deployments.rules.environment_definition import TransformRule
from workflows.files import read_files
from workflows.rules.parsing import parse
from workflows.rules.problems import InvalidDefinition


def read_rules(path: Path | str) -> list[TransformRule]:
    """Raises `InvalidDefinition` with every problem, each at its file and line."""
    sources, problems = read_files([Path(path)])
    rules = []
    for source in sources:
        rule, found = parse(TransformRule, source.data)
        problems += map(source.locate, found)
        if rule:
            rules.append(rule)
    if problems:
        raise InvalidDefinition(problems)
    return rules
