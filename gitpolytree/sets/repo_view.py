"""What one repo knows about a base and some branch names, before and after a fetch."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import files, text
from gitpolytree.config.repos import Repo
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.git import head, refs, remote
from gitpolytree.git.handle import Git
from gitpolytree.git.remote import Answer, Call
from gitpolytree.sets import default_branches
from gitpolytree.sets.context import Context

_USUAL_DEFAULTS = ("main", "master", "trunk")
_OFFLINE_HINT = (
    "check the network and your login, or work from what was last fetched with --no-fetch"
)


class Base(NamedTuple):
    ref: str  # a full ref, or the commit itself if the base is not a branch
    commit: str


class RepoView:
    """It reads only the refs that matter to the base, the default branch and `branches`."""

    def __init__(
        self, ctx: Context, repo: Repo, base: str | None = None, branches: Sequence[str] = ()
    ) -> None:
        self.name = repo.name
        self.path = repo.path
        self.git = Git.at(repo.path)
        self.config = ctx.config_of(repo)
        self.remote = self.config.remote()
        self.push_remote = self.config.push_remote()
        self.ignores_case = self.config.git_flag("core.ignorecase")
        self.refs: dict[str, str] = {}  # what each ref is at
        self.extra_refspecs: list[str] = []  # also to be fetched from `remote`
        self.unfetched_refs: list[str] = []  # branches that a remote listed, as tracking refs

        self.store = ctx.store
        self._branches = branches
        self._base_word = base or self.config.get("base")
        self.base_remote, self._base_branch = self._split(self._base_word)
        self._remote_default: str | None = None  # the branch that the remote last named
        if self.base_remote:
            self._remote_default = default_branches.remembered(
                ctx.store, self.path, self.base_remote
            )
        self._symbolic_refs: dict[str, str] = {}
        self._has_asked_default = False
        self._listed_remotes: set[str] = set()
        self._fetched_refspecs: set[str] = set()
        self.read_refs()

    def _split(self, base: str) -> tuple[str | None, str | None]:
        """The remote and the branch that a base names. No branch means the default one."""
        base = base.removeprefix("refs/remotes/")
        for name in self.config.remotes:
            if files.is_within(base, name):
                branch = base[len(name) + 1 :]
                return name, None if branch in ("", "HEAD") else branch
        return self.remote, base or None

    def _tracking(self, branch: str) -> str:
        return f"refs/remotes/{self.base_remote}/{branch}"

    def places(self, branch: str) -> list[str]:
        """The refs that the branch would have: the local one, then one for each remote."""
        tracking = [f"refs/remotes/{name}/{branch}" for name in self.config.remotes]
        return [f"refs/heads/{branch}", *tracking]

    def read_refs(self) -> None:
        names = ["HEAD", self._base_branch, self._remote_default, self._bare_head()]
        names += self._usual_defaults()
        for branch in self._branches:
            # A pattern also matches all that is below it, so the first part finds every clash.
            first_part = branch.split("/")[0]
            names.append(first_part)
            if self.ignores_case:
                names += [_in_any_case(first_part), f"{_in_any_case(first_part)}/**"]

        patterns = [refspec.partition(":")[2] for refspec in self.extra_refspecs]
        for name in names:
            if name:
                patterns += self.places(name)
        self.refs, self._symbolic_refs = refs.listing(self.git, patterns)
        for symbolic, target in self._symbolic_refs.items():
            self.refs[target] = self.refs[symbolic]

    def _usual_defaults(self) -> list[str]:
        names = (self.config.git.get("init.defaultbranch", ""), *_USUAL_DEFAULTS)
        return [name for name in dict.fromkeys(names) if refs.is_branch_name(name)]

    def _bare_head(self) -> str | None:
        """A bare clone has no origin/HEAD, but its own HEAD was copied from the remote's."""
        return head.current_branch(self.path) if self.config.git_flag("core.bare") else None

    def _stated_defaults(self) -> list[str]:
        """The default branch by the remote's last answer, and by the clone's origin/HEAD."""
        stated = []
        if self._remote_default:
            stated.append(self._tracking(self._remote_default))
        if target := self._symbolic_refs.get(self._tracking("HEAD")):
            stated.append(target)
        return stated

    def default_branch(self) -> str:
        """Its full ref, or nothing if there is no telling."""
        candidates = self._stated_defaults()
        if bare_head := self._bare_head():
            candidates += [self._tracking(bare_head), f"refs/heads/{bare_head}"]
        candidates += [self._tracking(name) for name in self._usual_defaults()]
        candidates += [f"refs/heads/{name}" for name in self._usual_defaults()]
        return next((ref for ref in candidates if ref in self.refs), "")

    def default_branch_name(self) -> str:
        return refs.branch_of(self.default_branch(), self.base_remote)

    def base(self) -> Base:
        word = self._base_word
        if self._base_branch is None:
            return self._default_base()
        if word != "HEAD":  # that is the clone's own HEAD, and not origin/HEAD
            for ref in (self._tracking(self._base_branch), f"refs/heads/{word}", word):
                if ref in self.refs:
                    return Base(ref, self.refs[ref])
        if commit := refs.commit_of(self.git, word):
            return Base(word if word.startswith("refs/heads/") else commit, commit)
        raise NotFoundError(
            f"the base '{word}' is not a branch, tag or commit here",
            "check its spelling, or give a repo its own base with -r REPO:BASE",
        )

    def _default_base(self) -> Base:
        if default := self.default_branch():
            return Base(default, self.refs[default])
        local = refs.listing(self.git, ["refs/heads"], most=2).objects
        if len(local) == 1:
            return Base(*local.popitem())
        if not local:
            raise RefusedError("the repo has no commits", "commit there first, or leave it out")
        fix = text.git_command(self.path, "config", "poly.base", "BRANCH")
        raise UsageError("cannot tell which branch is the default", f"use --base, or set it: {fix}")

    def has_branch(self, branch: str) -> bool:
        return any(ref in self.refs for ref in self.places(branch))

    def clashes(self, branch: str) -> list[str]:
        """The refs that have this name, or that cannot exist beside it."""
        found = []
        for place in self.places(branch):
            for ref in self.refs:
                if files.is_within(ref, place) or files.is_within(place, ref):
                    found.append(ref)
        return found

    def next_calls(self) -> list[Call]:
        """The calls to remotes that are due and have not been made yet."""
        calls = []
        if self.base_remote and self._should_ask_default(self.base_remote):
            self._has_asked_default = True
            calls.append(remote.ask_default_branch(self.name, self.git, self.base_remote))

        # A fetch cannot match names in any case, so where case is ignored they are listed.
        if self.ignores_case and self._branches:
            for name in self._branch_remotes():
                if name not in self._listed_remotes:
                    self._listed_remotes.add(name)
                    calls.append(remote.ask_for_branches(self.name, self.git, name))

        for name, refspecs in self._refspecs().items():
            if due := [refspec for refspec in refspecs if refspec not in self._fetched_refspecs]:
                self._fetched_refspecs.update(due)
                calls.append(remote.fetch(self.name, self.git, name, due))
        return calls

    def learn(self, answer: Answer) -> None:
        """Take in what one of `next_calls` gave. What a fetch gave is in the refs."""
        name = answer.call.remote
        if answer.call == remote.ask_default_branch(self.name, self.git, name):
            self._remote_default = remote.default_branch(answer)
            default_branches.remember(self.store, self.path, name, self._remote_default)
        elif answer.call == remote.ask_for_branches(self.name, self.git, name):
            for branch in remote.branch_names(answer):
                self.unfetched_refs.append(f"refs/remotes/{name}/{branch}")

    def _should_ask_default(self, remote_name: str) -> bool:
        if self._has_asked_default:
            return False
        stated = self._stated_defaults()
        if not stated or stated[0] not in self.refs:
            return True
        return default_branches.is_due(self.store, self.path, remote_name)

    def _branch_remotes(self) -> list[str]:
        """The remotes on which the branches could exist."""
        return [name for name in dict.fromkeys([self.remote, self.push_remote]) if name]

    def _refspecs(self) -> dict[str, list[str]]:
        """What to fetch, by remote."""
        wanted: dict[str, list[str]] = {name: [] for name in self.config.remotes}
        if self.base_remote:
            # The default branch comes with any base, which is how we see that it has vanished.
            for branch in (self._base_branch, self._remote_default or self.default_branch_name()):
                if branch and refs.is_branch_name(branch):
                    refspec = remote.refspec_if_present(self.base_remote, branch)
                    wanted[self.base_remote].append(refspec)
        for name in self._branch_remotes():
            for branch in self._branches:
                for same_or_above in files.ancestors(branch):
                    wanted[name].append(remote.refspec_if_present(name, same_or_above))
                wanted[name].append(f"+refs/heads/{branch}/*:refs/remotes/{name}/{branch}/*")
        if self.remote:
            wanted[self.remote] += self.extra_refspecs
        return wanted


