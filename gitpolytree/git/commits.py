"""Questions about commits and their ancestry."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.git import command
from gitpolytree.git.handle import Git

_FORMAT = "%x00%m%x00%H%x00%P%x00%an%x00%ae%x00%at%x00%ce%x00%s"
_FIELD_COUNT = 8

_MOST_NAMED = 10


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    author_email: str
    author_time: int
    committer_email: str
    subject: str

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def authorship(self) -> tuple[str, int]:
        """What even an amend keeps. Commits that one person made in one second share it."""
        return self.author_email, self.author_time

    @property
    def identity(self) -> tuple[str, int, str]:
        """What a commit has in common with its copy after a rebase or a cherry-pick."""
        return self.author_email, self.author_time, self.subject

    def __str__(self) -> str:
        return f"{self.id[:7]} {self.subject}"


def _listed(git: Git, *args: str, stdin: bytes = b"") -> list[tuple[str, Commit]]:
    """Oldest first, each with the mark that says which side of a `...` range it is on."""
    options = ["--topo-order", "--reverse", "--no-commit-header", "--encoding=UTF-8"]
    output = command.read(
        git, "rev-list", *options, f"--format={_FORMAT}", *args, "--", stdin=stdin
    )
    fields = output.text.split("\0")[1:]
    found = []
    for start in range(0, len(fields), _FIELD_COUNT):
        row = fields[start : start + _FIELD_COUNT]
        mark, commit_id, parents, author, email, time, committer, subject = row
        commit = Commit(
            id=commit_id,
            parents=tuple(parents.split()),
            author=author,
            author_email=email,
            author_time=int(time or 0),
            committer_email=committer,
            subject=subject.removesuffix("\n"),
        )
        found.append((mark, commit))
    return found


def range_input(tips: Iterable[str], excluded: Iterable[str]) -> bytes:
    return command.one_per_line([*tips, *(f"^{name}" for name in excluded if name)])


def under_a_message(some: Sequence[Commit]) -> str:
    """A line for each commit, cut short if there are many."""
    return text.indented([str(commit) for commit in some], _MOST_NAMED)


def between(
    git: Git, tips: Iterable[str], excluded: Iterable[str], excluded_folders: Sequence[str] = ()
) -> list[Commit]:
    """What the tips have and the excluded lack, oldest first. Unknown names are passed over.

    Every ref below `excluded_folders` is excluded too. There may be many thousands.
    """
    args = ["--ignore-missing", "--stdin"]
    if excluded_folders:
        args += ["--not", *(f"--glob={folder}/*" for folder in excluded_folders)]
    return [commit for _, commit in _listed(git, *args, stdin=range_input(tips, excluded))]


def on_no_ref(git: Git, tips: Iterable[str]) -> list[Commit]:
    """What the tips have and no ref has, oldest first. Unknown names are passed over."""
    args = ("--ignore-missing", "--stdin", "--not", "--glob=refs/*")
    return [commit for _, commit in _listed(git, *args, stdin=command.one_per_line(tips))]


def both_sides(git: Git, ours: str, theirs: str) -> tuple[list[Commit], list[Commit]]:
    """The commits that only `ours` has, and those that only `theirs` has, oldest first."""
    if ours == theirs:
        return [], []
    marked = _listed(git, "--left-right", f"{ours}...{theirs}")
    return (
        [commit for mark, commit in marked if mark == "<"],
        [commit for mark, commit in marked if mark == ">"],
    )


def ahead_behind(git: Git, tip: str, other: str) -> tuple[int, int]:
    if tip == other:
        return 0, 0
    counts = command.read(git, "rev-list", "--left-right", "--count", f"{tip}...{other}", "--")
    ahead, behind = counts.text.split()
    return int(ahead), int(behind)


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    if older == newer:
        return True
    return command.ask(git, "merge-base", "--is-ancestor", older, newer) is not None


def merge_base(git: Git, one: str, other: str) -> str | None:
    found = command.ask(git, "merge-base", one, other)
    return found.text if found else None


def newest_of(git: Git, commit_ids: Iterable[str]) -> list[str]:
    """Those that are not an ancestor of another."""
    return command.read(git, "merge-base", "--independent", *commit_ids).lines


def is_on_no_branch(git: Git, commit: str, *also_kept: str) -> bool:
    """Whether no branch, remote branch or tag has the commit, nor any of `also_kept`."""
    kept = (*also_kept, "--branches", "--remotes", "--tags")
    return bool(command.read(git, "rev-list", "-1", commit, "--not", *kept, "--").out)


def is_unpushed(git: Git, commit: str) -> bool:
    """Whether no remote branch had the commit when last fetched."""
    return bool(command.read(git, "rev-list", "-1", commit, "--not", "--remotes", "--").out)


def has_unpushed(git: Git) -> bool:
    """Whether HEAD, a branch or the stash has a commit that no remote branch or tag has."""
    ours = ("HEAD", "--branches", "--glob=refs/stas[h]")  # as a glob, the stash may be absent
    found = command.read(git, "rev-list", "-1", *ours, "--not", "--remotes", "--tags", "--")
    return bool(found.out)


def messages(git: Git, commit_ids: Iterable[str]) -> list[str]:
    """The whole message of each commit, in the order given."""
    options = ("--no-walk=unsorted", "--no-commit-header", "--format=%B%x00", "--stdin")
    output = command.read(git, "rev-list", *options, stdin=command.one_per_line(commit_ids))
    return [message.strip() for message in output.fields]
