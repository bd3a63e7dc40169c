from pathlib import Path
from textwrap import dedent

from workflows.rules.checks import Surroundings
from workflows.rules.validation import validate_workflow
from workflows.rules.yaml_reader import read_sources

EVERY_KEY = (Path(__file__).parent / "every_key.yaml").read_text()
WITH_BANK = Surroundings(calendars=frozenset({"Bank"}))


def read(text, surroundings=WITH_BANK):
    """The one workflow in a text, and its problems as they are shown."""
    [source], problems = read_sources(text.encode(), "flow.yaml")
    definition, found = validate_workflow(source.data, surroundings)
    return definition, [str(problem) for problem in (*problems, *map(source.locate, found))]


def definition_of(text):
    definition, problems = read(text)
    assert problems == []
    return definition


def problems_of(text, surroundings=WITH_BANK):
    return read(dedent(text), surroundings)[1]
