"""As much of GitHub's and GitLab's APIs as the real gh and glab use, on the loopback address."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from support.world import script, write

HOSTS = {"github": "github.localhost", "gitlab": "gitlab.example.test"}


class Forge:
    def __init__(self, world, kind):
        self.world, self.kind, self.host = world, kind, HOSTS[kind]
        self.pulls, self.projects = [], []
        self.limited = False
        self.edits = 0
        self.guard = threading.Lock()
        forge = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with forge.guard:
                    status, reply = forge.answer(
                        self.command, urlsplit(self.path), json.loads(body or "{}")
                    )
                content = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = answer

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        self.address = f"127.0.0.1:{self.server.server_port}"
        # Whatever else these programs would contact ends here too.
        proxy = f"http://{self.address}"
        world.env |= {
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "GH_HOST": HOSTS["github"],
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "0",
        }
        # Stands in for ssh: serves git@host:owner/repo.git from a folder.
        (world.base / "served").mkdir()
        (world.base / "served/acme").symlink_to("../remotes")
        (world.base / "served/guest").symlink_to("../forks")
        world.config(
            "core.sshCommand",
            script(world.base / "serve", f'cd {world.base}/served && exec sh -c "$2"'),
        )
        world.config("ssh.variant", "simple")
        world.config("protocol.ssh.allow", "always")
        self.log_in("dummy")

    def log_in(self, token):
        self.token = token
        self.world.env["GH_TOKEN"] = token
        host = (
            f"  {self.host}:\n    api_host: {self.address}\n    api_protocol: http\n    token: "
            f"'{token}'\n"
        )
        write(
            self.world.home / ".config/glab-cli/config.yml",
            f"check_update: false\ntelemetry: false\nhost: {self.host}\nhosts:\n{host}",
            0o600,
        )

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def repo(self, name, *args, **options):
        clone = self.world.repo(name, *args, **options)
        self.world.git(clone, "remote", "set-url", "origin", f"git@{self.host}:acme/{name}.git")
        return clone

    def add(self, project, branch, base="main", title="", body="", owner="acme", *, draft=False):
        number = len(self.pulls) + 1
        path = "pull" if self.kind == "github" else "-/merge_requests"
        url = f"https://{self.host}/{project}/{path}/{number}"
        self.pulls.append(
            {
                "project": project,
                "number": number,
                "url": url,
                "branch": branch,
                "base": base,
                "title": title,
                "body": body,
                "owner": owner,
                "draft": draft,
                "state": "open",
                "checks": None,
            }
        )
        return self.pulls[-1]

    def add_from_fork(self, name, branch, files):
        """A stranger's pull request, with the fork that it comes from."""
        world = self.world
        pull = self.add(f"acme/{name}", branch, owner="guest")
        seed = world.teammate(name, "scratch")
        fork = world.base / "forks" / f"{name}.git"
        pull["head"] = world.commit(seed, files)
        place = "pull" if self.kind == "github" else "merge-requests"
        world.git(seed, "push", "-q", "origin", f"HEAD:refs/{place}/{pull['number']}/head")
        world.git(seed, "init", "-q", "--bare", fork)
        world.git(seed, "push", "-q", fork, f"HEAD:refs/heads/{branch}")
        return pull

    def of(self, name):
        return [pull for pull in self.pulls if pull["project"] == f"acme/{name}"]

    def answer(self, method, url, data):
        if self.limited:
            return 403, {"message": "API rate limit exceeded"}
        if not self.token:
            return 401, {"message": "401 Unauthorized"}
        if url.path.endswith("/graphql"):
            return 200, self.github(
                re.search(r"(?:query|mutation) (\w+)", data["query"])[1],
                data.get("variables") or {},
            )
        return self.gitlab(method, url, data)

    def github(self, operation, values):
        def shown(pull):
            checks = (
                [
                    {
                        "__typename": "CheckRun",
                        "name": "ci",
                        "status": "COMPLETED",
                        "conclusion": "FAILURE",
                    }
                ]
                if pull["checks"]
                else []
            )
            return {
                **{key: pull[key] for key in ("number", "url", "body", "title")},
                "id": str(pull["number"]),
                "state": pull["state"].upper(),
                "isDraft": pull["draft"],
                "headRefName": pull["branch"],
                "baseRefName": pull["base"],
                "isCrossRepository": pull["owner"] != "acme",
                "headRepositoryOwner": {"login": pull["owner"]},
                "headRepository": {"name": pull["project"].split("/")[1]},
                "statusCheckRollup": {
                    "nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]
                },
            }

        name = values.get("repo") or values.get("name")
        pulls = self.of(name)
        given = values.get("input", {})
        if operation == "PullRequestCreate":
            owner, _, branch = given["headRefName"].rpartition(":")
            pull = self.add(
                f"acme/{given['repositoryId']}",
                branch,
                given["baseRefName"],
                given["title"],
                given["body"],
                owner or "acme",
                draft=given.get("draft", False),
            )
            return {
                "data": {
                    "createPullRequest": {
                        "pullRequest": {"id": str(pull["number"]), "url": pull["url"]}
                    }
                }
            }
        if operation == "PullRequestUpdate":
            self.edits += 1
            self.pulls[int(given["pullRequestId"]) - 1]["body"] = given["body"]
            return {"data": {"updatePullRequest": {"__typename": "UpdatePullRequestPayload"}}}
        if operation == "PullRequestByNumber":
            found = [shown(pull) for pull in pulls if pull["number"] == values["pr_number"]]
            missing = {
                "type": "NOT_FOUND",
                "message": "Could not resolve to a PullRequest with that number.",
            }
            return (
                {"data": {"repository": {"pullRequest": found[0]}}}
                if found
                else {"errors": [missing]}
            )
        if operation in ("PullRequestList", "PullRequestForBranch"):
            branch = values.get("headBranch") or values.get("headRefName")
            states = values.get("state") or values.get("states") or ["OPEN", "CLOSED", "MERGED"]
            nodes = [
                shown(p)
                for p in reversed(pulls)
                if p["branch"] == branch and p["state"].upper() in states
            ]
            return {
                "data": {"repository": {"pullRequests": {"totalCount": len(nodes), "nodes": nodes}}}
            }
        if operation == "RepositoryInfo":
            return {
                "data": {
                    "repository": {
                        "id": name,
                        "name": name,
                        "owner": {"login": "acme"},
                        "defaultBranchRef": {"name": "main"},
                        "viewerPermission": "WRITE",
                    }
                }
            }
        return {"data": {}}

    def project_id(self, path):
        if path not in self.projects:
            self.projects.append(path)
        return self.projects.index(path) + 1

    def gitlab(self, method, url, data):
        def shown(pull):
            return {
                "id": pull["number"],
                "iid": pull["number"],
                "web_url": pull["url"],
                "title": pull["title"],
                "description": pull["body"],
                "state": "opened" if pull["state"] == "open" else pull["state"],
                "draft": pull["draft"],
                "source_branch": pull["branch"],
                "target_branch": pull["base"],
                "source_project_id": self.project_id(
                    pull["project"].replace("acme", pull["owner"])
                ),
                "target_project_id": self.project_id(pull["project"]),
                "head_pipeline": {"id": 1, "status": "failed"} if pull["checks"] else None,
                "author": {"username": "test"},
            }

        match = re.fullmatch(r"/api/v4/projects/([^/]+)(/merge_requests)?(?:/(\d+))?", url.path)
        if not match:
            return 200, {}
        project = self.projects[int(match[1]) - 1] if match[1].isdecimal() else unquote(match[1])
        if not match[2]:
            address = f"https://{self.host}/{project}"
            return 200, {
                "id": self.project_id(project),
                "path_with_namespace": project,
                "default_branch": "main",
                "merge_requests_enabled": True,
                "merge_requests_access_level": "enabled",
                "web_url": address,
                "http_url_to_repo": f"{address}.git",
            }
        if method == "POST":
            draft = data["title"].startswith("Draft: ")
            return 201, shown(
                self.add(
                    project,
                    data["source_branch"],
                    data["target_branch"],
                    data["title"].removeprefix("Draft: "),
                    data["description"],
                    draft=draft,
                )
            )
        pulls = [pull for pull in reversed(self.pulls) if pull["project"] == project]
        if not match[3]:
            return 200, [
                shown(p) for p in pulls if [p["branch"]] == parse_qs(url.query)["source_branch"]
            ]
        for pull in pulls:
            if pull["number"] == int(match[3]):
                if method == "PUT":
                    self.edits += 1
                    pull["body"] = data["description"]
                return 200, shown(pull)
        return 404, {"message": "404 Not found"}
