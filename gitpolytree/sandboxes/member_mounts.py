"""Getting one member ready for a sandbox, and saying what of it is mounted and how."""

import os
from os.path import dirname, join

from gitpolytree import files, hashing, locks, process
from gitpolytree.config.settings import Config
from gitpolytree.errors import RefusedError
from gitpolytree.git import head, index, refs, sandboxed, submodules
from gitpolytree.sandboxes import agreement, confined, nested_repos, private_git, user_hooks
from gitpolytree.sandboxes.agreement import Agreement
from gitpolytree.sandboxes.base import Mount
from gitpolytree.sandboxes.private_git import HeadPosition
from gitpolytree.sets.model import Member
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.sandbox_state import Activity

_GIT_BOOLEANS = ("true", "false", "yes", "no", "on", "off", "0", "1")


def prepare(member: Member, paths: MemberPaths, config: Config, others: Activity) -> list[Mount]:
    """`others` says what else may be using the member now."""
    os.makedirs(paths.sandbox, exist_ok=True)
    with locks.hold(paths.sandbox):
        agreed = _guard(member, paths, _catch_up(member, paths, config, others))
        refresh_bases(member, paths)
        private_git.mirror_upstream(paths.sandbox_git_dir, config, member.branch)
        return _mounts(member, paths.sandbox, config, agreed, in_use=others.anything)


def prepare_for_hook(
    member: Member, paths: MemberPaths, config: Config, scratch: str, index_file: str | None
) -> list[Mount]:
    """With a private git dir of its own in `scratch`, which shows this index."""
    os.makedirs(scratch)
    with locks.hold(paths.sandbox):
        agreed = agreement.load(paths)
        if not agreed:
            agreed = _catch_up(member, paths, config, Activity(anything=False, agent=False))
        agreed = _guard(member, paths, agreed)
    private = join(scratch, "git")
    private_git.mirror(member.git, private, config, _position(member), index_file)
    private_git.mirror_operation(member.path, private)
    private_git.mirror_upstream(private, config, member.branch)
    return _mounts(member, scratch, config, agreed, in_use=False)


def _guard(member: Member, paths: MemberPaths, agreed: Agreement) -> Agreement:
    """Note which nested repos are the user's, unless a sandbox may have added some since."""
    writable = not member.reference
    if writable and not agreed.needs_scan:
        agreed = agreed._replace(users_repos=tuple(nested_repos.find(member.path)))
        _break_hard_links(member)
    agreement.save(paths, agreed._replace(needs_scan=writable))
    return agreed


def _mounts(
    member: Member, folder: str, config: Config, agreed: Agreement, *, in_use: bool
) -> list[Mount]:
    """`folder` holds the private git dir, and what else is made for this member."""
    writable = not member.reference
    mounts = [Mount(member.path, writable=writable)]
    mounts += _git_mounts(member.path, folder, writable=writable)

    entries = index.read(member.git)
    if writable:
        # Git on the host obeys what is in these, so the sandbox must not write them.
        repos = [*entries.submodules, *(dirname(path) for path in agreed.users_repos)]
        for path in (*repos, *_file_system_monitor(config)):
            mounts += _protect(member, path)
        mounts += _hook_mounts(member, folder)
    for path in submodules.checked_out(member.git, entries):
        mounts += _submodule_mounts(member, path, folder, config, in_use=in_use)
    return mounts


def _position(member: Member) -> HeadPosition:
    return HeadPosition(head.current_branch(member.path), refs.commit_of(member.git, "HEAD"))


def _catch_up(member: Member, paths: MemberPaths, config: Config, others: Activity) -> Agreement:
    """Bring the private git dir to where the worktree is, unless work is going on in it."""
    private = paths.sandbox_git_dir
    on_host = _position(member)
    agreed = agreement.load(paths)
    if agreed:
        in_use = others.agent or head.operation_by_files(private) is not None
        is_waiting = others.anything and _has_commits_to_bring_back(agreed, private)
        if in_use or is_waiting or _is_in_step(agreed, on_host, private):
            return agreed

    private_git.mirror(member.git, private, config, on_host)
    # The side branches are still there, and so is what is known about nested repos.
    agreed = agreed or Agreement(branch=None, head="")
    if agreed.branch and agreed.branch != on_host.branch:
        # The old name stays in there, with commits that have come back already.
        agreed = agreed._replace(settled_tips=(*agreed.settled_tips, agreed.head))
    return agreed._replace(branch=on_host.branch, head=on_host.commit or "")


