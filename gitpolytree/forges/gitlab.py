"""GitLab, through glab."""

from typing import Any

from gitpolytree.errors import NotFoundError
from gitpolytree.forges.base import Forge, Project, Pull

_CHECKS = {"success": "passing", "skipped": "passing", "failed": "failing", "canceled": "failing"}


class GitLab(Forge):
    program = "glab"
    pull_ref = "refs/merge-requests/{}/head"

    def _url(self, project: Project) -> str:
        return f"https://{project.host}/{project.path}"

    @property
    def _repo(self) -> list[str]:
        return ["-R", self._url(self.project)] if self.project else []

    def _pull(self, data: dict[str, Any]) -> Pull:
        fork = None
        if data["source_project_id"] != data["target_project_id"]:
            fork = self._project_path(data["source_project_id"])
        state = {"opened": "draft" if data.get("draft") else "open", "locked": "open"}
        pipeline = (data.get("head_pipeline") or {}).get("status")
        return Pull(
            data["iid"],
            data["web_url"],
            state.get(data["state"], data["state"]),
            data["source_branch"],
            data["target_branch"],
            fork,
            data.get("description") or "",
            _CHECKS.get(pipeline, "pending") if pipeline else None,
        )

    def _project_path(self, project_id: int | None) -> str:
        host = ["--hostname", self.project.host] if self.project else []
        try:
            return str(self.ask("api", *host, f"projects/{project_id}")["path_with_namespace"])
        except NotFoundError:  # the fork is private or deleted
            return f"unknown-{project_id}/unknown"

    def view(self, number: int) -> Pull:
        return self._pull(self.ask("mr", "view", str(number), *self._repo, "-F", "json"))

    def for_branch(self, branch: str, checks: bool = False) -> list[Pull]:
        found = self.ask(
            "mr", "list", *self._repo, "--source-branch", branch, "--all", "-F", "json"
        )
        # Only the view of one merge request has its pipeline.
        return [
            self.view(d["iid"]) if checks and d["state"] == "opened" else self._pull(d)
            for d in found
        ]

    def create(
        self, branch: str, fork: Project | None, base: str, title: str, body: str, draft: bool
    ) -> str:
        args = [
            "--source-branch",
            branch,
            "--target-branch",
            base,
            "--title",
            title,
            "--description",
            body,
        ]
        head = fork or self.project
        args += ["--head", self._url(head)] if head else []
        return self.call(
            "mr", "create", *self._repo, *args, *(["--draft"] if draft else []), "--yes"
        )

    def set_body(self, number: int, body: str) -> None:
        self.call("mr", "update", str(number), *self._repo, "--description", body)
