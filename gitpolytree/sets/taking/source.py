"""What a clone has to give, and how that is stored while it moves."""

import hashlib
import os
import stat
from typing import NamedTuple

from gitpolytree import files, hashing
from gitpolytree.git import refs, staging
from gitpolytree.git.status import Changes
from gitpolytree.sets import stored
from gitpolytree.sets.checkpoints import choosing
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.stored import Fields

NO_FILE = ""


class Source(NamedTuple):
    """Where a clone is, and where it is to end."""

    head: str
    branch: str | None  # None if HEAD is detached
    default_branch: str  # its local name
    default_tip: str | None  # None if there is no local branch of that name yet
    final_commit: str  # where the default branch is to end


class Reading(NamedTuple):
    """A clone as it was when its work was copied."""

    source: Source
    index_fingerprint: str
    fingerprints: dict[str, str]  # of each path that cleaning the clone would change
    ignored: list[str]  # files and folders, if cleaning would change a .gitignore


class Uncommitted(NamedTuple):
    moving: list[str]
    staying: list[str]  # untracked folders that are repos themselves, or that a tool has filled


def uncommitted(clone: str, changes: Changes) -> Uncommitted:
    """`changes` is from `status.every_change`. A file of any size moves."""
    choice = choosing.among_work(clone, [], changes.untracked)
    staying = {path for path in choice.left_out if files.is_folder(os.path.join(clone, path))}
    moving = {*changes.tracked, *choice.chosen, *choice.left_out} - staying
    return Uncommitted(sorted(moving), sorted(staying))


def fingerprint(worktree: str, path: str) -> str:
    """The kind and the bytes of a file or a link. Anything else is NO_FILE."""
    full = os.path.join(worktree, path)
    folders = files.ancestors(os.path.dirname(path))
    if not all(files.is_folder(os.path.join(worktree, folder)) for folder in folders):
        return NO_FILE
    if os.path.islink(full):
        return f"link {hashing.digest(os.readlink(full))}"
    if not os.path.isfile(full):
        return NO_FILE
    with open(full, "rb") as file:
        kind = "program" if os.fstat(file.fileno()).st_mode & stat.S_IXUSR else "file"
        return f"{kind} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def is_held_by(member: Member, reading: Reading) -> bool:
    """Whether the member has the commits, the index and every byte that the clone is to lose."""
    if member.health() is not Health.OK or not member.branch:
        return False
    if refs.branch_tip(member.git, member.branch) != reading.source.head:
        return False
    if staging.fingerprint(member.git, reading.source.head) != reading.index_fingerprint:
        return False
    return all(
        fingerprint(member.path, path) == expected
        for path, expected in reading.fingerprints.items()
        if expected != NO_FILE
    )


def save(record: Record, member: Member, reading: Reading) -> None:
    source = reading.source
    data = {
        "head": source.head,
        "branch": source.branch,
        "default_branch": source.default_branch,
        "default_tip": source.default_tip,
        "final_commit": source.final_commit,
        "index": reading.index_fingerprint,
        "fingerprints": reading.fingerprints,
        "ignored": reading.ignored,
    }
    stored.write(record.paths.member(member.name).taking, data)


def _load(fields: Fields) -> Reading:
    source = Source(
        head=fields.get("head", str),
        branch=fields.optional("branch", str),
        default_branch=fields.get("default_branch", str),
        default_tip=fields.optional("default_tip", str),
        final_commit=fields.get("final_commit", str),
    )
    return Reading(
        source,
        fields.get("index", str),
        fields.dict_of("fingerprints", str),
        fields.list_of("ignored", str),
    )


def read(record: Record, member: Member) -> Reading | None:
    """None unless work is on its way into this member."""
    return stored.read(record.paths.member(member.name).taking, _load)
