"""Keeping a removed worktree's commits and staged content from `git gc`, and giving them back."""

import os

from gitpolytree import files
from gitpolytree.git import layout, lfs, objects, refs, trashed
from gitpolytree.git.handle import Git, GitError
from gitpolytree.sets.model import Origin
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.trash.entry_types import TrashedWorktree, TrashEntry


def _named(item: TrashedWorktree, git_dir: str | None, state: MemberPaths) -> set[str]:
    """Every object that the worktree, its git dir or its sandbox refers to."""
    named = {*item.tips, item.member.first_commit} - {""}
    if git_dir:
        named |= trashed.named_objects(git_dir)
    named.update(refs.OBJECT_ID.findall(files.read_text(state.sandbox_agreement)))
    return named


def keep(entry: TrashEntry, item: TrashedWorktree, git_dir: str | None) -> None:
    """Pack all that the default branch lacks. Any other ref may go before the entry does."""
    member = item.member
    named = _named(item, git_dir, entry.record.paths.member(member.name))
    began_on_default = member.base == member.default_branch and member.origin is Origin.OWN
    if began_on_default and not item.staged and named <= {member.first_commit}:
        return

    clone = member.clone_git
    object_ids = objects.reachable(clone, named, [member.default_branch])
    if git_dir and item.staged:
        object_ids += trashed.indexed_objects(trashed.handle(git_dir), member.default_branch)
    object_ids = list(dict.fromkeys(object_ids))
    if objects.save_pack(clone, object_ids, entry.paths.objects(item.name)):
        lfs.save(clone, object_ids, entry.paths.lfs(item.name))


def _with_kept(git: Git, entry: TrashEntry, item: TrashedWorktree) -> Git:
    folder = entry.paths.objects(item.name)
    if not os.path.isdir(folder):
        return git
    trashed.index_packs(item.member.clone_git, folder)
    return git.borrowing(folder)


def clone_git(entry: TrashEntry, item: TrashedWorktree) -> Git:
    """Git in the clone, where it also finds the kept objects."""
    layout.require_git_dir(item.member.clone)
    return _with_kept(item.member.clone_git, entry, item)


def worktree_git(entry: TrashEntry, item: TrashedWorktree, submodule: str = "") -> Git:
    """Git on the git dir in the trash, or on a submodule's, where it finds them too."""
    git_dir = entry.paths.git_dir(item.name)
    if submodule:
        return trashed.handle(os.path.join(git_dir, item.submodules[submodule]))
    trashed.set_clone(git_dir, item.member.clone)  # the clone may have moved
    return _with_kept(trashed.handle(git_dir), entry, item)


def named_in_trash(entry: TrashEntry, item: TrashedWorktree) -> set[str]:
    git_dir = entry.paths.git_dir(item.name) if item.git_dir else None
    return _named(item, git_dir, entry.paths.member(item.name))


def has_whole_history(entry: TrashEntry, item: TrashedWorktree) -> bool:
    """Whether the clone and the kept objects hold all that its refs and its index need."""
    needed = item.tips
    try:
        if item.git_dir:
            git = worktree_git(entry, item)
            needed += trashed.own_ref_tips(entry.paths.git_dir(item.name))
            if item.staged and item.head:
                needed += trashed.staged_blobs(git, item.head)
        return objects.has_whole_history(clone_git(entry, item), needed)
    except GitError:
        return False


def give_back(entry: TrashEntry, item: TrashedWorktree) -> None:
    """Copy the kept objects into the clone, but no commit whose history has gone."""
    with_kept = clone_git(entry, item)
    named = named_in_trash(entry, item)
    wanted = list(objects.sizes(with_kept, named))
    if not objects.has_whole_history(with_kept, wanted):
        wanted = [each for each in wanted if objects.has_whole_history(with_kept, [each])]
    gone = {name for name in named - set(wanted) if refs.OBJECT_ID.fullmatch(name)}

    if item.git_dir and item.staged:
        wanted += trashed.indexed_objects(worktree_git(entry, item), item.head or "")
    clone = item.member.clone_git
    objects.copy_into_clone(clone, entry.paths.objects(item.name), wanted)
    lfs.copy_into_clone(clone, entry.paths.lfs(item.name))
    if item.git_dir and gone:
        trashed.drop_from_reflog(entry.paths.git_dir(item.name), gone)


def give_back_all(entry: TrashEntry, item: TrashedWorktree) -> None:
    """Copy every kept object into the clone. Unlike `give_back`, this needs no git dir."""
    clone, folder = item.member.clone_git, entry.paths.objects(item.name)
    trashed.index_packs(clone, folder)
    objects.copy_into_clone(clone, folder, trashed.packed_objects(clone, folder))
    lfs.copy_into_clone(clone, entry.paths.lfs(item.name))
