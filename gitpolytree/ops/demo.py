"""Three sample repos, with a git config of their own, in a temporary folder."""

import os
import tempfile

from gitpolytree import files
from gitpolytree.git import config as git_config
from gitpolytree.git.run import NO_HOOKS, git

_SAMPLES = {
    "api": {
        "server.py": """\
import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer


class Cart(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"items": ["tea", "scones"], "total": 7.5}).encode())


HTTPServer(("localhost", int(os.environ["PORT"])), Cart).serve_forever()
""",
        "AGENTS.md": "Run with: env $(cat .env) python3 server.py\nKeep ../docs/cart.md true.\n",
        ".env": "PORT=8000\nPAYMENT_KEY=not-a-real-key\n",
    },
    "web": {
        "page.py": """\
import json
import os
from urllib.request import urlopen

cart = json.load(urlopen(os.environ["API_URL"]))
print(f"<h1>{len(cart['items'])} items: {cart['total']:.2f}</h1>")
""",
        "AGENTS.md": "Run with: env $(cat .env) python3 page.py\n",
        ".env": "API_URL=http://localhost:8000\n",
    },
    "docs": {"cart.md": "# The cart\n\n`GET /` answers with `items` and `total`.\n"},
}
_SETTINGS = {
    "user.name": "git poly demo",
    "user.email": "demo@example.invalid",
    "poly.root": "sets",
    "poly.repo.api.env": "PORT={port}",
    "poly.repo.web.env": "API_URL=http://localhost:{port:api}",
    "poly.repo.docs.readOnly": "true",
}


def create() -> tuple[str, dict[str, str]]:
    """The folder, and the environment in which git sees only the demo's config."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="git-poly-demo-"))
    env = {"GIT_CONFIG_GLOBAL": os.path.join(folder, "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
    scope = ["--file", env["GIT_CONFIG_GLOBAL"]]
    for key, value in _SETTINGS.items():
        git_config.write(folder, scope, key, value, repeats=False)
    for name, contents in _SAMPLES.items():
        clone, remote = os.path.join(folder, name), os.path.join(folder, "remotes", f"{name}.git")
        for path, content in {**contents, ".gitignore": ".env\n"}.items():
            files.write(os.path.join(clone, path), content)
        for args in (
            ("init", "--quiet", "--initial-branch=main"),
            ("add", "--all"),
            ("commit", "--quiet", "-m", f"Start {name}"),
            ("clone", "--quiet", "--bare", ".", remote),
            ("remote", "add", "--fetch", "--master=main", "origin", remote),
        ):
            git(clone, *NO_HOOKS, *args, env=env)
        git_config.write(folder, scope, "poly.repo", name, repeats=True)
    return folder, env
