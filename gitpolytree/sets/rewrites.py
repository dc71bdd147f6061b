"""The tips that `sync` has rebased since the last push: all that `push` may replace."""

from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.model import Record


def read(record: Record, member: str) -> list[str]:
    return files.read_text(record.member_state(member, "rebased-from")).split()


def write(record: Record, member: str, tips: Sequence[str]) -> None:
    if list(tips) != read(record, member):
        files.write(record.member_state(member, "rebased-from"), "\n".join(tips))
