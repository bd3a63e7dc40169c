"""Messages are JSON values. They are stored once, in batches, and jobs hand on references to the batches."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple, NoReturn

from workflows.rules.errors import Invalid

MAX_MESSAGE_BYTES = 256 * 1024
MAX_MESSAGES = 100_000
MAX_TOTAL_BYTES = 64 * 1024 * 1024
MAX_SHOWN_DEPTH = 100

# In valid JSON: a string, a number, `true`, `false` or `null`.
SCALAR = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+')


class Batch(NamedTuple):
    key: str
    messages: int
    size: int


class Span(NamedTuple):
    """Messages `first` up to `end` of one batch."""

    key: str
    first: int
    end: int


def each_once(batches: Iterable[Any]) -> list[Any]:
    """A batch that comes by several paths keeps its first place. Equal messages of two batches both stay."""
    return list({batch[0]: batch for batch in batches}.values())


def pages_of(batches: Iterable[Iterable[Any]], first: int, size: int) -> Iterator[list[Span]]:
    """The batches' messages from number `first` of them all, in full pages however small the batches are."""
    page: list[Span] = []
    room = size
    for key, count, _ in batches:
        while first < count:
            taken = min(count - first, room)
            page.append(Span(key, first, first + taken))
            first, room = first + taken, room - taken
            if not room:
                yield page
                page, room = [], size
        first -= count
    if page:
        yield page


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
    numbers: list[str] = []

    def set_aside(number: str) -> int:
        numbers.append(number)
        return len(numbers) - 1

    def put_back(token: re.Match[str]) -> str:
        return numbers[int(token[0])] if token[0].isdigit() else token[0]

    parsed = json.loads(message, parse_int=set_aside, parse_float=set_aside)
    if not isinstance(parsed, dict):
        return {}
    return {
        key: value if isinstance(value, str) else SCALAR.sub(put_back, json.dumps(value, ensure_ascii=False))
        for key, value in parsed.items()
    }


def null_keys(message: str) -> set[str]:
    parsed = json.loads(message)
    return {key for key, value in parsed.items() if value is None} if isinstance(parsed, dict) else set()


def value_of(message: str) -> Any:
    """The message as part of a larger document. What JSON libraries could not carry there is given as its text."""
    if message.count("[") + message.count("{") > MAX_SHOWN_DEPTH and _depth(message) > MAX_SHOWN_DEPTH:
        return message
    return _SHOWING.decode(message)


def _depth(message: str) -> int:
    return max(accumulate((mark in "[{") - (mark in "]}") for mark in SCALAR.sub("", message)), default=0)


def _float_or_text(number: str) -> float | str:
    value = float(number)
    too_small = value == 0 and number.lower().partition("e")[0].strip("-0.")
    return number if math.isinf(value) or too_small else value


# Given an option, `json.loads` would make a decoder for each message.
_SHOWING = json.JSONDecoder(parse_float=_float_or_text)


def is_match(message: str, wanted: Mapping[str, str]) -> bool:
    return not wanted or wanted.items() <= fields_of(message).items()
