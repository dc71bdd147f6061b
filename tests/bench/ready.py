"""Until a set is ready to run, against its install alone, with a warm cache.

`ready.py prepare` locks the project and fills the caches, which needs the registry. The timed part
is offline.
"""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"
PREPARED = CACHE / "bench/ready"
PROGRAMS = f"{CACHE}/tools/bin:{CACHE}/node/node_modules/.bin"
CACHES = {
    "npm_config_cache": str(PREPARED / "npm-cache"),
    "npm_config_update_notifier": "false",
    "YARN_CACHE_FOLDER": str(PREPARED / "yarn-cache"),
}
# About 14,000 files in 140 MB.
DEPENDENCIES = {
    "date-fns": "2.30.0",
    "eslint": "8.57.1",
    "express": "4.21.2",
    "jest": "29.7.0",
    "lodash": "4.17.21",
    "react": "18.3.1",
    "react-dom": "18.3.1",
    "typescript": "5.6.3",
    "vite": "5.4.11",
}
INSTALLS = {
    "npm": "npm ci --prefer-offline --no-audit --no-fund",
    "yarn": "yarn install --frozen-lockfile",
}
numbers = itertools.count()


def prepare():
    for tool in INSTALLS:
        project = PREPARED / tool
        if list(project.glob("*lock*")):
            continue
        project.mkdir(parents=True, exist_ok=True)
        manifest = {"name": "app", "private": True, "dependencies": DEPENDENCIES}
        (project / "package.json").write_text(json.dumps(manifest))
        env = os.environ | CACHES | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
        env["npm_config_omit_lockfile_registry_resolved"] = "false"  # as in most projects
        # Yarn has a registry of its own, which the machine may not reach.
        registry = ["--registry", registry_address(env)]
        subprocess.run([tool, "install", "--silent", *registry], cwd=project, env=env, check=True)
        shutil.rmtree(project / "node_modules")


def registry_address(env):
    asked = ["npm", "config", "get", "registry"]
    return subprocess.run(asked, env=env, capture_output=True, text=True).stdout.strip()


def with_project(kind, tool):
    """A fleet of one repo that holds the project."""
    fleet = kind(kind.tool, 1, 200)
    fleet.env |= CACHES | {"npm_config_offline": "true", "npm_config_audit": "false"}
    fleet.env["PATH"] = fleet.env["PATH"].replace(":", f":{PROGRAMS}:", 1)
    (fleet.home / ".yarnrc").write_text("disable-self-update-check true\n--install.offline true\n")
    clone = fleet.code / fleet.names[0]
    shutil.copytree(PREPARED / tool, clone, dirs_exist_ok=True)
    fleet.run("sh", "-c", "git add -A && git commit -qm project && git push -q", cwd=clone)
    fleet.configure()
    return fleet


def new(fleet):
    name = f"set{next(numbers)}"
    elapsed = fleet.run(*fleet.commands(name)["new"].split())
    assert list((fleet.home / fleet.sets / name).rglob("node_modules/.bin/vite")), fleet.tool
    return elapsed


def wait_for_spare(fleet):
    deadline = time.monotonic() + 300
    while not (spares := list(fleet.home.glob("polytree/.poly/installs/*/spare"))):
        assert time.monotonic() < deadline, "no spare copy was made"
        time.sleep(0.1)
    return spares[0]


def contestants(tool, ours, peer):
    """Each one ends with no background work left, which would slow the next one down."""

    def alone():
        folder = shutil.copytree(PREPARED / tool, ours.home / f"alone{next(numbers)}")
        return ours.run(*INSTALLS[tool].split(), cwd=folder)

    def later_set():
        elapsed = new(ours)
        wait_for_spare(ours)
        return elapsed

    def without(folder):
        folder.rename(ours.home / f"aside{next(numbers)}")
        return later_set()

    later_set()
    return {
        "the install alone": alone,
        "spawnpoint": lambda: new(peer),
        "new, first set": lambda: without(ours.home / "polytree/.poly/installs"),
        "new, later set": later_set,
        "new, before the spare is made": lambda: without(wait_for_spare(ours)),
    }


def main():
    from fleet import ROUNDS, row  # noqa: PLC0415 - these need the benchmark's environment
    from peers import Ours, Spawnpoint  # noqa: PLC0415

    row("ms", "median", "least", "most", "vs install")
    for tool in INSTALLS:
        fleets = [with_project(kind, tool) for kind in (Ours, Spawnpoint)]
        timed = contestants(tool, *fleets)
        names = list(timed)
        times = {name: [] for name in names}
        for number in range(ROUNDS):
            for name in names[number % len(names) :] + names[: number % len(names)]:
                times[name].append(timed[name]())
        install = statistics.median(times["the install alone"])
        for name, values in times.items():
            median = statistics.median(values)
            row(f"{tool}: {name}", median, min(values), max(values), f"{install / median:.1f}x")
        for fleet in fleets:
            fleet.close()


if __name__ == "__main__" and sys.argv[1:] == ["prepare"]:
    prepare()
