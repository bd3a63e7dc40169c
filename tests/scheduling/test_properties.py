import pytest

from scheduling.models import Run
from workflows.rules.errors import Invalid


def test_each_layer_of_properties_covers_the_ones_before(night):
    night.apply("""
        kind: Environment
        name: default
        properties: {A: environment, B: environment}
        ---
        name: Top
        allowMultiInstance: true
        properties: {B: workflow, C: workflow}
        instances: [{name: I, properties: {C: instance, D: instance}}]
        jobs:
          - name: J
            command: work
            properties: {E: job, F: job}
            instances: [{name: X, properties: {F: copy}}]
    """)

    night.build("Top", properties={"D": "set", "E": "set"})
    night.settle()

    variables = night.variables("Top_I/J_X")
    assert [variables[name] for name in "ABCDEF"] == [
        "environment",
        "workflow",
        "instance",
        "set",
        "job",
        "copy",
    ]


def test_a_nested_run_inherits_all_that_its_container_had_with_the_environment_at_the_bottom(night):
    night.start(
        """
        name: Top
        properties: {C: top, D: top, E: top}
        jobs: [{name: K, workflow: Middle, properties: {D: container, F: container}}]
        ---
        name: Middle
        jobs: [{name: K, workflow: Leaf}]
        ---
        name: Leaf
        properties: {B: leaf, C: leaf, D: leaf, E: leaf}
        jobs: [{name: J, command: work, properties: {F: job}}]
        ---
        kind: Environment
        name: default
        properties: {A: environment, B: environment}
        """,
        properties={"E": "set"},
    )

    variables = night.variables("Top/K/K/J")
    assert [variables[name] for name in "ABCDEF"] == ["environment", "leaf", "top", "container", "set", "job"]


def test_only_a_declared_property_can_be_set(night):
    night.apply("{name: Top, properties: {REGION: all}, jobs: [{name: J, command: work}]}")

    with pytest.raises(Invalid, match=r"does not declare the property 'PATH'.*It declares: REGION"):
        night.build("Top", properties={"PATH": "/tmp"})

    assert not Run.objects.exists()
