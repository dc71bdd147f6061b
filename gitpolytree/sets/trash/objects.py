"""Packs that keep a removed member's commits and staged content from `git gc`."""

import os
import re
from os.path import join

from gitpolytree import files, process
from gitpolytree.git import layout, refs
from gitpolytree.git.run import attempt, git
from gitpolytree.sets.trash.entry import Entry, Item

_SEQUENCER_STEP = re.compile(r"^[a-z]+ (?:-[Cc] )?([0-9a-f]{4,64})\b", re.M)
_NOT_STATE = re.compile(r"index|sharedindex\.|modules|reftable|lfs|FETCH_HEAD|.*MSG$")


def _named_in(admin: str) -> set[str]:
    """The objects that a worktree's HEAD, reflog, own refs and unfinished operation name."""
    named: set[str] = set()
    for path, entry in files.walk(admin, lambda path: not _NOT_STATE.match(path)):
        if entry.is_file(follow_symlinks=False) and not _NOT_STATE.match(path):
            content = files.read_text(entry.path)
            named.update(refs.OBJECT_ID.findall(content), _SEQUENCER_STEP.findall(content))
    if layout.uses_reftable(admin):
        here = f"--git-dir={admin}"
        own = ("refs/worktree", "refs/bisect", "refs/rewritten")
        named.update(git("/", here, "for-each-ref", "--format=%(objectname)", *own).text.split())
        named.update(attempt("/", here, "rev-list", "--walk-reflogs", "HEAD", "--").text.split())
        named.update(("HEAD", "ORIG_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"))
        named.update(("MERGE_AUTOSTASH", "AUTO_MERGE"))
    return {name for name in named if name.strip("0")}


def packs(entry: Entry, item: Item) -> list[str]:
    folder = entry.part("objects", item, "pack")
    return [join(folder, name) for name in files.names_in(folder) if name.endswith(".pack")]


def keep(entry: Entry, item: Item, admin: str | None) -> None:
    member = item.member
    tips = {item.head, member.start, *(tip for _, tip in item.branches)} - {None, ""}
    tips |= _named_in(admin) if admin else set()
    box = entry.record.member_state(member.name, "box", "synced.json")
    tips.update(refs.OBJECT_ID.findall(files.read_text(box)))
    on_trunk = {member.start} if member.base == member.trunk and member.origin == "own" else set()
    if not item.staged and tips <= on_trunk:
        return
    # Only the default branch is sure to outlive the entry; any other ref may be deleted.
    wanted = [*tips, *([f"^{member.trunk}"] if member.trunk else [])]
    options = ["--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing"]
    if item.staged:
        options += ["--single-worktree", "--indexed-objects"]
        wanted += [f"^{member.trunk}^{{tree}}"] if member.trunk else []
    where = (f"--git-dir={admin}",) if admin else ()
    lines = "".join(f"{name}\n" for name in wanted)
    with process.scratch_file() as objects:
        args = (*where, "rev-list", *options, "--stdin")
        git(member.source, *args, stdin=os.fsencode(lines), stdout=objects)
        if not objects.tell():
            return
        objects.seek(0)
        pack = entry.part("objects", item, "pack", f"pack-{os.urandom(20).hex()}")
        os.makedirs(os.path.dirname(pack), exist_ok=True)
        with open(f"{pack}.tmp", "wb") as out:
            git(member.source, "pack-objects", "--stdout", "-q", stdin=objects, stdout=out)
            os.fsync(out.fileno())
    os.rename(f"{pack}.tmp", f"{pack}.pack")


def give_back(entry: Entry, item: Item) -> None:
    for pack in packs(entry, item):
        with open(pack, "rb") as source:
            git(item.member.source, "index-pack", "--stdin", stdin=source)


def readable(entry: Entry, item: Item) -> dict[str, str]:
    """An environment in which git also finds the kept objects."""
    for pack in packs(entry, item):
        if not os.path.exists(pack.removesuffix("pack") + "idx"):
            git(item.member.source, "index-pack", pack)
    folder = entry.part("objects", item)
    return layout.borrowing(folder) if os.path.isdir(folder) else {}


def commits_only_here(entry: Entry, item: Item) -> int:
    """How many of the kept commits no ref of the clone reaches."""
    if not packs(entry, item):
        return 0
    admin = entry.part("git", item)
    tips = {item.head or "", *(tip for _, tip in item.branches), *_named_in(admin)} - {"HEAD", ""}
    args = ("rev-list", "--count", "--ignore-missing", "--stdin", "--not", "--glob=refs/*")
    lines = "".join(f"{name}\n" for name in tips).encode()
    return int(git(item.member.source, *args, stdin=lines, env=readable(entry, item)).text)
