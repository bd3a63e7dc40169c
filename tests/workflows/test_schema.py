import io
import json
from pathlib import Path

import pytest
from django.core.management import call_command
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

HERE = Path(__file__).parent
FILES = [HERE / "every_key.yaml", *sorted((HERE.parents[1] / "examples").glob("*.yaml"))]


@pytest.fixture(scope="module")
def validator():
    """No test here is given the database, so the command fails if it asks for one."""
    call_command("schema", stdout=(output := io.StringIO()))
    schema = json.loads(output.getvalue())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def errors(validator, text):
    documents = json.loads(json.dumps(list(YAML(typ="safe", pure=True).load_all(text)), default=str))
    return [error.message for document in documents for error in validator.iter_errors(document)]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_real_files_fit_the_schema(validator, file):
    assert errors(validator, file.read_text()) == []


@pytest.mark.parametrize(
    "text",
    [
        "{kind: Environment, name: E, dayStartsAt: '06:00', transformRules: {op: remove, path: calendar}}",
        "{kind: Calendar, name: C, holidays: US, except: 2027-10-11}",
        "{kind: Notification, name: N, match: {to: FAILED}, urls: 'mailto://ops'}",
        "[{kind: Workflow, name: A, autoBuildSettings: {days: 2}}, {name: 7}]",
    ],
)
def test_every_kind_fits_the_schema(validator, text):
    assert errors(validator, text) == []


@pytest.mark.parametrize(
    "text",
    [
        "{name: A, subWorkflw: true}",
        "{name: A, jobs: [{name: J, command: x, dependOn: K}]}",
        "{name: A, jobs: [{name: J, forEach: {workflow: B, concurency: 2}}]}",
        "{name: A, jobs: [{name: J, command: x, noop: true}]}",
        "{name: A, jobs: [{name: J}]}",
        "{name: A, jobs: [{name: J, taskDefinition: {type: 'agent:command', parameters: {path: x}}}]}",
        "{kind: Environment, name: E, timezone: UTC}",
        "{kind: Calender, name: C}",
    ],
)
def test_a_mistake_does_not_fit_the_schema(validator, text):
    assert errors(validator, text)
