"""Bringing a sandbox's commits back to the clone, without letting it choose what moves or runs."""

from gitpolytree import files, locks, text
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.git import branches, commits, head, index, reflog, refs, sandboxed
from gitpolytree.git.handle import Git
from gitpolytree.sandboxes import agreement, confined, nested_repos, private_git
from gitpolytree.sandboxes.agreement import Agreement
from gitpolytree.sets.model import Member
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.sandbox_state import Activity

_MOST_SIDE_BRANCHES = 99


def disable_nested_repos(
    member: Member, paths: MemberPaths, events: Events, *, is_busy: bool
) -> None:
    """`is_busy` says that a sandbox is still running, and so could make more of them."""
    with locks.hold(paths.sandbox):
        agreed = agreement.load(paths)
        if agreed and agreed.needs_scan:
            nested_repos.disable_new(member, agreed.users_repos, events)
            if not is_busy:
                agreement.save(paths, agreed._replace(needs_scan=False))


def collect(member: Member, paths: MemberPaths, events: Events, running: Activity) -> None:
    disable_nested_repos(member, paths, events, is_busy=running.anything)
    with locks.hold(paths.sandbox):
        before = agreement.load(paths)
        if not before:
            return
        collector = _Collector(member, paths, before, events, running)
        try:
            collector.bring_back()
        except (PolyError, OSError) as error:
            raise PolyError(
                f"the sandbox's commits could not be brought back: {error}",
                f"they are kept in {paths.sandbox_git_dir}; "
                "`git poly rm --force` takes that to the trash too",
            ) from None
        finally:
            if collector.agreed != before:
                agreement.save(paths, collector.agreed)


