"""`git poly demo`: three sample repos, with a git config of their own, in a temporary folder."""

import os
import shlex
import sys
import tempfile
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.errors import UsageError
from gitpolytree.git import config as git_config
from gitpolytree.git import samples
from gitpolytree.git.handle import Git
from gitpolytree.sets import lookup, servers
from gitpolytree.sets.context import Context

SET_NAME = "checkout-redesign"

_SAMPLES = {
    "api": {
        "server.py": """\
import importlib
import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

import pricing

CART = {"tea": 3.0, "scones": 4.5}


class Cart(BaseHTTPRequestHandler):
    def do_GET(self):
        importlib.reload(pricing)  # so that an edit to the library shows at once
        answer = {"items": list(CART), "total": pricing.total(CART.values())}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


HTTPServer(("localhost", int(os.environ["PORT"])), Cart).serve_forever()
""",
        "requirements.txt": "pricing>=1.0\n",
        "AGENTS.md": "Run with: git poly dev --detach\nKeep ../docs/cart.md true.\n",
        ".env": "PORT=8000\nPAYMENT_KEY=not-a-real-key\n",
    },
    "pricing": {
        "pricing.py": "def total(prices):\n    return sum(prices)\n",
        "pyproject.toml": '[project]\nname = "pricing"\nversion = "1.0"\n',
    },
    "docs": {"cart.md": "# The cart\n\n`GET /` answers with `items` and `total`.\n"},
}
_SETTINGS = {
    "user.name": "git poly demo",
    "user.email": "demo@example.invalid",
    "poly.root": "sets",
    # The library is published nowhere, so the server gets it only by being wired to it.
    "poly.repo.api.install": shlex.join([sys.executable, "-m", "venv", "--without-pip", ".venv"]),
    "poly.repo.api.dev": ".venv/bin/python -B server.py",
    "poly.repo.api.env": "PORT={port}",
    "poly.repo.pricing.install": "off",
    "poly.repo.docs.readOnly": "true",
}


class DemoRequest(NamedTuple):
    agent: str | None = None
    launch: bool = True
    has_terminal: bool = True


class DemoResult(NamedTuple):
    folder: str
    env: dict[str, str]  # with these variables, git sees only the demo's config


def run(request: DemoRequest) -> DemoResult:
    """Make the repos. The set is then made by `new`, as a user would."""
    if request.agent and not request.launch:
        raise UsageError("--agent has no effect with --no-launch", "leave out one of them")
    if request.agent and not request.has_terminal:
        raise UsageError("--agent has no effect without a terminal", "leave it out")

    folder = os.path.realpath(tempfile.mkdtemp(prefix="git-poly-demo-"))
    config_file = os.path.join(folder, "gitconfig")
    env = {"GIT_CONFIG_GLOBAL": config_file, "GIT_CONFIG_NOSYSTEM": "1"}
    for key, value in _SETTINGS.items():
        git_config.write(config_file, key, value, repeats=False)

    for name, contents in _SAMPLES.items():
        clone = os.path.join(folder, name)
        for path, content in {**contents, ".gitignore": ".env\n.venv/\n__pycache__/\n"}.items():
            files.write(os.path.join(clone, path), content)
        remote = os.path.join(folder, "remotes", f"{name}.git")
        samples.make_repo(Git(clone, hooks=False, env=env), f"Start {name}", remote)
        git_config.write(config_file, "poly.repo", name, repeats=True)
    return DemoResult(folder, env)


def stop_servers(ctx: Context) -> bool:
    """Outside the demo's shell, `stop` does not find its sets. Returns whether any was running."""
    records = lookup.recorded(ctx).records
    stopped = [name for record in records for name in servers.stop(record, dry_run=False)]
    return bool(stopped)
