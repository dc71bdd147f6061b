"""Setups that are done anew in each set: alone, by `new`, and as a plain copy of their result.

The copy shows the most that reuse could save. `not_reused.py prepare` locks the projects and fills
the caches, which needs the registries. The timed part is offline.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys

from ready import CACHE, DEPENDENCIES, PREPARED, PROGRAMS

PATH = f"{CACHE}/bench/uv/bin:{CACHE}/bench/poetry/bin:{PROGRAMS}"
WHEELS = PREPARED / "wheels"
CACHES = {
    "UV_CACHE_DIR": str(PREPARED / "uv-cache"),
    "UV_PYTHON": sys.executable,
    "POETRY_CACHE_DIR": str(PREPARED / "poetry-cache"),
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "POETRY_KEYRING_ENABLED": "false",
    "npm_config_store_dir": str(PREPARED / "pnpm-store"),
    "npm_config_cache_dir": str(PREPARED / "pnpm-cache"),
}
OFFLINE = {"UV_OFFLINE": "1", "npm_config_offline": "true"}
PYTHON_DEPENDENCIES = ("django==5.1.4", "pandas==2.2.3", "sympy==1.13.3")
# The command that locks, the one that installs, and the folder that it fills.
TOOLS = {
    "uv": ("uv sync", "uv sync --frozen", ".venv"),
    "poetry": ("poetry install", "poetry install --no-interaction", ".venv"),
    "pnpm": ("pnpm install", "pnpm install --frozen-lockfile", "node_modules"),
}
numbers = itertools.count()


def manifest(tool):
    if tool == "pnpm":
        return "package.json", json.dumps({"private": True, "dependencies": DEPENDENCIES})
    # Poetry has no offline mode, so both Python projects name their wheels as files.
    wheels = [f"{path.name.split('-')[0]} @ {path.as_uri()}" for path in WHEELS.glob("*.whl")]
    python = f"==3.{sys.version_info.minor}.*"
    project = f'name = "app"\nversion = "1"\nrequires-python = "{python}"\ndependencies = {wheels}'
    return "pyproject.toml", f"[project]\n{project}\n[tool.poetry]\npackage-mode = false\n"


def prepare():
    if not WHEELS.exists():
        pip = CACHE / "bench/uv/bin/pip"
        subprocess.run([pip, "download", "-q", "-d", WHEELS, *PYTHON_DEPENDENCIES], check=True)
    env = os.environ | CACHES | {"PATH": f"{PATH}:{os.environ['PATH']}"}
    for tool, (lock, _, folder) in TOOLS.items():
        project = PREPARED / tool
        if not list(project.glob("*lock*")):
            project.mkdir(exist_ok=True)
            name, content = manifest(tool)
            (project / name).write_text(content)
            subprocess.run(lock.split(), cwd=project, env=env, stdout=sys.stderr, check=True)
            shutil.rmtree(project / folder)
    # Poetry locks a path as seen from the project, which is about to be copied elsewhere.
    lockfile = PREPARED / "poetry/poetry.lock"
    lockfile.write_text(lockfile.read_text().replace('"../wheels/', f'"{WHEELS}/'))


def with_project(fleet, tool):
    fleet.env |= CACHES | OFFLINE
    fleet.env["PATH"] = fleet.env["PATH"].replace(":", f":{PATH}:", 1)
    shutil.copytree(PREPARED / tool, fleet.code / "r000", dirs_exist_ok=True)
    return TOOLS[tool][1:]


def with_submodule(fleet, library):
    fleet.run("git", "config", "--global", "protocol.file.allow", "always")
    remote = library.home / "remotes/r000"
    fleet.run("git", "submodule", "add", "-q", f"file://{remote}", "lib", cwd=fleet.code / "r000")
    return "git submodule update --init", "lib"


def contestants(fleet, command, folder):
    clone = fleet.code / "r000"
    fleet.run("sh", "-c", "git add -A && git commit -qm project && git push -q", cwd=clone)

    def alone():
        place = fleet.home / f"alone{next(numbers)}"
        fleet.run("git", "worktree", "add", "--detach", place, cwd=clone)
        return fleet.run(*command.split(), cwd=place)

    def new(name=None):
        name = name or f"set{next(numbers)}"
        elapsed = fleet.poly("new", name, "--no-launch")
        assert list((fleet.home / "polytree" / name / "r000" / folder).iterdir())
        return elapsed

    def copy():
        return fleet.run("cp", "-a", f"polytree/first/r000/{folder}", f"copy{next(numbers)}")

    new("first")
    return {"alone": alone, "new": new, "copy": copy}


def main():
    from fleet import alternate, ours, row  # noqa: PLC0415 - it needs the benchmark's environment

    row("medians, ms", "alone", "new", "a copy")
    for tool in TOOLS:
        fleet = ours(1, 200)
        row(tool, *alternate(contestants(fleet, *with_project(fleet, tool))).values())
        fleet.close()
    fleet, library = ours(1, 200), ours(1, 7000)
    times = alternate(contestants(fleet, *with_submodule(fleet, library)))
    row("a submodule of 7,000 files", *times.values())
    fleet.close()
    library.close()


if __name__ == "__main__" and sys.argv[1:] == ["prepare"]:
    prepare()