def _has_commits_to_bring_back(agreed: Agreement, private: str) -> bool:
    tip = private_git.branch_tip(private, agreed.branch) if agreed.branch else None
    return tip not in (None, agreed.head, agreed.side_commit)


def refresh_bases(member: Member, paths: MemberPaths) -> None:
    """The agent may want to rebase on these, so they follow the clone's."""
    private = paths.sandbox_git_dir
    followed = (member.base, member.default_branch, member.tracking_ref or "")
    own = [f"refs/heads/{name}" for name in (member.branch, private_git.position(private).branch)]
    bases = [ref for ref in followed if ref.startswith("refs/") and ref not in own]
    if bases and os.path.isdir(private):
        for ref, commit in refs.read(member.git, bases).items():
            if confined.read(private, ref).strip() != commit:
                private_git.set_ref(private, ref, commit)


def _is_in_step(agreed: Agreement, on_host: HeadPosition, private: str) -> bool:
    return on_host == HeadPosition(agreed.branch, agreed.head) == private_git.position(private)


def _break_hard_links(member: Member) -> None:
    """pnpm and uv link files from the user's caches, which a write in here would then change."""
    argv = ["find", member.path, "-type", "f", "-links", "+1", "-print0"]
    for path in process.run(argv, env={"LC_ALL": "C"}).fields:
        with files.writable(dirname(path)):
            files.copy_file(path, path)


def _git_mounts(checkout: str, folder: str, *, writable: bool) -> list[Mount]:
    """The repo's objects, the private git dir in `folder`, and a `.git` file that leads to it."""
    private = join(folder, "git")
    pointer = join(folder, "pointer")
    files.write_if_changed(pointer, f"gitdir: {private}\n")
    mounts = [Mount(objects) for objects in sandboxed.object_folders(checkout)]
    mounts.append(Mount(private, writable=writable))
    mounts.append(Mount(join(checkout, ".git"), source=pointer))
    return mounts


def _file_system_monitor(config: Config) -> list[str]:
    """Its program, if the config names a path for it."""
    value = config.git.get("core.fsmonitor")
    is_a_path = value and not value.startswith("~") and value.lower() not in _GIT_BOOLEANS
    return [value] if value and is_a_path else []


def _hook_mounts(member: Member, folder: str) -> list[Mount]:
    """Let git inside run the user's hooks, without letting it change those that run outside."""
    found = user_hooks.find(member)
    user_hooks.install(found, join(folder, "git"))
    mounts = [Mount(path) for path in user_hooks.readable_paths(found, member)]
    mounts += _protect(member, found.folder)
    if found.is_generated:  # an install writes these again, so it gets a copy to write in
        copy = join(folder, "hooks")
        os.makedirs(copy, exist_ok=True)
        user_hooks.copy_files(found, copy, "")
        mounts.remove(Mount(found.folder))
        mounts.append(Mount(found.folder, writable=True, source=copy))
    return mounts


def _protect(member: Member, path: str) -> list[Mount]:
    """Make a path in the worktree read-only.

    The folders above it become mount points too, so that they cannot be renamed away.
    """
    full = os.path.normpath(join(member.path, path))
    if not files.is_within(full, member.path) or full == member.path:
        return []
    if os.path.realpath(full) != full:
        hint = "replace the link with the real thing, or launch without a sandbox"
        raise RefusedError(f"{path} is a link, so the sandbox cannot protect it", hint)
    if not os.path.lexists(full):
        os.makedirs(full)

    above = files.ancestors(dirname(os.path.relpath(full, member.path)))
    mounts = [Mount(join(member.path, folder), writable=True) for folder in above]
    return [*mounts, Mount(full)]


def _submodule_mounts(
    member: Member, path: str, parent: str, config: Config, *, in_use: bool
) -> list[Mount]:
    """A submodule's real git dir is in the clone, so it gets a read-only private one."""
    checkout = join(member.path, path)
    if not os.path.isfile(join(checkout, ".git")):
        return []

    folder = join(parent, "submodules", hashing.digest(path)[:12])
    private = join(folder, "git")
    if not (in_use and os.path.isdir(folder)):
        files.remove_tree(folder)
        git = member.git._replace(folder=checkout)
        detached = HeadPosition(branch=None, commit=refs.commit_of(git, "HEAD"))
        private_git.mirror(git, private, config, detached)
    return _git_mounts(checkout, folder, writable=False)
