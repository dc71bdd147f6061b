"""What goes into a box: each member with its private git folder, a home, tools and caches."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os.path import basename, dirname, join

from gitpolytree import files, process
from gitpolytree.config.settings import Config, xdg
from gitpolytree.errors import RefusedError
from gitpolytree.git import layout, refs, status
from gitpolytree.model import Member
from gitpolytree.sandboxes import confined, private_git
from gitpolytree.sandboxes.base import Cache, Mount
from gitpolytree.sandboxes.collecting import nested_repos
from gitpolytree.sandboxes.private_git import Synced

# ~/.claude.json also holds other projects' history and MCP servers' secrets.
_LOGIN_KEYS = {
    ".claude.json": (
        "oauthAccount",
        "primaryApiKey",
        "customApiKeyResponses",
        "hasCompletedOnboarding",
        "theme",
        "userID",
    )
}


def _private_checkout(worktree: str, folder: str, writable: bool) -> list[Mount]:
    private, pointer = join(folder, "git"), join(folder, "pointer")
    files.refresh(pointer, f"gitdir: {private}\n")
    objects = map(Mount, private_git.object_folders(worktree))
    return [*objects, Mount(private, writable), Mount(join(worktree, ".git"), source=pointer)]


def _pinned(member: Member, path: str) -> list[Mount]:
    """Read-only; and its parents become mount points, which cannot be renamed away."""
    full = os.path.normpath(join(member.path, path))
    if not files.is_within(full, member.path) or full == member.path:
        return []
    if os.path.realpath(full) != full:
        hint = "replace the link with the real thing, or launch without a sandbox"
        raise RefusedError(f"{path} is a link, so the sandbox cannot protect it", hint)
    if not os.path.lexists(full):
        os.makedirs(full)
    parents = files.ancestors(dirname(os.path.relpath(full, member.path)))
    return [*(Mount(join(member.path, parent), True) for parent in parents), Mount(full)]


def _break_hard_links(member: Member) -> None:
    """pnpm and uv link files from the user's caches, which a write in the box would then change."""
    for path in process.run(["find", member.path, "-type", "f", "-links", "+1", "-print0"]).fields:
        with files.writable(dirname(path)):
            files.copy_file(path, path)


def member_mounts(
    member: Member, folder: str, config: Config, running: bool
) -> tuple[list[Mount], dict[str, str]]:
    """The mounts, and the private git folder of each checkout among them."""
    os.makedirs(folder, exist_ok=True)
    worktree, private, writable = member.path, join(folder, "git"), not member.reference
    with files.lock(folder):
        was = private_git.load(folder)
        known = refs.read(
            worktree,
            [ref for ref in (member.base, member.trunk) if ref.startswith("refs/")] or ["HEAD"],
        )[0]
        head, branch = refs.commit_of(worktree, "HEAD") or "", layout.current_branch(worktree)
        synced = was or Synced(branch, head)
        in_step = was and (branch, head) == (was.branch, was.head) == private_git.head(private)
        if not was or not (in_step or running or layout.operation(private, unsafe=True)):
            private_git.mirror(worktree, private, config, head, branch)
            synced = Synced(branch, head)
        for ref, commit in known.items():
            if ref != f"refs/heads/{branch}":
                confined.write(private, ref, f"{commit}\n")
        if writable and not running:
            synced = synced._replace(repos=(*nested_repos(worktree),))
            _break_hard_links(member)
        private_git.save(folder, synced._replace(open=writable))
    mounts = [Mount(worktree, writable), *_private_checkout(worktree, folder, writable)]
    git_dirs = {worktree: private}
    index = status.index(worktree)
    # Git on the host obeys what is in these, so the box must not write them.
    programs = [config.git.get(key, "/") for key in ("core.hookspath", "core.fsmonitor")]
    inside = [
        p
        for p in programs
        if not p.startswith("~")
        and p.lower() not in ("true", "false", "yes", "no", "on", "off", "0", "1")
    ]
    for path in (*index.gitlinks, *map(dirname, synced.repos), *inside) if writable else ():
        mounts += _pinned(member, path)
    for path in status.submodules(worktree, index):
        checkout, own = join(worktree, path), join(folder, "submodules", files.digest(path)[:12])
        if os.path.isfile(join(checkout, ".git")):
            if not (running and os.path.isdir(own)):
                files.remove_tree(own)
                private_git.mirror(
                    checkout, join(own, "git"), config, refs.commit_of(checkout, "HEAD") or "", None
                )
            mounts += _private_checkout(checkout, own, False)
            git_dirs[checkout] = join(own, "git")
    return mounts, git_dirs


