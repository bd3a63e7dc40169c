"""What is at a path that a user names: on this host's disk, or among the files that came with a request."""

import base64
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, PlainSerializer

from workflows.rules.yaml_reader import MAX_FILE_BYTES

SUFFIXES = (".yaml", ".yml", ".json")
PASSED_OVER = ".no-definitions"
APPLIED_SEPARATELY = ".apply-separately"
STANDARD_INPUT = Path("/dev/stdin")

Content = Annotated[
    bytes,
    BeforeValidator(
        lambda given: base64.b64decode(given, validate=True) if isinstance(given, str) else given
    ),
    PlainSerializer(lambda content: base64.b64encode(content).decode()),
]


class File(BaseModel):
    name: str
    # The same for two names of one file.
    identity: str
    # At most one byte past the limit.
    content: Content


class Unreadable(BaseModel):
    name: str
    cause: str


class Handed(BaseModel):
    """A file, or the definition files of a folder, as far as they could be read."""

    exists: bool
    is_folder: bool = False
    files: list[File] = []
    applied_separately: list[str] = []
    unreadable: Unreadable | None = None


_sent: ContextVar[Mapping[str, Handed] | None] = ContextVar("sent_files", default=None)


@contextmanager
def only_files(sent: Mapping[str, Handed]) -> Iterator[None]:
    """Within this, no path leads to this host's disk."""
    earlier = _sent.set(sent)
    try:
        yield
    finally:
        _sent.reset(earlier)


def handed(path: Path) -> Handed:
    if (sent := _sent.get()) is None:
        return from_disk(path)
    missing = Handed(exists=False, unreadable=Unreadable(name=str(path), cause="it was not sent"))
    return sent.get(str(path), missing)


def exists(path: Path) -> bool:
    return os.path.lexists(path) if _sent.get() is None else handed(path).exists


def skipped_folders(paths: Sequence[Path]) -> list[str]:
    """Those beneath the paths that are applied separately, and are not among the paths themselves."""
    found: set[str] = set()
    for path in paths:
        found.update(map(str, _separate_in(path)) if _sent.get() is None else handed(path).applied_separately)
    return sorted(found - set(map(str, paths)))


def from_disk(path: Path) -> Handed:
    found = Handed(exists=os.path.lexists(path))
    try:
        found.is_folder = path.is_dir()
        files = [path]
        if found.is_folder:
            separate = _separate_in(path)
            found.applied_separately = sorted(map(str, separate))
            files = _files_in(path, separate)
        for file in files:
            with file.open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
            identity = hashlib.sha256(bytes(file.resolve())).hexdigest()
            found.files.append(File(name=str(file), identity=identity, content=content))
    except OSError as error:
        found.unreadable = Unreadable(name=str(error.filename or path), cause=str(error.strerror))
    return found


def _separate_in(folder: Path) -> set[Path]:
    return {marker.parent for marker in folder.rglob(APPLIED_SEPARATELY)} - {folder}


def _files_in(folder: Path, separate: set[Path]) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not file.is_dir()
        and not (file.parent / PASSED_OVER).exists()
        and separate.isdisjoint(file.parents)
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
