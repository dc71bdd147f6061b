"""A guess at the command that runs a repo's server. It is only ever shown, and never run."""

import json
import os
import re
import shlex
from os.path import join

from gitpolytree import files
from gitpolytree.provision import installers
from gitpolytree.provision.installers import Language

_SCRIPTS = ("dev", "start", "serve")
# These pay no heed to PORT, or let a port in the script win over it.
_NEEDS_PORT_FLAG = re.compile(r"\b(astro|ng|next|nuxt|nuxi|webpack|vue-cli-service|wrangler)\b")
_PYTHON_APPS = ("main.py", "app.py", "wsgi.py", "app/main.py", "app/__init__.py", "src/main.py")
_PYTHON_APP = re.compile(
    r"^\s*(\w+)(?:\s*:\s*\w+)?\s*=\s*(?:\w+\.)?(FastAPI|Starlette|Flask)\(", re.M
)

# The last resort: a file, and the command that it suggests.
_BY_FILE = (
    ("bin/rails", "bin/rails server --port {port}"),
    ("artisan", "php artisan serve --port {port}"),
    ("main.go", "go run ."),
    ("src/main.rs", "cargo run"),
    ("compose.yaml", "docker compose up"),
    ("compose.yml", "docker compose up"),
    ("docker-compose.yaml", "docker compose up"),
    ("docker-compose.yml", "docker compose up"),
    ("index.html", "python3 -m http.server --bind 127.0.0.1 {port}"),
)


def guess(worktree: str) -> str | None:
    if command := _in_folder(worktree, ""):
        return command
    for project in installers.projects(worktree):
        if command := _in_folder(join(worktree, project.folder), ".venv/bin/"):
            return f"cd {shlex.quote(project.folder)} && {command}"
    return None


def _in_folder(folder: str, python_tools: str) -> str | None:
    """`python_tools` goes before a program of the folder's virtualenv, if that is not on PATH."""
    if python := _python(folder):
        return python_tools + python
    if node := _node(folder):
        return node
    for name in ("Procfile.dev", "Procfile"):
        if web := re.search(r"^web:\s*(.+)", _read(folder, name), re.M):
            return web[1].strip()
    if target := re.search(r"^(dev|serve|run):", _read(folder, "Makefile"), re.M):
        return f"make {target[1]}"
    return next((command for name, command in _BY_FILE if os.path.isfile(join(folder, name))), None)


def _read(folder: str, name: str) -> str:
    return files.read_plain_file(join(folder, name))


def _python(folder: str) -> str | None:
    if os.path.isfile(join(folder, "manage.py")):
        return "python manage.py runserver {port}"
    for name in _PYTHON_APPS:
        if app := _PYTHON_APP.search(_read(folder, name)):
            module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            if app[2] == "Flask":
                return f"flask --app {module} run --reload --port {{port}}"
            return f"uvicorn {module}:{app[1]} --reload --port {{port}}"
    return None


def _node(folder: str) -> str | None:
    try:
        scripts = dict(json.loads(os.fsencode(_read(folder, "package.json")))["scripts"])
    except (ValueError, TypeError, KeyError):
        return None
    name = next((each for each in _SCRIPTS if each in scripts), None)
    if not name:
        return None

    tools = [each.tool for each in installers.detect(folder) if each.language is Language.NODE]
    tool = tools[0] if tools else "npm"
    command = f"{tool} run {name}"
    separator = " --" if tool == "npm" else ""
    if re.search(r"\bvite\b(?! build)", str(scripts[name])):
        return f"{command}{separator} --port {{port}} --strictPort"
    if _NEEDS_PORT_FLAG.search(str(scripts[name])):
        return f"{command}{separator} --port {{port}}"
    return command
