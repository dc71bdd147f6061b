"""What one repo knows about a base and a branch name, before and after a fetch."""

from collections.abc import Sequence

from gitpolytree import files, parallel, text
from gitpolytree.config.settings import Config
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.events import Events
from gitpolytree.git import layout, refs, remote
from gitpolytree.git.run import git
from gitpolytree.model import Repo


class RepoView:
    def __init__(self, repo: Repo, config: Config, base: str | None, branches: Sequence[str] = ()):
        self.name, self.path = repo
        self.config = config
        self.remote = config.remote()
        self.push_remote = config.push_remote()
        self.branches = branches
        self.extra_refspecs: list[str] = []
        self._asked_default: str | None = None
        self._spec = base or config.get("base")
        self.base_remote, self._base_branch = self._split(self._spec)
        usual = (config.git.get("init.defaultbranch", ""), "main", "master", "trunk")
        self._usual = [name for name in dict.fromkeys(usual) if refs.is_branch_name(name)]
        self._places = ["refs/heads", *(f"refs/remotes/{name}" for name in config.remotes)]
        self.refs: dict[str, str] = {}
        self._targets: dict[str, str] = {}
        self.read()

    def _split(self, spec: str) -> tuple[str | None, str | None]:
        """The remote and the branch that a base names. No branch means the default one."""
        spec = spec.removeprefix("refs/remotes/")
        for name in self.config.remotes:
            if files.is_within(spec, name):
                return name, spec[len(name) + 1 :] or None
        return self.remote, spec or None

    def _tracking(self, branch: str | None) -> str:
        return f"refs/remotes/{self.base_remote}/{branch}"

    def read(self) -> None:
        # A pattern also matches all that is below it, so a first component finds every clash.
        tops = [branch.split("/")[0] for branch in self.branches]
        names = [
            *tops,
            *self._usual,
            "HEAD",
            *filter(None, [self._base_branch, self._asked_default]),
        ]
        patterns = [ref for name in names for ref in self.places(name)]
        extras = [refspec.partition(":")[2] for refspec in self.extra_refspecs]
        self.refs, self._targets = refs.read(self.path, [*patterns, *extras])
        for symbolic, target in self._targets.items():
            self.refs[target] = self.refs[symbolic]

    def trunk(self) -> str:
        """The full ref of the default branch, or nothing if there is no telling."""
        known = (self._tracking(self._asked_default), self._targets.get(self._tracking("HEAD")))
        guesses = [*map(self._tracking, self._usual), *(f"refs/heads/{n}" for n in self._usual)]
        if bare := self.config.git_flag("core.bare") and layout.current_branch(self.path):
            if found := next((ref for ref in known if ref in self.refs), None):
                return found
            self.refs |= refs.read(self.path, [f"refs/heads/{bare}", self._tracking(bare)])[0]
            guesses[:0] = [self._tracking(bare), f"refs/heads/{bare}"]
        return next((ref for ref in (*known, *guesses) if ref and ref in self.refs), "")

    def base(self) -> tuple[str, str]:
        """The base's full ref (or commit), and the commit that it is at."""
        if self._base_branch is None or (self._base_branch == "HEAD" != self._spec):
            return self._default_base()
        candidates = (self._tracking(self._base_branch), f"refs/heads/{self._spec}", self._spec)
        for ref in candidates if self._spec != "HEAD" else ():
            if ref in self.refs:
                return ref, self.refs[ref]
        if commit := refs.commit_of(self.path, self._spec):
            return (self._spec if self._spec.startswith("refs/heads/") else commit), commit
        raise NotFoundError(
            f"the base '{self._spec}' is not a branch, tag or commit here",
            "check its spelling, or give a repo its own base with -r REPO:BASE",
        )

    def _default_base(self) -> tuple[str, str]:
        if trunk := self.trunk():
            return trunk, self.refs[trunk]
        listed = git(self.path, "for-each-ref", "--count=3", "--format=%(refname)", "refs/heads")
        heads = listed.text.split()
        if len(heads) == 1 and (commit := refs.commit_of(self.path, heads[0])):
            return heads[0], commit
        if not heads:
            raise RefusedError("the repo has no commits", "commit there first, or leave it out")
        fix = text.git_command(self.path, "config", "poly.base", "BRANCH")
        raise UsageError("cannot tell which branch is the default", f"use --base, or set it: {fix}")

    def places(self, branch: str) -> list[str]:
        """The refs that the branch would have, here and for each remote."""
        return [f"{place}/{branch}" for place in self._places]

    def clashes(self, branch: str) -> list[str]:
        """The refs that have this name, or that cannot exist beside it."""
        return [
            ref
            for wanted in self.places(branch)
            for ref in self.refs
            if ref == wanted or ref.startswith(f"{wanted}/") or wanted.startswith(f"{ref}/")
        ]

    def _needs_default(self) -> bool:
        if not self.base_remote or self._base_branch not in (None, "HEAD") or self._asked_default:
            return False
        return self._tracking("HEAD") not in self._targets

    def _fetched_base(self) -> str | None:
        if self._base_branch in (None, "HEAD"):
            return self._asked_default or refs.branch_of(self.trunk(), self.base_remote) or None
        return self._base_branch if refs.is_branch_name(self._base_branch) else None

    def _fetches(self) -> list[remote.Call]:
        wanted: dict[str, list[str]] = {}
        if self.base_remote and (base := self._fetched_base()):
            wanted[self.base_remote] = [remote.if_present(self.base_remote, base)]
        for name in filter(None, (self.remote, self.push_remote)):
            for branch in self.branches:
                wanted.setdefault(name, []).extend(
                    [remote.if_present(name, above) for above in files.ancestors(branch)]
                    + [f"+refs/heads/{branch}/*:refs/remotes/{name}/{branch}/*"]
                )
        if self.remote and self.extra_refspecs:
            wanted.setdefault(self.remote, []).extend(self.extra_refspecs)
        return [remote.fetch(self.name, self.path, name, specs) for name, specs in wanted.items()]

    def _question(self) -> remote.Call:
        return remote.ask_default_branch(self.name, self.path, self.base_remote or "")

    @staticmethod
    def fetch(views: Sequence["RepoView"], jobs: int, events: Events) -> None:
        """Bring the views up to date: one round trip, unless a default branch has changed."""
        hint = (
            "check the network and your login, or work from what was last fetched with --no-fetch"
        )
        views = [view for view in views if view.remote]
        asking = [view for view in views if view._needs_default()]
        fetching = views
        while asking or fetching:
            guesses = [view._fetched_base() for view in asking]
            calls = [v._question() for v in asking] + [c for v in fetching for c in v._fetches()]
            answers = remote.require(calls, jobs, events, hint)
            for view, answer in zip(asking, answers, strict=False):
                view._asked_default = (
                    remote.default_branch(answer) or view._fetched_base() or "main"
                )
            parallel.run_all(RepoView.read, dict.fromkeys([*asking, *fetching]), jobs)
            fetching = [
                v for v, old in zip(asking, guesses, strict=True) if v._asked_default != old
            ]
            asking = [view for view in views if view._needs_default()]
