"""What runs and fanned-out jobs are called."""

import re
import zlib
from dataclasses import dataclass

MAX_FULL_NAME = 255
PATH_SEPARATOR = "\\"


def composed_name(name: str, instance: str = "", ordinal: int = 1) -> str:
    """`Name`, `Name_Instance`, or either with `$0002` for a repeat."""
    return name + (f"_{instance}" if instance else "") + (f"${ordinal:04}" if ordinal > 1 else "")


def without_ordinals(name: str) -> str:
    return re.sub(r"\$\d{4,}", "", name)


@dataclass(frozen=True, slots=True)
class RunName:
    """A top-level run's composed name, or a nested run's full name and hierarchy path."""

    name: str
    path: str = ""

    def path_to(self, job: str) -> str:
        return f"{self.path or self.name}{PATH_SEPARATOR}{job}"

    def nested(self, job: str, workflow: str, index: int = 0) -> "RunName":
        """The run of `workflow` beneath `job`. The children of a for-each job count from 1."""
        step = f"{job}#{index}" if index else job
        return RunName(_fitted(f"{self.name}_{step}", f"[{workflow}]"), self.path_to(step))


def _fitted(prefix: str, suffix: str) -> str:
    room = MAX_FULL_NAME - len(suffix)
    if len(prefix) <= room:
        return prefix + suffix
    kept = room - len("~00000000")
    return f"{prefix[:kept]}~{zlib.crc32(prefix[kept:].encode()):08x}{suffix}"
