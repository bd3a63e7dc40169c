"""What a job does: its type, the parameters of each type, and the shorthand for each."""

from enum import StrEnum
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from workflows.rules.document import Document, NullWord, lower_case
from workflows.rules.references import WorkflowReference
from workflows.rules.values import Duration, FilledText, PositiveCount, PositiveDuration, Text


class JobType(StrEnum):
    COMMAND = "agent:command"
    NULL = "internal:null"
    CONTAINER = "internal:workflow-container"
    FOR_EACH = "internal:sub-workflow"
    WAIT_FOR_FILE = "agent:wait-for-file"


class CommandParameters(Document):
    command: FilledText


class NullParameters(Document):
    pass


class ContainerParameters(Document):
    # An unusable reference is kept: the build reports it against the job, and an operator can mend it.
    workflow: WorkflowReference | None = None


class ForEachParameters(Document):
    workflow: WorkflowReference
    concurrency: PositiveCount = 1
    child_timeout: PositiveDuration | None = None
    match: dict[Text, Text] = Field(default_factory=dict)


class WaitForFileParameters(Document):
    path: FilledText
    stable_for: Duration | None = None
    min_size: int = Field(default=0, ge=0, lt=2**63)


Parameters = (
    CommandParameters | NullParameters | ContainerParameters | ForEachParameters | WaitForFileParameters
)
PARAMETERS: dict[JobType, type[Parameters]] = {
    JobType.COMMAND: CommandParameters,
    JobType.NULL: NullParameters,
    JobType.CONTAINER: ContainerParameters,
    JobType.FOR_EACH: ForEachParameters,
    JobType.WAIT_FOR_FILE: WaitForFileParameters,
}
SHORTHANDS = {
    "command": JobType.COMMAND,
    "noop": JobType.NULL,
    "workflow": JobType.CONTAINER,
    "forEach": JobType.FOR_EACH,
    "waitForFile": JobType.WAIT_FOR_FILE,
}


class TaskDefinition(Document):
    type: JobType
    parameters: Parameters

    @classmethod
    def expand(cls, typed: Any) -> Any:
        return {"parameters": {}, **typed} if isinstance(typed, dict) else typed

    @field_validator("type", mode="before")
    @classmethod
    def _read_type(cls, typed: Any) -> Any:
        word = lower_case(typed)
        return JobType.CONTAINER if word == "workflow-container" else word

    @field_validator("parameters", mode="before")
    @classmethod
    def _read_parameters(cls, typed: Any, info: ValidationInfo) -> Parameters:
        if "type" not in info.data:
            return NullParameters()  # The type is reported already, and without it these cannot be judged.
        model = PARAMETERS[info.data["type"]]
        return model.model_validate({} if isinstance(typed, NullWord) else typed, by_name=False)


def expand_shorthand(job: dict[str, Any]) -> dict[str, Any]:
    """Turn a job's first shorthand into a taskDefinition. A second stays, and is refused as an extra key."""
    if "taskDefinition" in job or "task_definition" in job:
        return job
    job = {key: value for key, value in job.items() if key != "noop" or str(value).lower() != "false"}
    key = next((key for key in job if key in SHORTHANDS), None)
    if key is None or (key == "noop" and str(job[key]).lower() not in ("true", "yes")):
        return job
    value = job.pop(key)
    parameters = {} if key == "noop" else {key: value} if key in ("command", "workflow") else value
    return {**job, "taskDefinition": {"type": SHORTHANDS[key], "parameters": parameters}}


def contract_shorthand(job: dict[str, Any]) -> dict[str, Any]:
    """A canonical job document as a person would write it."""
    rest = dict(job)
    task = rest.pop("taskDefinition")
    key = next(key for key, job_type in SHORTHANDS.items() if job_type == task["type"])
    value = task["parameters"]
    if key == "noop":
        value = True
    elif key == "command":
        value = value["command"]
    elif key == "workflow":
        reference = value.get("workflow")
        if reference is None:
            return job
        value = reference["name"] if list(reference) == ["name"] else reference
    return {"name": rest.pop("name"), key: value, **rest}
