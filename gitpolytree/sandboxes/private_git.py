"""A member's private git folder, which is all of git that a box can write.

The host never runs git in it: its config and hooks are the agent's. Refs are read as text, and
objects are copied out by the clone's own git, which checks each one.
"""

import json
import os
import time
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.config.settings import Config, xdg
from gitpolytree.git import layout, refs
from gitpolytree.git.run import git
from gitpolytree.sandboxes import confined

# What shapes the worktree's files; nothing that names a program, a host or a token.
_CARRIED = """
core.filemode core.autocrlf core.eol core.symlinks core.ignorecase core.precomposeunicode
core.sparsecheckout core.sparsecheckoutcone index.sparse extensions.objectformat
user.name user.email"""


class Synced(NamedTuple):
    """Where host and box last agreed. Kept outside the box."""

    branch: str | None
    head: str
    saved: str = ""  # the box's commit that was last put on a side branch
    side: str = ""
    repos: tuple[str, ...] = ()  # nested repos that were the user's, and read-only in the box
    open: bool = False  # a box has run since nested repos were last looked for


def load(folder: str) -> Synced | None:
    content = files.read_bytes(join(folder, "synced.json"))
    return Synced(**json.loads(content)) if content else None


def save(folder: str, synced: Synced) -> None:
    files.refresh(join(folder, "synced.json"), json.dumps(synced._asdict()))


def object_folders(worktree: str) -> list[str]:
    found = [os.path.realpath(join(layout.common_dir(worktree), "objects"))]
    for folder in found:
        lines = files.read_text(join(folder, "info", "alternates")).splitlines()
        others = (os.path.realpath(join(folder, line)) for line in lines if line and line[0] != "#")
        found += [other for other in others if other not in found and os.path.isdir(other)]
    return found


def _config(config: Config) -> str:
    def quoted(value: str) -> str:
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    values = {"core.repositoryformatversion": "1", "core.logallrefupdates": "true", "gc.auto": "0"}
    values |= {key: config.git[key] for key in _CARRIED.split() if key in config.git}
    lines = [
        f"[{key.partition('.')[0]}]\n\t{key.partition('.')[2]} = {quoted(v)}"
        for key, v in values.items()
    ]
    # Without its filter, git-crypt's secrets would be committed in the clear. Better to fail.
    filters = [
        key[7:-6] for key in config.git if key.startswith("filter.") and key.endswith(".clean")
    ]
    lines += [f"[filter {quoted(name)}]\n\trequired = true" for name in filters]
    return "\n".join(lines) + "\n"


def mirror(worktree: str, private: str, config: Config, head: str, branch: str | None) -> None:
    """Make the private folder show the host's HEAD and index. What else is in it stays."""
    admin, common = layout.require_git_dir(worktree), layout.common_dir(worktree)
    os.makedirs(private, exist_ok=True)
    if not confined.read(private, "HEAD"):
        os.makedirs(join(private, "refs"), exist_ok=True)
        confined.write(private, "config", _config(config))
        confined.write(private, "objects/info/alternates", object_folders(worktree)[0] + "\n")
        listed = git(
            worktree,
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/remotes",
            "refs/tags",
        )
        confined.write(private, "packed-refs", listed.out)
    own_ignores = config.git.get(
        "core.excludesfile", join(xdg("CONFIG", ".config"), "git", "ignore")
    )
    excludes = (
        files.read_text(path)
        for path in (os.path.expanduser(own_ignores), join(common, "info/exclude"))
    )
    confined.write(private, "info/exclude", "\n".join(excludes))
    shared = [(admin, name) for name in files.names_in(admin) if name.startswith("sharedindex.")]
    for folder, name in (
        (common, "shallow"),
        (common, "info/attributes"),
        (admin, "info/sparse-checkout"),
        *shared,
    ):
        if content := files.read_bytes(join(folder, name)):
            confined.write(private, name, content)
    confined.set_aside(private, "index", f"index.before-{time.time_ns()}")
    index = join(admin, "index")
    confined.write(private, "index", files.read_bytes(index) or b"", os.stat(index).st_mtime_ns)
    if branch:
        confined.write(private, f"refs/heads/{branch}", f"{head}\n")
    confined.write(private, "HEAD", f"ref: refs/heads/{branch}\n" if branch else f"{head}\n")


def branch_tip(private: str, branch: str) -> str | None:
    ref = f"refs/heads/{branch}"
    if not (tip := confined.read(private, ref).strip()):
        packed = confined.read(private, "packed-refs").split("\n")
        tip = next((line.split(" ")[0] for line in packed if line.endswith(f" {ref}")), "")
    return tip if refs.OBJECT_ID.fullmatch(tip) else None


def head(private: str) -> tuple[str | None, str | None]:
    """The box's branch and commit."""
    line = confined.read(private, "HEAD").strip()
    if refs.OBJECT_ID.fullmatch(line):
        return None, line
    branch = line.removeprefix("ref: refs/heads/")
    return (branch, branch_tip(private, branch)) if refs.is_branch_name(branch) else (None, None)


def import_commit(clone: str, folder: str, commit: str, known: list[str]) -> None:
    """Copy a commit's new objects from the box into the clone."""
    stage = join(folder, "incoming")
    files.remove_tree(stage)
    try:
        confined.link_objects(join(folder, "git"), stage)
        present = [name for name in known if refs.commit_of(clone, name)]
        revisions = "".join(f"{line}\n" for line in (commit, *(f"^{name}" for name in present)))
        with open(join(stage, "incoming.pack"), "w+b") as pack:
            args = ("-c", "pack.useBitmaps=false", "pack-objects", "--revs", "--stdout", "-q")
            git(clone, *args, env=layout.borrowing(stage), stdin=revisions.encode(), stdout=pack)
            pack.seek(0)
            git(clone, "index-pack", "--stdin", "--strict", stdin=pack)
    finally:
        files.remove_tree(stage)
    # Fails unless it is a commit whose history is all in the clone now.
    git(
        clone,
        "rev-list",
        "--quiet",
        "--objects",
        "--missing=allow-promisor",
        f"{commit}^{{commit}}",
        "--not",
        *present,
        "--",
    )
