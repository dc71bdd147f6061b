"""GitHub, through gh."""

import time
from typing import Any

from gitpolytree.errors import UnreachableError
from gitpolytree.forges.base import (
    Checks,
    Forge,
    Mergeability,
    Method,
    NewPull,
    Pull,
    PullEdit,
    PullState,
    Readiness,
)

_FIELDS = (
    "number,url,state,isDraft,body,headRefName,baseRefName,isCrossRepository,"
    "headRepositoryOwner,headRepository,title,headRefOid,mergeCommit"
)
_FAILED = {"FAILURE", "ERROR", "CANCELLED", "TIMED_OUT", "ACTION_REQUIRED", "STARTUP_FAILURE"}
_PASSED = {"SUCCESS", "NEUTRAL", "SKIPPED"}
_METHOD_FIELDS = {
    Method.MERGE: "mergeCommitAllowed",
    Method.SQUASH: "squashMergeAllowed",
    Method.REBASE: "rebaseMergeAllowed",
}
_CANNOT_MERGE = ("READ", "TRIAGE")
_REVIEW_REASONS = {
    "REVIEW_REQUIRED": "it needs an approving review",
    "CHANGES_REQUESTED": "a reviewer has asked for changes",
}
_RETRY_SECONDS = (2, 10)


class GitHub(Forge):
    program = "gh"
    pull_ref = "refs/pull/{}/head"
    template_path = r"(\.github/|docs/)?pull_request_template(\.md|\.txt)?"
    seconds_between_creations = 1.0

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
        for seconds in _RETRY_SECONDS:
            try:
                return self.call("pr", "create", *args, stdin=pull.body)
            except UnreachableError as error:
                if "submitted too quickly" not in error.message:
                    raise
            time.sleep(seconds)
        return self.call("pr", "create", *args, stdin=pull.body)

    def edit(self, pull: Pull, edit: PullEdit) -> None:
        # Before gh 2.82.1, `gh pr edit` asks for a field that GitHub has since removed.
        path = self.project.path if self.project else "{owner}/{repo}"
        host = {"GH_HOST": self.project.host} if self.project else {}
        args = ["-X", "PATCH", f"repos/{path}/pulls/{pull.number}"]
        if edit.title is not None:
            args += ["--raw-field", f"title={edit.title}"]
        if edit.body is not None:
            args += ["--field", "body=@-"]
        if edit.base is not None:
            args += ["--raw-field", f"base={edit.base}"]
        self.call("api", *args, stdin=edit.body or "", env=host)

    def readiness(self, number: int) -> Readiness:
        fields = f"{_FIELDS},statusCheckRollup,mergeable,mergeStateStatus,reviewDecision"
        data = self.call_for_json("pr", "view", str(number), *self._repo_option, "--json", fields)
        reason = _REVIEW_REASONS.get(data["reviewDecision"], "a rule of its base branch is not met")
        return Readiness(_pull(data), _mergeability(data), reason, self._methods())

    def _methods(self) -> list[Method]:
        repo = [f"{self.project.host}/{self.project.path}"] if self.project else []
        fields = ",".join(["viewerPermission", *_METHOD_FIELDS.values()])
        data = self.call_for_json("repo", "view", *repo, "--json", fields)
        if data["viewerPermission"] in _CANNOT_MERGE:
            return []
        return [method for method, field in _METHOD_FIELDS.items() if data[field]]

    def merge(self, pull: Pull, method: Method) -> None:
        args = [str(pull.number), *self._repo_option, f"--{method}"]
        self.call("pr", "merge", *args, "--match-head-commit", pull.head)


def _mergeability(data: dict[str, Any]) -> Mergeability:
    status = data["mergeStateStatus"]
    if data["mergeable"] == "CONFLICTING" or status == "DIRTY":
        return Mergeability.CONFLICTS
    if data["mergeable"] != "MERGEABLE" or status == "UNKNOWN":
        return Mergeability.UNKNOWN
    if status == "BEHIND":
        return Mergeability.BEHIND
    return Mergeability.BLOCKED if status == "BLOCKED" else Mergeability.READY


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
        title=data["title"],
        head=data["headRefOid"],
        merge_commit=(data.get("mergeCommit") or {}).get("oid"),
    )


def _fork(data: dict[str, Any]) -> str | None:
    if not data["isCrossRepository"]:
        return None
    # Both are null once the fork has been deleted.
    owner = data.get("headRepositoryOwner") or {}
    repository = data.get("headRepository") or {}
    return f"{owner.get('login', '')}/{repository.get('name', '')}"


def _latest(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A check that was run again is listed twice, and only its last run counts."""

    def recency(run: dict[str, Any]) -> tuple[bool, str]:
        is_unfinished = not _result(run)  # one that is queued has no starting time yet
        return is_unfinished, run.get("startedAt") or ""

    by_check = {}
    for run in sorted(runs, key=recency):
        by_check[run.get("workflowName"), run.get("name"), run.get("context")] = run
    return list(by_check.values())


def _result(run: dict[str, Any]) -> str | None:
    """A check run has a conclusion, and a commit status has a state."""
    return run.get("conclusion") or run.get("state")


def _checks(runs: list[dict[str, Any]]) -> Checks | None:
    results = {_result(run) for run in _latest(runs)}
    if not results:
        return None
    if results & _FAILED:
        return Checks.FAILING
    return Checks.PASSING if results <= _PASSED else Checks.PENDING
