"""Read the files that users hand in: definitions, folders of them, and files to import."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

from workflows.rules.errors import Invalid
from workflows.rules.problems import Problem
from workflows.rules.yaml_reader import MAX_FILE_BYTES, MAX_FILE_MB, Source, read_sources

SUFFIXES = (".yaml", ".yml", ".json")
PASSED_OVER = ".no-definitions"


def read_files(paths: Iterable[Path]) -> tuple[list[Source], list[Problem]]:
    """Every document, in order, and what could not be read. A file that is named twice is read once."""
    sources: list[Source] = []
    problems: list[Problem] = []
    seen: set[Path] = set()
    for path in paths:
        try:
            files = _files_in(path) if path.is_dir() else [path]
            if not files:
                problems.append(Problem(f"the folder has no {', '.join(SUFFIXES)} files", file=str(path)))
            for file in files:
                with file.open("rb") as stream:
                    content = stream.read(MAX_FILE_BYTES + 1)
                if file.resolve() not in seen:
                    seen.add(file.resolve())
                    file_sources, file_problems = read_sources(content, str(file))
                    sources += file_sources
                    problems += file_problems
        except OSError as error:
            problems.append(Problem(f"cannot be read: {error.strerror}", file=str(error.filename or path)))
    return sources, problems


def read_limited(path: Path) -> bytes:
    """A file to import or convert."""
    try:
        with path.open("rb") as stream:
            return within_limit(stream)
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None


def within_limit(stream: IO[bytes]) -> bytes:
    content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise Invalid(f"A file is limited to {MAX_FILE_MB} MB.")
    return content


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not file.is_dir()
        and not (file.parent / PASSED_OVER).exists()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