class _Collector:
    """One look at one member's sandbox. `agreed` is brought up to date after each step."""

    def __init__(
        self,
        member: Member,
        paths: MemberPaths,
        agreed: Agreement,
        events: Events,
        running: Activity,
    ) -> None:
        self.agreed = agreed
        self._member = member
        self._clone = member.clone_git
        self._paths = paths
        self._events = events
        self._running = running

    def bring_back(self) -> None:
        private = self._paths.sandbox_git_dir
        inside = private_git.position(private)

        # If the set's branch is gone in there, it was renamed to the one that HEAD is on.
        tip = inside.commit
        new_name = None
        if self.agreed.branch:
            if branch_tip := private_git.branch_tip(private, self.agreed.branch):
                tip = branch_tip
            else:
                new_name = inside.branch
        if not tip:
            raise PolyError("its git folder is damaged")

        if tip not in (self.agreed.head, self.agreed.side_commit):
            self._bring_branch(tip)
        if new_name and self.agreed.head == tip:
            self._follow_rename(new_name)

        # What the agent committed off the set's branch is saved once it has finished there.
        if self._running.agent or head.operation_by_files(private):
            return
        if inside.commit and inside.commit not in (tip, self.agreed.side_commit):
            self._bring_other_head(inside.commit)
        for name, commit in private_git.used_branches(private).items():
            if name != self.agreed.branch and commit not in self.agreed.settled_tips:
                self._bring_other_branch(name, commit)

    def _import(self, commit: str) -> None:
        incoming = self._paths.sandbox_incoming
        files.remove_tree(incoming)
        try:
            confined.link_objects(self._paths.sandbox_git_dir, incoming)
            known = [self.agreed.head, self._member.base]
            sandboxed.import_commit(self._clone, incoming, commit, known)
        finally:
            files.remove_tree(incoming)

    def _bring_branch(self, tip: str) -> None:
        self._import(tip)
        # Git on the host would look inside a new submodule, which the agent can still write.
        if self._running.anything and sandboxed.adds_submodule(self._clone, self.agreed.head, tip):
            self._events.note(
                f"{self._member.name}: the sandbox's commits add a submodule, "
                "so they come back when its agent and servers have ended"
            )
            return
        if not self._host_is_on_the_branch():
            self._keep_aside(tip, "the worktree is not on the set's branch")
            return

        git = self._member.git
        on_host = refs.commit_of(git, "HEAD") or ""
        if on_host != self.agreed.head:
            if commits.is_ancestor(self._clone, tip, on_host):
                self.agreed = self.agreed._replace(head=tip)
                return
            if not commits.is_ancestor(self._clone, on_host, tip):
                self._keep_aside(tip, "commits were made both here and in the sandbox")
                return

        # The files are there already, so only the index and the branch have to follow.
        if not sandboxed.move_index(git, on_host, tip):
            self._keep_aside(tip, "changes staged here touch the same files")
            return
        refs.move(git, "HEAD", tip, old=on_host, why=reflog.SANDBOX_COMMIT)
        index.refresh(git)
        self.agreed = self.agreed._replace(head=tip)

    def _host_is_on_the_branch(self) -> bool:
        """The branch may have been renamed on the host meanwhile."""
        member = self._member
        current = head.current_branch(member.path)
        if member.is_base_branch(current) or head.operation_in(member.path):
            return False
        if current == self.agreed.branch:
            return True
        if not current or not self.agreed.branch:
            return False
        return refs.branch_tip(self._clone, self.agreed.branch) is None

    def _follow_rename(self, new_name: str) -> None:
        member = self._member
        current = head.current_branch(member.path)
        if not current or current != self.agreed.branch or member.is_base_branch(current):
            return
        if not _is_free(self._clone, new_name):
            self._events.warn(
                f"{member.name}: the sandbox renamed its branch to '{new_name}', "
                "which is taken here; it keeps its name"
            )
            return
        branches.rename(member.git, current, new_name)
        self.agreed = self.agreed._replace(branch=new_name)

    def _bring_other_head(self, commit: str) -> None:
        self._import(commit)
        if commits.is_on_no_branch(self._clone, commit):
            self._keep_aside(commit, "the agent left the set's branch")

    def _bring_other_branch(self, name: str, commit: str) -> None:
        """Nothing else would show these commits, and they would expire with the trash."""
        member = self._member
        try:
            self._import(commit)
        except PolyError as error:
            self._events.warn(
                f"{member.name}: the sandbox's branch '{name}' stays in there: {error.message}"
            )
        else:
            if commits.is_on_no_branch(self._clone, commit):
                side_branch = self._new_side_branch(commit)
                ref = f"refs/heads/{side_branch}"
                refs.move(self._clone, ref, commit, old=None, why=reflog.SANDBOX_COMMIT)
                earlier = (*self.agreed.earlier_side_branches, side_branch)
                self.agreed = self.agreed._replace(earlier_side_branches=earlier)
                self._events.warn(
                    f"{member.name}: the sandbox's branch '{name}' has commits of its own, "
                    f"which are on the branch '{side_branch}' here"
                )
        self.agreed = self.agreed._replace(settled_tips=(*self.agreed.settled_tips, commit))

    def _keep_aside(self, commit: str, reason: str) -> None:
        """Put the commit on a side branch, because the set's branch cannot take it."""
        member = self._member
        if self._side_branch_can_move_to(commit):
            side_branch = self.agreed.side_branch
            old = self.agreed.side_commit
        else:
            side_branch = self._new_side_branch(commit)
            old = None
            if last := self.agreed.side_branch:
                earlier = (*self.agreed.earlier_side_branches, last)
                self.agreed = self.agreed._replace(earlier_side_branches=earlier)
        ref = f"refs/heads/{side_branch}"
        refs.move(self._clone, ref, commit, old=old, why=reflog.SANDBOX_COMMIT)
        self.agreed = self.agreed._replace(side_branch=side_branch, side_commit=commit)

        self._events.warn(
            f"{member.name}: {reason}, so the sandbox's commits are on the branch "
            f"'{side_branch}'; {self._how_to_join(side_branch, commit)}"
        )

    def _how_to_join(self, side_branch: str, commit: str) -> str:
        """The commits' files are in the worktree already, and would stop a plain merge."""
        path = self._member.path
        merge = text.git_command(path, "merge", side_branch)
        if not self._host_is_on_the_branch():
            return f"to join them, once it is back there: {merge}"
        if commits.is_ancestor(self._clone, refs.commit_of(self._member.git, "HEAD") or "", commit):
            return f"to join them: {text.git_command(path, 'add', '-A')} && {merge}"
        return f"to join them, commit what is uncommitted here, then: {merge}"

    def _side_branch_can_move_to(self, commit: str) -> bool:
        """Only if it is where we left it, and would lose nothing."""
        agreed = self.agreed
        if not agreed.side_branch:
            return False
        if refs.branch_tip(self._clone, agreed.side_branch) != agreed.side_commit:
            return False
        return commits.is_ancestor(self._clone, agreed.side_commit, commit)

    def _new_side_branch(self, commit: str) -> str:
        stem = f"{self._member.branch}-sandbox"
        for number in range(1, _MOST_SIDE_BRANCHES + 1):
            name = stem if number == 1 else f"{stem}-{number}"
            if _is_free(self._clone, name):
                return name
        return f"sandbox-{commit[:12]}"


def _is_free(clone: Git, branch: str) -> bool:
    """Whether a branch of this name would hide no branch, tag, remote or commit of the clone."""
    first_part = branch.split("/")[0]
    if first_part in ("refs", "heads", "tags", "remotes") or refs.OBJECT_ID.fullmatch(branch):
        return False
    others = (f"refs/tags/{branch}", f"refs/remotes/{first_part}", f"refs/remotes/*/{branch}")
    if refs.read(clone, others):
        return False

    # Git cannot have both a branch `a` and a branch `a/b`.
    wanted = f"refs/heads/{branch}"
    for ref in refs.read(clone, [f"refs/heads/{first_part}"]):
        if files.is_within(ref, wanted) or files.is_within(wanted, ref):
            return False
    return True
