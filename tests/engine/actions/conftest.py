import pytest

TREE = """
    {kind: Environment, name: default, resources: {db: 1}}
    ---
    name: P
    jobs:
      - {name: K, workflow: C, resources: {db: 1}}
      - {name: Z, workflow: Last, dependsOn: K}
    ---
    name: C
    jobs:
      - {name: A, command: a}
      - {name: L, workflow: G, dependsOn: A}
      - {name: After, command: x, dependsOn: L}
    ---
    {name: G, jobs: [{name: B, command: b}]}
    ---
    {name: Last, jobs: [{name: End, command: x}]}
"""


@pytest.fixture
def tree(night):
    """P runs C under K and then Last under Z; C runs A, then G under L, then After; G runs B."""
    night.apply(TREE)
    return night.build("P")


@pytest.fixture
def broken(night, tree):
    """The tree, after B has failed three levels down."""
    night.run_all(failing={"P/K/L/B"})
    assert night.run("P").status == "FAILED"
    return tree
