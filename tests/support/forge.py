"""As much of GitHub's and GitLab's APIs as the real gh and glab use, on the loopback address."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from support import github_api, gitlab_api
from support.github_api import RefusalError
from support.world import PROJECT, script, write

HOSTS = {"github": "github.localhost", "gitlab": "gitlab.example.test"}
DEBIANS_GH = PROJECT / ".cache/debian-gh/usr/bin/gh"

# A pull request's "checks" is passing, failing or pending, or for GitHub a list of runs.
# Its "obstacle" is one of these, as GitHub and as GitLab say it.
OBSTACLES = {
    None: ("CLEAN", "mergeable"),
    "conflict": ("DIRTY", "conflict"),
    "behind": ("BEHIND", "need_rebase"),
    "review": ("BLOCKED", "not_approved"),
    "unknown": ("UNKNOWN", "checking"),  # only the first time that it is asked
}

on_github = pytest.mark.parametrize("forge", ["github"], indirect=True)


class Forge:
    def __init__(self, world, kind):
        self.world, self.kind, self.host = world, kind, HOSTS[kind]
        self.pulls, self.projects = [], []
        self.limited = False
        self.edits = 0
        self.methods = ["merge", "squash", "rebase"]  # those that the repos allow
        self.may_merge = True
        self.merged = []  # the pull requests, in order
        self.before_merge = lambda pull: None  # it may raise RefusalError
        self.has_queue = False  # a merge is accepted, and does not happen
        self.too_quick = 0  # how many more creations are turned away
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

            do_GET = do_POST = do_PUT = do_PATCH = answer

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

    def use_debians_gh(self):
        """It is some years older than the one that the other tests use."""
        assert DEBIANS_GH.exists(), "Debian's gh is missing; tests/install unpacks it"
        (self.world.bin / "gh").unlink()
        (self.world.bin / "gh").symlink_to(DEBIANS_GH)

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
                "obstacle": None,
                "merge_commit": None,
                "created": time.monotonic(),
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

    def fork(self, name):
        """Give the clone the remotes that `gh repo fork` leaves it with."""
        world, clone = self.world, self.world.code / name
        fork = world.base / "forks" / f"{name}.git"
        world.git(world.base, "clone", "-q", "--bare", world.remote(name), fork)
        world.git(clone, "remote", "rename", "origin", "upstream")
        world.git(clone, "remote", "add", "-f", "origin", f"git@{self.host}:guest/{name}.git")
        world.git(clone, "config", "remote.upstream.gh-resolved", "base")
        return fork

    def head(self, pull):
        """The commit that a pull request is at, or nothing if its branch was never pushed."""
        if "head" in pull:
            return pull["head"]
        repo = self.world.base / "served" / pull["owner"] / f"{pull['project'].split('/')[1]}.git"
        words = ("rev-parse", "-q", "--verify", f"refs/heads/{pull['branch']}")
        return self.world.git(repo, *words, code=None) if repo.exists() else ""

    def merge(self, pull, method="merge", expected=None):
        """Change the served repo, as the forge's button does."""
        self.before_merge(pull)
        head = self.head(pull)
        if expected and expected != head:
            raise RefusalError("Head branch was modified. Review and try the merge again.")
        if self.has_queue:
            return
        world, name = self.world, pull["project"].split("/")[1]
        seed = world.teammate(name, pull["base"])
        world.git(seed, "fetch", "-q", world.base / "served" / pull["owner"] / f"{name}.git", head)
        if method == "squash":
            world.git(seed, "merge", "-q", "--squash", head)
            world.git(seed, "commit", "-q", "-m", f"{pull['title']} (#{pull['number']})")
        elif method == "rebase":
            world.git(seed, "cherry-pick", "-x", f"HEAD..{head}")
        else:
            world.git(seed, "merge", "-q", "--no-ff", "-m", f"Merge #{pull['number']}", head)
        world.git(seed, "push", "-q", "origin", pull["base"])
        pull.update(state="merged", head=head, merge_commit=world.head(seed))
        self.merged.append(pull)

    def edit(self, pull, **fields):
        self.edits += 1
        pull.update({name: value for name, value in fields.items() if value is not None})

    def obstacle(self, pull, *, is_asked):
        found = pull["obstacle"]
        if found == "unknown" and is_asked:
            pull["obstacle"] = None
        return OBSTACLES[found]

    def answer(self, method, url, data):
        if self.limited:
            return 403, {"message": "API rate limit exceeded"}
        if not self.token:
            return 401, {"message": "401 Unauthorized"}
        if url.path.endswith("/graphql"):
            try:
                return 200, {
                    "data": github_api.answer(self, data["query"], data.get("variables") or {})
                }
            except RefusalError as refusal:
                return 200, {"errors": [{"message": str(refusal)}]}
        if method == "PATCH":
            project, number = re.search(r"repos/(.+)/pulls/(\d+)", url.path).groups()
            pull = self.pulls[int(number) - 1]
            if pull["project"] != project:
                return 404, {"message": "Not Found"}
            self.edit(pull, **data)
            return 200, {}
        try:
            return gitlab_api.answer(self, method, url, data)
        except RefusalError as refusal:
            return 409, {"message": str(refusal)}
