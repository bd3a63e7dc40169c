from collections.abc import Collection, Mapping

from workflows.rules.definition import WorkflowDefinition
from workflows.rules.errors import Invalid

# These decide which program a command line runs, or what it believes about its run.
PROTECTED_NAMES = frozenset({"PATH", "ENV", "BASH_ENV", "IFS"})
PROTECTED_PREFIXES = ("LD_", "DYLD_", "NESTFLOW_")


def declared_properties(definition: WorkflowDefinition) -> set[str]:
    instances = (instance.properties for instance in definition.instances)
    return set(definition.properties).union(*instances, *(job.properties for job in definition.jobs))


def check_declared(values: Mapping[str, str], declared: Collection[str], owner: str) -> None:
    """Only the author chooses names, so whoever starts the work cannot slip in `PATH`."""
    for name, value in values.items():
        if name not in declared:
            known = f"It declares: {', '.join(sorted(declared))}." if declared else "It declares none."
            raise Invalid(f"'{owner}' does not declare the property '{name}', so it cannot be set. {known}")
        if name in PROTECTED_NAMES or name.startswith(PROTECTED_PREFIXES):
            raise Invalid(f"'{name}' can change what a command runs, so only a definition may set it.")
        if "\0" in value:
            raise Invalid(f"The value of '{name}' holds a NUL character, which no command can receive.")