def furnish_home(home: str, config: Config, logins: Mapping[str, str]) -> None:
    """`logins` maps a name below HOME to the user's file."""
    os.makedirs(home, 0o700, exist_ok=True)
    identity = [
        f"\t{k} = {json.dumps(config.git[f'user.{k}'], ensure_ascii=False)}\n"
        for k in ("name", "email")
        if f"user.{k}" in config.git
    ]
    confined.write(home, ".config/git/config", "[user]\n" + "".join(identity))
    for name, source in logins.items():
        content = files.read_text(source)
        if content and name in _LOGIN_KEYS:
            merged = {}
            with suppress(ValueError, TypeError):
                merged = dict(json.loads(confined.read(home, name)))
            with suppress(ValueError, TypeError):
                merged |= {
                    k: v for k, v in dict(json.loads(content)).items() if k in _LOGIN_KEYS[name]
                }
            content = json.dumps(merged)
        if content:
            confined.write(home, name, content)


def program_paths(names: Iterable[str]) -> list[str]:
    """What of this machine each program needs, when it is not in a system folder."""
    home, found = os.path.realpath(os.path.expanduser("~")), []
    pending = [process.which(name) for name in names]
    for path in pending:
        if not path or path in found:
            continue
        real = os.path.realpath(path)
        found += [path, real]
        above, package, _ = real.partition("/node_modules/")
        prefix = dirname(dirname(real))
        if package:
            found.append(f"{above}/node_modules")
        elif (
            basename(dirname(real)) == "bin"
            and not files.is_within(home, prefix)
            and prefix != f"{home}/.local"
        ):
            found += [
                join(prefix, part)
                for part in ("bin", "lib", "libexec", "share/git-core", "ssl", "pyvenv.cfg")
            ]
        with open(real, "rb") as file:
            first = os.fsdecode(file.readline(300))
        if first.startswith("#!"):
            pending += [process.which(word) for word in first[2:].split() if "\0" not in word]
    system = ("/usr/", "/bin/", "/sbin/", "/lib/")
    return [p for p in dict.fromkeys(found) if os.path.exists(p) and not p.startswith(system)]


def caches() -> list[Cache]:
    cache, data, home = xdg("CACHE", ".cache"), xdg("DATA", ".local/share"), os.path.expanduser("~")
    usual = (
        ("UV_CACHE_DIR", f"{cache}/uv", ""),
        ("PIP_CACHE_DIR", f"{cache}/pip", ""),
        ("POETRY_CACHE_DIR", f"{cache}/pypoetry", "artifacts"),
        ("npm_config_cache", f"{home}/.npm", "_cacache"),
        ("PNPM_HOME", f"{data}/pnpm", "store"),
        ("YARN_CACHE_FOLDER", f"{cache}/yarn", ""),
        ("BUN_INSTALL_CACHE_DIR", f"{home}/.bun/install/cache", ""),
        ("CARGO_HOME", f"{home}/.cargo", "registry"),
        ("GOMODCACHE", f"{home}/go/pkg/mod", ""),
    )
    places = (
        (name, os.path.realpath(os.environ.get(name) or folder), part)
        for name, folder, part in usual
    )
    found = (
        Cache(name, folder, os.path.normpath(join(folder, part))) for name, folder, part in places
    )
    return [each for each in found if os.path.isdir(each.shared)]
