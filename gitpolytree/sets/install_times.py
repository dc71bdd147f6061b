"""When our installs ran in a member. What changed at any other time may be a person's work.

The end of the last install would prove nothing, since an install leaves edited files in place.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gitpolytree.sets import stored
from gitpolytree.sets.paths import MemberPaths


class Period(NamedTuple):
    """In nanoseconds, by the file system's clock."""

    start: int
    end: int


def _file(paths: MemberPaths) -> str:
    return os.path.join(paths.state, "install-times.json")


def read(paths: MemberPaths) -> list[Period]:
    """Oldest first."""

    def build(fields: stored.Fields) -> list[Period]:
        rows = fields.children("periods")
        return [Period(row.get("start", int), row.get("end", int)) for row in rows]

    return stored.read_cache(_file(paths), build)


def _write(paths: MemberPaths, periods: list[Period]) -> int:
    """Returns the time that the file was given. Files get theirs from a coarser clock than ours."""
    rows = [{"start": period.start, "end": period.end} for period in periods]
    stored.write(_file(paths), {"periods": rows}, durable=False)
    return os.stat(_file(paths)).st_mtime_ns


@contextmanager
def recording(paths: MemberPaths) -> Iterator[None]:
    """For the time in which a tool fills the member's dependency folders, even if it fails."""
    earlier = read(paths)
    start = _write(paths, earlier)
    try:
        yield
    finally:
        with suppress(OSError):  # without the note, the folders are merely kept
            _write(paths, [*earlier, Period(start, _write(paths, earlier))])
