"""The content behind one member's snapshots: copies of files, and packs of commits.

All of it is in the set's private state. So the clone gains no uncommitted content, and its
`git gc` cannot take any away.
"""

import hashlib
import os
import stat
import time
from collections.abc import Iterable

from gitpolytree import files
from gitpolytree.git import commits, index, layout, objects, refs, trees
from gitpolytree.git.index import Index
from gitpolytree.sets import stored
from gitpolytree.sets.checkpoints.snapshot import Snapshot
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Fields, Json

# A file that changed this recently could change again without its times showing it.
_SETTLED_NANOSECONDS = 2 * 10**9


def signature(found: os.stat_result) -> str:
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


class Contents:
    """It remembers what it has saved, so that an unchanged member costs no reading or packing."""

    def __init__(self, record: Record, member: Member) -> None:
        self._member = member
        self._paths = record.paths.member(member.name)
        stored.read_cache(self._paths.checkpoint_cache, self._load)
        self._as_loaded = self._dump()

    def _load(self, fields: Fields) -> None:
        self._digests = fields.dict_of("digests", str)  # by the signature of the file
        self._still_present: dict[str, str] = {}
        self._plain_index = fields.optional("plain_index", str)
        self._submodules = fields.list_of("submodules", str)
        self._packed = fields.list_of("packed", str)
        self._packed_without = fields.optional("packed_without", str)

    def _dump(self) -> Json:
        return {
            "digests": self._digests,
            "plain_index": self._plain_index,
            "submodules": self._submodules,
            "packed": self._packed,
            "packed_without": self._packed_without,
        }

    def remember(self) -> None:
        self._digests = self._still_present
        if self._dump() != self._as_loaded:
            stored.write(self._paths.checkpoint_cache, self._dump(), durable=False)

    def file_of(self, digest: str) -> str:
        return os.path.join(self._paths.checkpoint_files, digest)

    def read(self, digest: str) -> bytes:
        with open(self.file_of(digest), "rb") as file:
            return file.read()

    def save_bytes(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not os.path.exists(self.file_of(digest)):
            files.write(self.file_of(digest), content, mode=0o600)
        return digest

    def save_file(self, path: str, found: os.stat_result) -> str:
        """Save a file's bytes or a link's target. Returns the digest."""
        if stat.S_ISLNK(found.st_mode):
            return self.save_bytes(os.fsencode(os.readlink(path)))

        digest = self._digests.get(signature(found))
        if not digest or not os.path.exists(self.file_of(digest)):
            digest = self._copy(path)
        if time.time_ns() - found.st_ctime_ns > _SETTLED_NANOSECONDS:
            self._still_present[signature(found)] = digest
        return digest

    def _copy(self, path: str) -> str:
        """Piece by piece, and hashing what was really copied, since the file may be in use."""
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with open(os.open(path, flags), "rb") as source:
            digest = hashlib.file_digest(source, "sha256").hexdigest()
            if os.path.exists(self.file_of(digest)):
                return digest
            source.seek(0)
            copied = hashlib.sha256()
            incoming = self.file_of("incoming")
            with files.replacing(incoming, mode=0o600) as copy:
                while piece := source.read(1 << 20):
                    copied.update(piece)
                    copy.write(piece)
        os.replace(incoming, self.file_of(copied.hexdigest()))
        return copied.hexdigest()

    def read_index(self) -> Index:
        """Most indexes flag no entry. That is remembered until the index is written again."""
        index_file = os.path.join(layout.require_git_dir(self._member.path), "index")
        present = signature(os.stat(index_file)) if os.path.exists(index_file) else None
        if present and present == self._plain_index:
            return Index({}, self._submodules)
        found = index.read(self._member.git)
        self._plain_index = None if found.flagged else present
        self._submodules = found.submodules
        return found

    def objects_of(self, snapshot: Snapshot) -> set[str]:
        """The commits and staged blobs that a snapshot names."""
        named = {snapshot.head, snapshot.own_tip or snapshot.head}
        for stages in snapshot.staged.values():
            blobs = (entry for entry in stages.values() if entry.mode != trees.SUBMODULE_MODE)
            named.update(entry.object_id for entry in blobs)
        for digest in snapshot.operation.values():
            named.update(refs.OBJECT_ID.findall(os.fsdecode(self.read(digest))))
        return named

    def keep_objects(self, wanted: Iterable[str], lasting: str | None) -> None:
        """Pack what the wanted objects need, apart from the history of the `lasting` commit."""
        git = objects.writing_to(self._member.clone_git, self._paths.checkpoint_objects)
        new = set(wanted) - set(self._packed)
        excluded = [*self._packed, lasting or ""]
        if self._packed_without and not self._has_lasted(self._packed_without, lasting):
            # The history that earlier packs relied on was rewritten, and may now be collected.
            new.update(self._packed)
            excluded = [lasting or ""]
        if new and new != {lasting}:
            needed = objects.reachable(git, new, excluded)
            objects.save_pack(self._member.clone_git, needed, self._paths.checkpoint_objects)
        self._packed = sorted({*self._packed, *new})
        self._packed_without = lasting

    def _has_lasted(self, earlier: str, now: str | None) -> bool:
        if earlier == now:
            return True
        git = self._member.clone_git
        return bool(now and refs.commit_of(git, earlier) and commits.is_ancestor(git, earlier, now))

    def give_to_clone(self, snapshot: Snapshot) -> None:
        folder = self._paths.checkpoint_objects
        objects.copy_into_clone(self._member.clone_git, folder, self.objects_of(snapshot))

    def keep_only(self, snapshots: list[Snapshot]) -> None:
        """Delete the content that none of these snapshots needs."""
        wanted = {name for snapshot in snapshots for name in self.objects_of(snapshot)}
        folder = self._paths.checkpoint_objects
        git = objects.writing_to(self._member.clone_git, folder)
        needed = objects.reachable(git, wanted, [self._packed_without or ""])
        new_pack = objects.save_pack(self._member.clone_git, needed, folder)
        self._packed = sorted(wanted)
        self.remember()

        for name in files.names_in(os.path.join(folder, "pack")):
            if name.partition(".")[0] != new_pack:
                files.discard(os.path.join(folder, "pack", name))
        digests = {digest for snapshot in snapshots for digest in snapshot.digests()}
        for name in set(files.names_in(self._paths.checkpoint_files)) - digests:
            files.discard(self.file_of(name))
