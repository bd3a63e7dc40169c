from typing import Any, NamedTuple


class Order(NamedTuple):
    """What an agent is told to do for one attempt. It is stored as JSON, and holds no secret's value."""

    type: str
    parameters: dict[str, Any]
    variables: dict[str, str]
    secrets: list[str]
    directory: str | None
    timeout: float | None
    success_codes: list[int]
    input: list[Any]
    family: str
    tokens: dict[str, str]