def _in_any_case(name: str) -> str:
    """A glob for the name. Git matches bytes, so any letter outside ASCII is left open."""
    pieces = []
    for letter in name:
        if not letter.isascii():
            pieces.append("*")
        elif letter.isalpha():
            pieces.append(f"[{letter.lower()}{letter.upper()}]")
        else:
            pieces.append(letter)
    return "".join(pieces)


def fetch_all(
    ctx: Context, views: Sequence[RepoView], on_current: Callable[[str], object] = lambda name: None
) -> None:
    """Bring the views up to date. It takes one round trip, unless a default branch has changed.

    `on_current` is given each repo's name as soon as that repo is up to date.
    """
    by_name = {view.name: view for view in views}
    due: list[Call] = []
    unanswered: dict[str, int] = {}
    lock = threading.Lock()

    def ask_more(view: RepoView) -> None:
        calls = view.next_calls()
        unanswered[view.name] = len(calls)
        due.extend(calls)
        if not calls:
            on_current(view.name)

    def take_in(answer: Answer) -> None:
        view = by_name[answer.call.name]
        with lock:
            view.learn(answer)
            unanswered[view.name] -= 1
            if unanswered[view.name]:
                return
        view.read_refs()
        ask_more(view)

    for view in views:
        ask_more(view)
    while calls := due.copy():
        due.clear()
        remote.require(calls, ctx.network_jobs, ctx.events, _OFFLINE_HINT, take_in)
