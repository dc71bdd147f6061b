"""Where things are on disk. A folder that has one owner, such as a sandbox's, is laid out there.

ROOT/SET/MEMBER                   a member's worktree
ROOT/SET/.poly/                   files made for agents
ROOT/.poly/sets/SET/              a set's private state
ROOT/.poly/sets/SET/members/NAME  a member's, which goes to the trash and back with the member
ROOT/.poly/found/SET/             the same for a discovered set
ROOT/.poly/trash/TIME-SET/        one removal

Users have files at these paths, so changing one takes a migration.
"""

import os
import unicodedata
from os.path import basename, dirname, join
from typing import NamedTuple

from gitpolytree import files

PRIVATE = ".poly"
LONGEST_NAME = 200  # bytes


def folder_name(set_name: str) -> str:
    return set_name.replace("/", "--")


def fold(name: str) -> str:
    """Equal for names that some file system would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def enclosing_root(path: str) -> str | None:
    """The root of the set whose folder holds the path."""
    for folder in files.ancestors(path):
        root = dirname(folder)
        if folder != "/" and os.path.isdir(RootPaths(root).recorded(basename(folder)).state):
            return root
    return None


class MemberPaths:
    def __init__(self, state: str) -> None:
        self.state = state
        self.setup_steps = f"{state}/setup.json"
        self.installed = f"{state}/installed.json"
        self.setup_log = f"{state}/setup.log"
        self.wires = f"{state}/wires.json"
        self.builds = f"{state}/builds.json"
        self.compose = f"{state}/compose.json"
        self.server = f"{state}/server.json"
        self.server_log = f"{state}/server.log"
        # It exists from before the first file is copied until the clone has been cleaned.
        self.taking = f"{state}/taking.json"
        self.sandbox = f"{state}/box"
        self.sandbox_git_dir = f"{state}/box/git"
        self.sandbox_agreement = f"{state}/box/synced.json"
        self.sandbox_incoming = f"{state}/box/incoming"  # objects on their way to the clone
        self.rescued = f"{state}/rescued"  # edits that `sync --abort` copied out
        self.rewrites = f"{state}/rewrites.json"
        self.own_work_cache = f"{state}/own-work.json"
        self.last_seen = f"{state}/last-seen.json"
        self.checkpoints = f"{state}/checkpoints"  # holds the three below
        self.checkpoint_files = f"{state}/checkpoints/files"
        self.checkpoint_objects = f"{state}/checkpoints/objects"
        self.checkpoint_cache = f"{state}/checkpoints/cache.json"


class SetPaths(NamedTuple):
    folder: str
    state: str

    @property
    def key(self) -> str:
        """The name of the set's lock, journal and trash entries."""
        return basename(self.state)

    @property
    def generated(self) -> str:
        """For files made for agents. It is outside every worktree, and apart from our records."""
        return join(self.folder, PRIVATE)

    @property
    def workspace(self) -> str:
        return join(self.folder, f"{self.key}.code-workspace")

    @property
    def record(self) -> str:
        return join(self.state, "record.json")

    @property
    def stopped_sync(self) -> str:
        return join(self.state, "sync.json")

    @property
    def commit_message(self) -> str:
        """What the user typed in an editor, until it is committed."""
        return join(self.state, "COMMIT_EDITMSG")

    @property
    def last_used(self) -> str:
        return join(self.state, "used")

    @property
    def past_requests(self) -> str:
        return join(self.state, "requests")

    @property
    def servers_lock(self) -> str:
        return join(self.state, "servers.lock")

    @property
    def agents(self) -> str:
        return join(self.state, "agents")

    @property
    def checkpoints(self) -> str:
        return join(self.state, "checkpoints")

    @property
    def leftovers(self) -> str:
        """What `restore` found in the set's place, and moved out of the way."""
        return join(self.state, "leftovers")

    @property
    def sandbox(self) -> str:
        return join(self.state, "box")

    @property
    def sandbox_home(self) -> str:
        return join(self.state, "box", "home")

    @property
    def sandbox_seccomp(self) -> str:
        return join(self.state, "box", "seccomp")

    def sandbox_mark(self, kind: str) -> str:
        """It exists once a sandbox of this kind has run."""
        return join(self.state, "box", kind)

    def worktree(self, member_name: str) -> str:
        return join(self.folder, member_name)

    def member(self, member_name: str) -> MemberPaths:
        return MemberPaths(f"{self.state}/members/{member_name}")


class EntryPaths(NamedTuple):
    """One removal in the trash. Each worktree's parts are kept under its name."""

    top: str

    @property
    def description(self) -> str:
        return join(self.top, "entry.json")

    @property
    def description_while_deleting(self) -> str:
        return join(self.top, "deleting.json")

    @property
    def size(self) -> str:
        return join(self.top, "size")

    @property
    def all_files(self) -> str:
        return join(self.top, "files")

    @property
    def set(self) -> SetPaths:
        """If the whole set was removed: the rest of its folder, and of its private state."""
        return SetPaths(join(self.top, "folder"), join(self.top, "state"))

    def files(self, name: str) -> str:
        return join(self.all_files, name)

    def git_dir(self, name: str) -> str:
        """HEAD, the index, the reflog, submodules and any unfinished operation."""
        return join(self.top, "git", name)

    def objects(self, name: str) -> str:
        """An object folder with what the default branch does not hold."""
        return join(self.top, "objects", name)

    def lfs(self, name: str) -> str:
        return join(self.top, "lfs", name)

    def scratch(self, name: str) -> str:
        return join(self.top, "scratch", name)

    def member(self, name: str) -> MemberPaths:
        return MemberPaths(join(self.top, "members", name))


class RootPaths:
    def __init__(self, root: str) -> None:
        self.root = root
        self.private = join(root, PRIVATE)
        self.sets = f"{self.private}/sets"
        self.found = f"{self.private}/found"
        self.journals = f"{self.private}/journal"
        self.locks = f"{self.private}/locks"
        self.ports = f"{self.private}/ports"
        self.trust = f"{self.private}/trust"
        self.trash = f"{self.private}/trash"
        self.default_branches = f"{self.private}/default-branches"

    def recorded(self, set_name: str) -> SetPaths:
        name = folder_name(set_name)
        return SetPaths(join(self.root, name), join(self.sets, name))

    def discovered(self, set_name: str) -> SetPaths:
        """Its worktrees are wherever the user made them, so its folder holds only our files."""
        state = join(self.found, folder_name(set_name))
        return SetPaths(join(state, "folder"), state)

    def trash_entry(self, name: str) -> EntryPaths:
        return EntryPaths(join(self.trash, name))

    def handed_over(self, key: str, entry_id: str) -> str:
        """For the files of a removal that cannot be restored."""
        return join(self.root, f"files-of-{key}-{entry_id}")

    def journal(self, key: str) -> str:
        return join(self.journals, f"{key}.json")

    def lock(self, key: str) -> str:
        return join(self.locks, fold(key))
