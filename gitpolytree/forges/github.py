"""GitHub, through gh."""

from typing import Any

from gitpolytree.forges.base import Forge, Project, Pull

_FIELDS = (
    "number,url,state,isDraft,body,headRefName,baseRefName,isCrossRepository,"
    "headRepositoryOwner,headRepository"
)
_FAILED = {"FAILURE", "ERROR", "CANCELLED", "TIMED_OUT", "ACTION_REQUIRED", "STARTUP_FAILURE"}


def _pull(data: dict[str, Any]) -> Pull:
    owner = (data.get("headRepositoryOwner") or {}).get("login", "")
    name = (data.get("headRepository") or {}).get("name", "")
    results = {c.get("conclusion") or c.get("state") for c in data.get("statusCheckRollup") or ()}
    passed = results <= {"SUCCESS", "NEUTRAL", "SKIPPED"}
    checks = "failing" if results & _FAILED else "passing" if passed else "pending"
    state = data["state"].lower()
    return Pull(
        data["number"],
        data["url"],
        "draft" if state == "open" and data.get("isDraft") else state,
        data["headRefName"],
        data["baseRefName"],
        f"{owner}/{name}" if data["isCrossRepository"] else None,
        data.get("body") or "",
        checks if results else None,
    )


class GitHub(Forge):
    program = "gh"
    pull_ref = "refs/pull/{}/head"

    @property
    def _repo(self) -> list[str]:
        return ["-R", "/".join(self.project)] if self.project else []

    def view(self, number: int) -> Pull:
        return _pull(self.ask("pr", "view", str(number), *self._repo, "--json", _FIELDS))

    def for_branch(self, branch: str, checks: bool = False) -> list[Pull]:
        fields = _FIELDS + (",statusCheckRollup" if checks else "")
        found = self.ask(
            "pr", "list", *self._repo, "--head", branch, "--state", "all", "--json", fields
        )
        return [_pull(data) for data in found]

    def create(
        self, branch: str, fork: Project | None, base: str, title: str, body: str, draft: bool
    ) -> str:
        head = f"{fork.owner}:{branch}" if fork else branch
        args = ["--head", head, "--base", base, "--title", title, "--body-file", "-"]
        return self.call(
            "pr", "create", *self._repo, *args, *(["--draft"] if draft else []), stdin=body
        )

    def set_body(self, number: int, body: str) -> None:
        self.call("pr", "edit", str(number), *self._repo, "--body-file", "-", stdin=body)
