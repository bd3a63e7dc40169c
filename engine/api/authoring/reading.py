"""What a request says: definitions in its body, and windows of dates."""

from typing import IO, Any

from rest_framework import parsers, serializers
from rest_framework.request import Request

from deployments.rules.bundle import kind_of
from engine.api.base import Input
from workflows.rules.errors import Invalid
from workflows.rules.problems import InvalidDefinition, Problem
from workflows.rules.yaml_reader import Source, read_sources

Read = tuple[list[Source], list[Problem]]


class JsonFile(parsers.BaseParser):
    """Read as a file is, so that `1.10` stays as typed and each problem has its line."""

    media_type = "application/json"
    file = "request.json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        return read_sources(stream.read(), self.file)


class YamlFile(JsonFile):
    media_type = "application/yaml"
    file = "request.yaml"


FILE_PARSERS = [JsonFile, YamlFile]
_DOCUMENT = {
    "type": "object",
    "description": "A document of a definition file. `nestflow schema` prints its JSON Schema.",
    "properties": {"name": {"type": "string"}},
}
DOCUMENT_BODY = {parser.media_type: _DOCUMENT for parser in FILE_PARSERS}
FILE_BODY = {
    parser.media_type: {"oneOf": [_DOCUMENT, {"type": "array", "items": _DOCUMENT}]}
    for parser in FILE_PARSERS
}


def documents_in(request: Request) -> Read:
    read: Any = request.data
    sources, problems = read or ([], [])
    if not sources and not problems:
        raise Invalid("There are no definitions in the body.")
    return sources, problems


def document_in(request: Request, kind: str) -> Source:
    sources, problems = documents_in(request)
    if problems:
        raise InvalidDefinition(problems)
    source, *others = sources
    if others or not isinstance(source.data, dict) or kind_of({"kind": kind} | source.data) != kind:
        raise Invalid(f"The body must be one document of kind {kind}. Send a whole file to apply/.")
    source.data["kind"] = kind
    return source


class Dated(Input):
    def get_fields(self) -> dict[str, Any]:
        # Not declared as attributes, because `from` is a keyword.
        return super().get_fields() | {
            "from": serializers.DateField(source="first", default=None, allow_null=True),
            "until": serializers.DateField(source="last", default=None, allow_null=True),
        }
