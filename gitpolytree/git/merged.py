"""Whether a branch's own change is in its base, judged by content."""

import os
import re

from gitpolytree import files, process
from gitpolytree.git import refs, status
from gitpolytree.git.run import attempt, failure, git

SANDBOX_REFLOG = "commit (sandbox)"
_FEW_COMMITS = 50
_OWN_WORK = re.compile(r"commit|cherry-pick|revert|am\b|(rebase|pull).*\(finish\)")
_PATCH = ("-p", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
_PROBE_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "git poly"), ("EMAIL", "poly@invalid"), ("DATE", "@0 +0000"))
}


def trial_merge(cwd: str, base: str, tip: str) -> tuple[str, list[str]]:
    """The tree that merging would give, and the files that would conflict."""
    args = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, tip)
    result = attempt(cwd, *args)
    if result.code > 1 or not result.out:
        raise failure(args, result)
    tree, *conflicts = result.fields
    return tree, list(dict.fromkeys(filter(None, conflicts)))


def divergence(cwd: str, tip: str, base: str) -> tuple[int, int, bool]:
    """Commits ahead and behind, and whether the two sides' changes may have met.

    If they only add and edit different files, they cannot conflict, nor one hold the other.
    """
    if tip == base:
        return 0, 0, False
    options = ["--left-right", "--format=%m", "--name-status", "-z", "--no-renames", "--root"]
    options += ["--diff-merges=first-parent", "--no-show-signature", "--ignore-submodules=none"]
    fields = iter(
        git(cwd, "log", *options, f"--max-count={_FEW_COMMITS}", f"{tip}...{base}", "--").fields
    )
    sides: list[str] = []
    paths: dict[str, set[str]] = {"<": set(), ">": set()}
    deletes = False
    for field in map(str.strip, fields):
        if field in paths:
            sides.append(field)
        else:
            deletes = deletes or field == "D"
            paths[sides[-1]].add(next(fields))
    if len(sides) >= _FEW_COMMITS:
        return *refs.ahead_behind(cwd, tip, base), True
    ours, theirs = (
        {part for path in side for part in files.ancestors(path)} for side in paths.values()
    )
    met = deletes or not (ours.isdisjoint(paths[">"]) and theirs.isdisjoint(paths["<"]))
    return sides.count("<"), sides.count(">"), met


def last_own_commit(cwd: str, ref: str) -> str | None:
    """The newest tip that came from work on this branch and not from moving it up its base."""
    args = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--")
    for line in attempt(cwd, *args).text.split("\n"):
        commit, _, why = line.partition(" ")
        if _OWN_WORK.match(why) and not why.endswith(f"onto {commit}"):
            return commit
    return None


def is_merged(cwd: str, tip: str, base: str, start: str, trial: str | None = None) -> bool:
    """`start` is where the branch left the base; `trial` is a known `trial_merge` tree."""
    fork = attempt(cwd, "merge-base", tip, base).text
    if not fork:
        return False
    if fork == tip:
        return not refs.is_ancestor(cwd, tip, start) and bool(status.changed_paths(cwd, start, tip))
    paths = status.changed_paths(cwd, fork, tip)
    # The base can only hold the change if it has touched one of the same files.
    if not paths or not (candidates := _touching(cwd, fork, base, paths)):
        return False
    base_tree = git(cwd, "rev-parse", f"{base}^{{tree}}").text
    if (trial or trial_merge(cwd, base, tip)[0]) == base_tree and _ends_in(cwd, tip, base_tree):
        return True
    landed = set(_patch_ids(cwd, candidates))
    if landed.issuperset(_patch_ids(cwd, [f"{tip} {fork}"])):
        return True
    own = git(cwd, "rev-list", "--parents", f"{base}..{tip}", "--").text.split("\n")
    linear = all(line.count(" ") == 1 for line in own)
    return linear and landed.issuperset(_patch_ids(cwd, own))


def _touching(cwd: str, fork: str, base: str, paths: list[str]) -> list[str]:
    limit = paths if len(paths) <= 200 else []
    args = ("rev-list", "--no-merges", "--full-history", "--max-count=2000", f"{fork}..{base}")
    return git(cwd, "--literal-pathspecs", *args, "--", *limit).text.split()


def _ends_in(cwd: str, tip: str, base_tree: str) -> bool:
    """A last commit that takes back part of a squashed change also merges to nothing."""
    last = git(cwd, "rev-list", "-1", "--first-parent", "--no-merges", tip, "--").text
    args = ("commit-tree", "--no-gpg-sign", "-m", "probe", "-p", f"{last}^", base_tree)
    probe = attempt(cwd, *args, env=_PROBE_IDENTITY)
    return probe.code == 0 and trial_merge(cwd, probe.text, last) == (base_tree, [])


def _patch_ids(cwd: str, commits: list[str]) -> list[str]:
    """Like git patch-id, but white space counts: indentation can be the whole change."""
    ids: list[str] = []
    with process.scratch_file() as patches:
        lines = os.fsencode("".join(f"{commit}\n" for commit in commits))
        git(cwd, "diff-tree", "--stdin", *_PATCH, stdin=lines, stdout=patches)
        patches.seek(0)
        blobs = b""
        for line in open(patches.fileno(), "rb", closefd=False):  # noqa: SIM115
            if refs.OBJECT_ID.fullmatch(line[:65].decode(errors="replace").rstrip("\n")):
                ids.append("")
            elif line.startswith(b"index "):
                blobs = line
            elif not line.startswith(b"@@"):
                ids[-1] = files.digest(ids[-1], blobs if line.startswith(b"Binary") else line)
    return ids
