"""The answers of the stand-in forge to GitHub's GraphQL requests."""

import re

CHECK_RUNS = {
    "passing": {"status": "COMPLETED", "conclusion": "SUCCESS"},
    "failing": {"status": "COMPLETED", "conclusion": "FAILURE"},
    "pending": {"status": "IN_PROGRESS", "conclusion": ""},
}


class RefusalError(Exception):
    """The server says no."""


def shown(forge, pull, query):
    runs = pull["checks"] or []
    if isinstance(runs, str):
        runs = [CHECK_RUNS[runs]]
    nodes = [{"__typename": "CheckRun", "name": "ci", **run} for run in runs]
    status, _ = forge.obstacle(pull, is_asked="mergeStateStatus" in query)
    return {
        **{key: pull[key] for key in ("number", "url", "body", "title")},
        "id": str(pull["number"]),
        "state": pull["state"].upper(),
        "isDraft": pull["draft"],
        "headRefName": pull["branch"],
        "headRefOid": forge.head(pull),
        "baseRefName": pull["base"],
        "isCrossRepository": pull["owner"] != pull["project"].split("/")[0],
        "headRepositoryOwner": {"login": pull["owner"]},
        "headRepository": {"name": pull["project"].split("/")[1]},
        "mergeable": {"DIRTY": "CONFLICTING", "UNKNOWN": "UNKNOWN"}.get(status, "MERGEABLE"),
        "mergeStateStatus": status,
        "mergeCommit": {"oid": pull["merge_commit"]} if pull["merge_commit"] else None,
        "reviewDecision": "REVIEW_REQUIRED" if status == "BLOCKED" else "",
        "statusCheckRollup": {
            "nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": nodes}}}}]
        },
    }


def answer(forge, query, values):
    operation = re.search(r"(?:query|mutation) (\w+)", query)[1]
    if "input" in values:
        return mutate(forge, operation, values["input"])

    name = values.get("repo") or values.get("name")
    project = f"{values.get('owner')}/{name}"
    pulls = [pull for pull in reversed(forge.pulls) if pull["project"] == project]
    if operation == "PullRequestByNumber":
        for pull in pulls:
            if pull["number"] == values["pr_number"]:
                return {"repository": {"pullRequest": shown(forge, pull, query)}}
        raise RefusalError("Could not resolve to a PullRequest with that number.")
    if operation in ("PullRequestList", "PullRequestForBranch"):
        branch = values.get("headBranch") or values.get("headRefName")
        states = values.get("state") or values.get("states") or ["OPEN", "CLOSED", "MERGED"]
        nodes = [
            shown(forge, pull, query)
            for pull in pulls
            if pull["branch"] == branch and pull["state"].upper() in states
        ]
        return {"repository": {"pullRequests": {"totalCount": len(nodes), "nodes": nodes}}}
    if operation == "RepositoryInfo":
        repository = {
            "id": project,
            "name": name,
            "owner": {"login": values["owner"]},
            "defaultBranchRef": {"name": "main"},
            "viewerPermission": "WRITE" if forge.may_merge else "READ",
            "mergeCommitAllowed": "merge" in forge.methods,
            "squashMergeAllowed": "squash" in forge.methods,
            "rebaseMergeAllowed": "rebase" in forge.methods,
        }
        return {"repository": repository}
    return {}


def mutate(forge, operation, given):
    if operation == "PullRequestCreate":
        if forge.too_quick:
            forge.too_quick -= 1
            raise RefusalError("was submitted too quickly")
        project = given["repositoryId"]
        owner, _, branch = given["headRefName"].rpartition(":")
        pull = forge.add(
            project,
            branch,
            given["baseRefName"],
            given["title"],
            given["body"],
            owner or project.split("/")[0],
            draft=given.get("draft", False),
        )
        created = {"id": str(pull["number"]), "url": pull["url"]}
        return {"createPullRequest": {"pullRequest": created}}
    if operation == "PullRequestMerge":
        pull = forge.pulls[int(given["pullRequestId"]) - 1]
        forge.merge(pull, given["mergeMethod"].lower(), given.get("expectedHeadOid"))
        return {"mergePullRequest": {"clientMutationId": None}}
    # This is how `gh pr edit` fails before 2.82.1.
    raise RefusalError("Projects (classic) is being deprecated")
