"""A notification as a file states it."""

from typing import Literal

from pydantic import Field, field_validator

from workflows.rules.document import Document
from workflows.rules.values import FilledText, Name, Several


class NotificationMatch(Document):
    environment: Name = "*"
    workflow: Name = "*"
    job: Name = "*"
    subject: Literal["run", "job", "build"] | None = None
    from_statuses: Several[Name] = Field(default=(), alias="from")
    to_statuses: Several[Name] = Field(default=(), alias="to")
    late: bool = False
    include_containers: bool = False


class NotificationDefinition(Document):
    name: Name
    match: NotificationMatch = NotificationMatch()
    urls: Several[FilledText]

    @field_validator("urls")
    @classmethod
    def _are_urls(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        # The message leaves the URL out, as it often holds a token.
        if not urls or not all("://" in url for url in urls):
            raise ValueError("expected one or more Apprise URLs, such as mailto://… or slack://…")
        return urls
