"""GitLab, through glab."""

import re
from typing import Any

from gitpolytree.errors import NotFoundError
from gitpolytree.forges.base import (
    Checks,
    Forge,
    ForgeProject,
    Mergeability,
    Method,
    NewPull,
    Pull,
    PullEdit,
    PullState,
    Readiness,
)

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
# By detailed_merge_status, or by merge_status before GitLab 15.6. Any other value is a block.
_MERGEABILITY = {
    "mergeable": Mergeability.READY,
    "can_be_merged": Mergeability.READY,
    "conflict": Mergeability.CONFLICTS,
    "cannot_be_merged": Mergeability.CONFLICTS,
    "need_rebase": Mergeability.BEHIND,
    "approvals_syncing": Mergeability.UNKNOWN,
    "checking": Mergeability.UNKNOWN,
    "preparing": Mergeability.UNKNOWN,
    "unchecked": Mergeability.UNKNOWN,
}
_DRAFT_MARK = re.compile(r"^(draft:|\[draft\]|\(draft\))\s*", re.I)


class GitLab(Forge):
    program = "glab"
    pull_ref = "refs/merge-requests/{}/head"
    template_path = r"\.gitlab/merge_request_templates/default\.md"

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
            # The fork's own URL may name the host by an ssh alias.
            args += ["--head", _url(ForgeProject((self.project or head).host, head.path))]
        if pull.draft:
            args.append("--draft")
        return self.call("mr", "create", *args, "--yes")

    def edit(self, pull: Pull, edit: PullEdit) -> None:
        args = [str(pull.number), *self._repo_option]
        if edit.title is not None:
            # It is the title that makes a merge request a draft.
            mark = "Draft: " if pull.state is PullState.DRAFT else ""
            args += ["--title", f"{mark}{edit.title}"]
        if edit.body is not None:
            args += ["--description", edit.body]
        if edit.base is not None:
            args += ["--target-branch", edit.base]
        self.call("mr", "update", *args)

    def readiness(self, number: int) -> Readiness:
        data = self.call_for_json("mr", "view", str(number), *self._repo_option, "-F", "json")
        status = data.get("detailed_merge_status") or data.get("merge_status") or "unchecked"
        mergeability = _MERGEABILITY.get(status, Mergeability.BLOCKED)
        reason = f"GitLab says '{status.replace('_', ' ')}'"
        return Readiness(self._pull(data), mergeability, reason, self._methods(data))

    def _methods(self, data: dict[str, Any]) -> list[Method]:
        """The project's settings decide whether there is a merge commit."""
        if not (data.get("user") or {}).get("can_merge"):
            return []
        project = self._project(data["target_project_id"])
        unsquashed = Method.REBASE if project.get("merge_method") == "ff" else Method.MERGE
        if project.get("squash_option") == "never":
            return [unsquashed]
        if project.get("squash_option") == "always" or data.get("squash"):
            return [Method.SQUASH]
        return [unsquashed, Method.SQUASH]

    def merge(self, pull: Pull, method: Method) -> None:
        # glab's --rebase would rewrite the branch, and so merge a commit that was never checked.
        args = [str(pull.number), *self._repo_option, "--sha", pull.head, "--auto-merge=false"]
        if method is Method.SQUASH:
            args.append("--squash")
        self.call("mr", "merge", *args, "--yes")

    def _project(self, project_id: int) -> Any:
        host_option = ["--hostname", self.project.host] if self.project else []
        return self.call_for_json("api", *host_option, f"projects/{project_id}")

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
            title=_DRAFT_MARK.sub("", data["title"]),
            head=data.get("sha") or "",
            merge_commit=data.get("merge_commit_sha") or data.get("squash_commit_sha") or None,
        )

    def _fork(self, data: dict[str, Any]) -> str | None:
        project_id = data["source_project_id"]
        if project_id == data["target_project_id"]:
            return None
        try:
            fork = self._project(project_id)
        except NotFoundError:  # the fork is private or deleted
            return f"unknown-{project_id}/unknown"
        return str(fork["path_with_namespace"])


def _url(project: ForgeProject) -> str:
    return f"https://{project.host}/{project.path}"


def _checks(pipeline: dict[str, Any]) -> Checks | None:
    status = pipeline.get("status")
    return _FINISHED_PIPELINES.get(status, Checks.PENDING) if status else None
