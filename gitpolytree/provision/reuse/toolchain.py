"""What an install takes from the machine: the tools' versions and settings, and the platform.

The tools are asked in the project's folder, as a version manager may choose them by it, and as
only they know all the files and variables that their settings come from.
"""

import json
import os
import re
from typing import NamedTuple

from gitpolytree import files, parallel, process
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.provision.reuse.project import NodeProject
from gitpolytree.sets.stored import Json

# Those that the tools read, and those that the install scripts named in vetting.py read.
_VARIABLES = re.compile(
    r"(npm_config|yarn|node|corepack|esbuild|sharp|swc|napi|pkg_config)_.*|CI|CC|CXX", re.I
)
_ASK_NODE = """JSON.stringify({
    versions: process.versions, program: process.execPath,
    platform: process.platform, arch: process.arch})"""
# With these, an install does more than fill node_modules, or less than a whole install.
_UNUSUAL_SETTINGS = ("yarn-offline-mirror", "dry-run", "global", "workspace", "workspaces")


class Toolchain(NamedTuple):
    platform: str  # as packages for one platform have it in their names, such as linux-x64
    libc: str  # the version of glibc, if that is what the machine has
    settings: Json
    facts: Json  # all that has to be equal; it may hold tokens, so only its digest is stored

    @property
    def runs_scripts(self) -> bool:
        return self.settings.get("ignore-scripts") is not True


def ask(runner: Runner, project: NodeProject, tool: str) -> Toolchain:
    """`tool` is where npm or Yarn is."""
    changes = runner.environment(tool, project.folder)

    def answer(argv: list[str]) -> str:
        timeout = runner.config.number("hookTimeout") or None
        result = process.run(
            argv, cwd=project.folder, env=changes, own_session=True, timeout=timeout
        )
        if result.code:
            raise DoubtError(f"{argv[0]} did not tell its settings")
        return result.text

    questions = [["node", "-p", _ASK_NODE], [tool, "config", "list", "--json"]]
    from_node, from_tool = parallel.run_all(answer, questions, len(questions))
    try:
        node = json.loads(from_node)
        platform = f"{node['platform']}-{node['arch']}"
        layers = _npm_settings(from_tool) if project.tool == "npm" else _yarn_settings(from_tool)
    except (ValueError, TypeError, LookupError):
        raise DoubtError(f"cannot read the settings of node and {project.tool}") from None

    for name in _UNUSUAL_SETTINGS:
        if any(layer.get(name) for layer in layers):
            raise DoubtError(f"{name} is set")
    variables = process.environment(changes)
    system = os.uname()
    facts = {
        "node": node,
        "tool": os.path.realpath(tool),
        "settings": layers,
        "variables": {name: variables[name] for name in variables if _VARIABLES.fullmatch(name)},
        "system": [system.sysname, system.release, system.machine, _glibc()],
        "user": [os.geteuid(), os.getegid(), files.UMASK],
    }
    return Toolchain(platform, _glibc(), layers[0], facts)


def _npm_settings(answer: str) -> list[Json]:
    settings = json.loads(answer)
    if not settings["npm-version"]:
        raise ValueError
    return [settings]


def _yarn_settings(answer: str) -> list[Json]:
    """Its own, which name its version, and then those that it takes from npm."""
    lines = [json.loads(line) for line in answer.splitlines()]
    layers = [dict(line["data"]) for line in lines if line["type"] == "inspect"]
    if not str(layers[0]["user-agent"]).startswith("yarn/1."):
        raise ValueError
    layers[0].pop("lastUpdateCheck", None)
    return layers


def _glibc() -> str:
    try:
        return os.confstr("CS_GNU_LIBC_VERSION") or ""
    except (ValueError, OSError):
        return ""
