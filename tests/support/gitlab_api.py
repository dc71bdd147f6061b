"""The answers of the stand-in forge to GitLab's REST requests."""

import re
from urllib.parse import parse_qs, unquote

PIPELINES = {"passing": "success", "failing": "failed", "pending": "running"}


def project_id(forge, path):
    if path not in forge.projects:
        forge.projects.append(path)
    return forge.projects.index(path) + 1


def shown(forge, pull, *, is_asked=False):
    _, status = forge.obstacle(pull, is_asked=is_asked)
    checks = pull["checks"]
    return {
        "id": pull["number"],
        "iid": pull["number"],
        "web_url": pull["url"],
        "title": f"Draft: {pull['title']}" if pull["draft"] else pull["title"],
        "description": pull["body"],
        "state": "opened" if pull["state"] == "open" else pull["state"],
        "draft": pull["draft"],
        "sha": forge.head(pull),
        "source_branch": pull["branch"],
        "target_branch": pull["base"],
        "source_project_id": project_id(forge, pull["project"].replace("acme", pull["owner"])),
        "target_project_id": project_id(forge, pull["project"]),
        "head_pipeline": {"id": 1, "status": PIPELINES[checks]} if checks else None,
        "detailed_merge_status": status,
        "merge_commit_sha": pull["merge_commit"],
        "author": {"username": "test"},
        "user": {"can_merge": forge.may_merge},
    }


def shown_project(forge, project):
    address = f"https://{forge.host}/{project}"
    return {
        "id": project_id(forge, project),
        "path_with_namespace": project,
        "default_branch": "main",
        "merge_requests_enabled": True,
        "merge_requests_access_level": "enabled",
        "merge_method": "merge" if "merge" in forge.methods else "ff",
        "squash_option": "always" if forge.methods == ["squash"] else "default_off",
        "web_url": address,
        "http_url_to_repo": f"{address}.git",
    }


def answer(forge, method, url, data):
    pattern = r"/api/v4/projects/([^/]+)(/merge_requests)?(?:/(\d+))?(/merge)?"
    match = re.fullmatch(pattern, url.path)
    if not match:
        return 200, {}
    project = forge.projects[int(match[1]) - 1] if match[1].isdecimal() else unquote(match[1])
    if not match[2]:
        return 200, shown_project(forge, project)

    is_draft = data.get("title", "").startswith("Draft: ")
    title = data.get("title", "").removeprefix("Draft: ")
    if method == "POST":
        target = data.get("target_project_id") or project_id(forge, project)
        pull = forge.add(
            forge.projects[target - 1],
            data["source_branch"],
            data["target_branch"],
            title,
            data["description"],
            project.split("/")[0],
            draft=is_draft,
        )
        return 201, shown(forge, pull)

    pulls = [pull for pull in reversed(forge.pulls) if pull["project"] == project]
    if not match[3]:
        (branch,) = parse_qs(url.query)["source_branch"]
        return 200, [shown(forge, pull) for pull in pulls if pull["branch"] == branch]
    pull = next((pull for pull in pulls if pull["number"] == int(match[3])), None)
    if not pull:
        return 404, {"message": "404 Not found"}
    if match[4]:
        unsquashed = "merge" if "merge" in forge.methods else "rebase"
        forge.merge(pull, "squash" if data.get("squash") else unsquashed, data.get("sha"))
    elif method == "PUT":
        forge.edit(pull, body=data.get("description"), base=data.get("target_branch"))
        if title:
            pull.update(title=title, draft=is_draft)
    return 200, shown(forge, pull, is_asked=True)
