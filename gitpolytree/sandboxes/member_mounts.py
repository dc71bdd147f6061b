"""Getting one member ready for a sandbox, and saying what of it is mounted and how."""

import os
from os.path import dirname, join

from gitpolytree import files, locks, process
from gitpolytree.config.settings import Config
from gitpolytree.errors import RefusedError
from gitpolytree.git import head, index, refs, sandboxed, submodules
from gitpolytree.sandboxes import agreement, nested_repos, private_git
from gitpolytree.sandboxes.agreement import Agreement
from gitpolytree.sandboxes.base import Mount
from gitpolytree.sandboxes.private_git import Position
from gitpolytree.sets.model import Member
from gitpolytree.sets.paths import MemberPaths

_GIT_BOOLEANS = ("true", "false", "yes", "no", "on", "off", "0", "1")


def prepare(
    member: Member, paths: MemberPaths, config: Config, *, agent_running: bool
) -> list[Mount]:
    """`agent_running` says that another sandbox may be using the member now."""
    writable = not member.reference
    os.makedirs(paths.sandbox, exist_ok=True)
    with locks.hold(paths.sandbox):
        agreed = _catch_up(member, paths, config, agent_running=agent_running)
        if writable and not agent_running:
            agreed = agreed._replace(users_repos=tuple(nested_repos.find(member.path)))
            _break_hard_links(member)
        agreement.save(paths, agreed._replace(needs_scan=writable))

    mounts = [Mount(member.path, writable=writable)]
    mounts += _git_mounts(
        member.path, paths.sandbox_git_dir, paths.sandbox_pointer, writable=writable
    )

    entries = index.read(member.git)
    if writable:
        # Git on the host obeys what is in these, so the sandbox must not write them.
        repos = [*entries.submodules, *(dirname(path) for path in agreed.users_repos)]
        for path in (*repos, *_programs_that_git_runs(config)):
            mounts += _protect(member, path)
    for path in submodules.checked_out(member.git, entries):
        mounts += _submodule_mounts(member, path, paths, config, agent_running=agent_running)
    return mounts


def _catch_up(
    member: Member, paths: MemberPaths, config: Config, *, agent_running: bool
) -> Agreement:
    """Bring the private git dir to where the worktree is, unless work is going on in it."""
    private = paths.sandbox_git_dir
    on_host = Position(head.current_branch(member.path), refs.commit_of(member.git, "HEAD"))

    agreed = agreement.load(paths)
    in_use = agent_running or head.operation_by_files(private) is not None
    if not agreed or not (in_use or _is_in_step(agreed, on_host, private)):
        private_git.mirror(member.git, private, config, on_host)
        # The side branches are still there, and so is what is known about nested repos.
        agreed = agreed or Agreement(branch=None, head="")
        agreed = agreed._replace(branch=on_host.branch, head=on_host.commit or "")

    # The agent may want to rebase on these, so they follow the clone's.
    bases = [ref for ref in (member.base, member.default_branch) if ref.startswith("refs/")]
    for ref, commit in refs.read(member.git, bases).items():
        if ref != f"refs/heads/{on_host.branch}":
            private_git.set_ref(private, ref, commit)
    return agreed


def _is_in_step(agreed: Agreement, on_host: Position, private: str) -> bool:
    return on_host == Position(agreed.branch, agreed.head) == private_git.position(private)


def _break_hard_links(member: Member) -> None:
    """pnpm and uv link files from the user's caches, which a write in here would then change."""
    argv = ["find", member.path, "-type", "f", "-links", "+1", "-print0"]
    for path in process.run(argv, env={"LC_ALL": "C"}).fields:
        with files.writable(dirname(path)):
            files.copy_file(path, path)


def _git_mounts(checkout: str, private: str, pointer: str, *, writable: bool) -> list[Mount]:
    """The repo's objects, the private git dir, and a `.git` file that leads to it."""
    files.write_if_changed(pointer, f"gitdir: {private}\n")
    mounts = [Mount(folder) for folder in sandboxed.object_folders(checkout)]
    mounts.append(Mount(private, writable=writable))
    mounts.append(Mount(join(checkout, ".git"), source=pointer))
    return mounts


def _programs_that_git_runs(config: Config) -> list[str]:
    """The hooks folder and the file system monitor, where the config names a path for them."""
    paths = []
    for key in ("core.hookspath", "core.fsmonitor"):
        value = config.git.get(key)
        if value and not value.startswith("~") and value.lower() not in _GIT_BOOLEANS:
            paths.append(value)
    return paths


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
    member: Member, path: str, paths: MemberPaths, config: Config, *, agent_running: bool
) -> list[Mount]:
    """A submodule's real git dir is in the clone, so it gets a read-only private one."""
    checkout = join(member.path, path)
    if not os.path.isfile(join(checkout, ".git")):
        return []

    folder = join(paths.sandbox_submodules, files.digest(path)[:12])
    private = join(folder, "git")
    if not (agent_running and os.path.isdir(folder)):
        files.remove_tree(folder)
        git = member.git._replace(folder=checkout)
        detached = Position(branch=None, commit=refs.commit_of(git, "HEAD"))
        private_git.mirror(git, private, config, detached)
    return _git_mounts(checkout, private, join(folder, "pointer"), writable=False)
