"""One member's state at one moment, and how that is stored.

Only what differs from HEAD is listed, so a clean member's snapshot is tiny.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import hashing
from gitpolytree.git.index import Flagged
from gitpolytree.git.status import Stages
from gitpolytree.git.trees import TreeEntry
from gitpolytree.sets.stored import Fields, Json


class SavedFile(NamedTuple):
    mode: int  # as stat gives it, so it also tells a link from a file
    digest: str  # names the copy of its content
    ignored: bool


class Snapshot(NamedTuple):
    head: str
    branch: str | None  # the one that HEAD is on
    own_branch: str | None  # the set's, which is None for a reference
    own_tip: str | None
    base: str
    base_commit: str
    staged: dict[str, Stages]  # the paths at which the index is not HEAD
    intended: list[str]  # announced by `git add -N`
    flagged: dict[str, Flagged]
    files: dict[str, SavedFile | None]  # where the disk is not the index; None is a deletion
    left_out: list[str]  # files and folders that were there, and are not saved
    operation: dict[str, str]  # the digest of each of git's notes on an unfinished operation
    converted: Sequence[str] = ()  # those of the files that git calls clean

    @property
    def is_on_own_branch(self) -> bool:
        return self.branch == self.own_branch

    def fingerprint(self) -> str:
        """Equal for two snapshots that hold the same work, even if the branch was renamed."""
        work = self._replace(own_branch=None, base="", base_commit="", left_out=[], converted=[])
        if self.branch and self.is_on_own_branch:
            work = work._replace(branch="")
        return hashing.digest(repr(work))

    def clean_at(self, commit: str) -> "Snapshot":
        """The member on its own branch at this commit, with nothing changed or unfinished."""
        return self._replace(
            head=commit,
            branch=self.own_branch,
            own_tip=commit if self.own_branch else None,
            staged={},
            intended=[],
            files={},
            left_out=[],
            operation={},
            converted=[],
        )

    def digests(self) -> set[str]:
        saved = (file.digest for file in self.files.values() if file)
        return {*saved, *self.operation.values()}


def dump(snapshot: Snapshot) -> Json:
    index = []
    for path, stages in snapshot.staged.items():
        entries = [
            {"stage": stage, "mode": entry.mode, "object": entry.object_id}
            for stage, entry in stages.items()
        ]
        index.append({"path": path, "entries": entries})

    saved_files: list[Json] = []
    for path, file in snapshot.files.items():
        saved_files.append({"path": path})
        if file:
            saved_files[-1] |= {"mode": file.mode, "digest": file.digest, "ignored": file.ignored}

    flagged = [
        {
            "path": path,
            "blob": entry.blob,
            "assume_unchanged": entry.assume_unchanged,
            "skip_worktree": entry.skip_worktree,
        }
        for path, entry in snapshot.flagged.items()
    ]
    return {
        "head": snapshot.head,
        "branch": snapshot.branch,
        "own_branch": snapshot.own_branch,
        "own_tip": snapshot.own_tip,
        "base": snapshot.base,
        "base_commit": snapshot.base_commit,
        "index": index,
        "intended": snapshot.intended,
        "flagged": flagged,
        "files": saved_files,
        "left_out": snapshot.left_out,
        "operation": snapshot.operation,
        "converted": list(snapshot.converted),
    }


def _load_stages(row: Fields) -> Stages:
    return {
        entry.get("stage", int): TreeEntry(entry.get("mode", str), entry.get("object", str))
        for entry in row.children("entries")
    }


def _load_file(row: Fields) -> SavedFile | None:
    digest = row.optional("digest", str)
    if digest is None:
        return None
    return SavedFile(row.get("mode", int), digest, ignored=row.flag("ignored"))


def _load_flagged(row: Fields) -> Flagged:
    return Flagged(
        row.get("blob", str),
        assume_unchanged=row.flag("assume_unchanged"),
        skip_worktree=row.flag("skip_worktree"),
    )


def load(fields: Fields) -> Snapshot:
    return Snapshot(
        head=fields.get("head", str),
        branch=fields.optional("branch", str),
        own_branch=fields.optional("own_branch", str),
        own_tip=fields.optional("own_tip", str),
        base=fields.get("base", str),
        base_commit=fields.get("base_commit", str),
        staged={row.get("path", str): _load_stages(row) for row in fields.children("index")},
        intended=fields.list_of("intended", str),
        flagged={row.get("path", str): _load_flagged(row) for row in fields.children("flagged")},
        files={row.get("path", str): _load_file(row) for row in fields.children("files")},
        left_out=fields.list_of("left_out", str),
        operation=fields.dict_of("operation", str),
        converted=fields.list_of("converted", str),
    )
