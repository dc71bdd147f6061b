"""GitLab, through glab."""

from typing import Any

from gitpolytree.errors import NotFoundError
from gitpolytree.forges.base import Checks, Forge, NewPull, Project, Pull, PullState

_STATES = {
    "opened": PullState.OPEN,
    "locked": PullState.OPEN,  # it is being merged
    "merged": PullState.MERGED,
    "closed": PullState.CLOSED,
}
_FINISHED_PIPELINES = {
    "success": Checks.PASSING,
    "skipped": Checks.PASSING,
    "failed": Checks.FAILING,
    "canceled": Checks.FAILING,
}


class GitLab(Forge):
    program = "glab"
    pull_ref = "refs/merge-requests/{}/head"

    @property
    def _repo_option(self) -> list[str]:
        return ["-R", _url(self.project)] if self.project else []

    def view(self, number: int) -> Pull:
        args = [str(number), *self._repo_option, "-F", "json"]
        return self._pull(self.call_for_json("mr", "view", *args))

    def for_branch(self, branch: str, *, checks: bool = False) -> list[Pull]:
        args = [*self._repo_option, "--source-branch", branch, "--all", "-F", "json"]
        pulls = []
        for data in self.call_for_json("mr", "list", *args):
            if checks and data["state"] == "opened":
                pulls.append(self.view(data["iid"]))  # the list leaves out the pipelines
            else:
                pulls.append(self._pull(data))
        return pulls

    def create(self, pull: NewPull) -> str:
        args = [*self._repo_option, "--source-branch", pull.branch, "--target-branch", pull.base]
        args += ["--title", pull.title, "--description", pull.body]
        if head := pull.fork or self.project:
            args += ["--head", _url(head)]
        if pull.draft:
            args.append("--draft")
        return self.call("mr", "create", *args, "--yes")

    def set_body(self, number: int, body: str) -> None:
        self.call("mr", "update", str(number), *self._repo_option, "--description", body)

    def _pull(self, data: dict[str, Any]) -> Pull:
        state = _STATES[data["state"]]
        if data["state"] == "opened" and data.get("draft"):
            state = PullState.DRAFT
        return Pull(
            number=data["iid"],
            url=data["web_url"],
            state=state,
            branch=data["source_branch"],
            base=data["target_branch"],
            fork=self._fork(data),
            body=data.get("description") or "",
            checks=_checks(data.get("head_pipeline") or {}),
        )

    def _fork(self, data: dict[str, Any]) -> str | None:
        project_id = data["source_project_id"]
        if project_id == data["target_project_id"]:
            return None
        host_option = ["--hostname", self.project.host] if self.project else []
        try:
            fork = self.call_for_json("api", *host_option, f"projects/{project_id}")
        except NotFoundError:  # the fork is private or deleted
            return f"unknown-{project_id}/unknown"
        return str(fork["path_with_namespace"])


def _url(project: Project) -> str:
    return f"https://{project.host}/{project.path}"


def _checks(pipeline: dict[str, Any]) -> Checks | None:
    status = pipeline.get("status")
    return _FINISHED_PIPELINES.get(status, Checks.PENDING) if status else None
