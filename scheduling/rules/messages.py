"""Messages are JSON values. They are stored once, in batches, and jobs hand on references to the batches."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, NoReturn

from workflows.rules.errors import Invalid

MAX_MESSAGE_BYTES = 256 * 1024
MAX_MESSAGES = 100_000
MAX_TOTAL_BYTES = 64 * 1024 * 1024


class Batch(NamedTuple):
    key: str
    messages: int
    size: int


def excess(messages: int, size: int) -> str:
    """The limit that so many messages from one job would pass, if any."""
    if messages > MAX_MESSAGES:
        return f"more than the limit of {MAX_MESSAGES:,} messages from one job"
    if size > MAX_TOTAL_BYTES:
        return "more than the limit of 64 MB of messages from one job"
    return ""


def checked_message(line: bytes, where: str) -> str:
    """One JSON value, as a single line of text. Numbers keep every digit that was written."""
    if len(line) > MAX_MESSAGE_BYTES:
        raise Invalid(f"{where} is larger than the limit of 256 KB for a message.")
    try:
        text = line.decode("utf-8-sig")
        json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise Invalid(f"{where} is not JSON: {error.msg} at column {error.colno}.") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{where} is not JSON: {error}.") from None
    # Valid JSON has line breaks only between tokens.
    return text.replace("\n", " ").replace("\r", " ").strip()


def checked_lines(lines: Iterable[bytes], source: str) -> Iterator[str]:
    messages = size = 0
    for number, line in enumerate(lines, start=1):
        line = line.rstrip(b"\r\n")
        if not line.strip():
            continue
        messages, size = messages + 1, size + len(line)
        where = f"Line {number} of {source}"
        if limit := excess(messages, size):
            raise Invalid(f"{where} makes {limit}.")
        yield checked_message(line, where)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def fields_of(message: str) -> dict[str, str]:
    """An object's values as text: strings as they are, numbers as they were written, anything else as JSON."""
    as_written = json.loads(message, parse_int=str, parse_float=str)
    if not isinstance(as_written, dict):
        return {}
    parsed = json.loads(message)
    return {
        key: value if isinstance(value, str) else json.dumps(parsed[key], ensure_ascii=False)
        for key, value in as_written.items()
    }


def is_match(message: str, wanted: Mapping[str, str]) -> bool:
    return not wanted or wanted.items() <= fields_of(message).items()
