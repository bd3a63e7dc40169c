"""Show what changed between two versions."""

from difflib import unified_diff

from workflows.lookup import find_version
from workflows.models import Workflow
from workflows.rules.yaml_writer import workflow_yaml


def compare(workflow: Workflow, old: int, new: int) -> str:
    """A unified diff of their YAML; empty when they are the same."""
    before, after = (workflow_yaml(find_version(workflow, number).definition) for number in (old, new))
    lines = unified_diff(before.splitlines(True), after.splitlines(True), f"version {old}", f"version {new}")
    return "".join(lines)
