"""GitHub, through gh."""

from typing import Any

from gitpolytree.forges.base import Checks, Forge, NewPull, Pull, PullState

_FIELDS = (
    "number,url,state,isDraft,body,headRefName,baseRefName,isCrossRepository,"
    "headRepositoryOwner,headRepository"
)
_FAILED = {"FAILURE", "ERROR", "CANCELLED", "TIMED_OUT", "ACTION_REQUIRED", "STARTUP_FAILURE"}
_PASSED = {"SUCCESS", "NEUTRAL", "SKIPPED"}


class GitHub(Forge):
    program = "gh"
    pull_ref = "refs/pull/{}/head"

    @property
    def _repo_option(self) -> list[str]:
        return ["-R", f"{self.project.host}/{self.project.path}"] if self.project else []

    def view(self, number: int) -> Pull:
        args = [str(number), *self._repo_option, "--json", _FIELDS]
        return _pull(self.call_for_json("pr", "view", *args))

    def for_branch(self, branch: str, *, checks: bool = False) -> list[Pull]:
        fields = f"{_FIELDS},statusCheckRollup" if checks else _FIELDS
        args = [*self._repo_option, "--head", branch, "--state", "all", "--json", fields]
        return [_pull(data) for data in self.call_for_json("pr", "list", *args)]

    def create(self, pull: NewPull) -> str:
        head = f"{pull.fork.owner}:{pull.branch}" if pull.fork else pull.branch
        args = [*self._repo_option, "--head", head, "--base", pull.base]
        args += ["--title", pull.title, "--body-file", "-"]
        if pull.draft:
            args.append("--draft")
        return self.call("pr", "create", *args, stdin=pull.body)

    def set_body(self, number: int, body: str) -> None:
        self.call("pr", "edit", str(number), *self._repo_option, "--body-file", "-", stdin=body)


def _pull(data: dict[str, Any]) -> Pull:
    state = PullState(data["state"].lower())
    if state is PullState.OPEN and data.get("isDraft"):
        state = PullState.DRAFT
    return Pull(
        number=data["number"],
        url=data["url"],
        state=state,
        branch=data["headRefName"],
        base=data["baseRefName"],
        fork=_fork(data),
        body=data.get("body") or "",
        checks=_checks(data.get("statusCheckRollup") or []),
    )


def _fork(data: dict[str, Any]) -> str | None:
    if not data["isCrossRepository"]:
        return None
    # Both are null once the fork has been deleted.
    owner = data.get("headRepositoryOwner") or {}
    repository = data.get("headRepository") or {}
    return f"{owner.get('login', '')}/{repository.get('name', '')}"


def _checks(runs: list[dict[str, Any]]) -> Checks | None:
    results = {run.get("conclusion") or run.get("state") for run in runs}
    if not results:
        return None
    if results & _FAILED:
        return Checks.FAILING
    return Checks.PASSING if results <= _PASSED else Checks.PENDING
