"""The commands that run a project's own install scripts, once a reused tree is in place."""

from gitpolytree.provision.installers import Installer
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.provision.reuse.project import LIFECYCLE, NodeProject
from gitpolytree.provision.reuse.toolchain import Toolchain

# npm runs these whenever it has changed node_modules, and before the others.
_AFTER_A_CHANGE = ("predependencies", "dependencies", "postdependencies")


def commands(project: NodeProject, toolchain: Toolchain, installer: Installer) -> list[list[str]]:
    """The arguments for each run of the tool."""
    if project.tool == "yarn":
        # It finds nothing to install, and runs the scripts.
        return [installer.arguments] if project.has_lifecycle else []
    if not toolchain.runs_scripts:
        return []
    for name in _AFTER_A_CHANGE:
        if name in project.scripts:
            raise DoubtError(f"the project has a {name} script")

    # `npm run NAME` also runs preNAME and postNAME. That has to add up to what `npm ci` runs.
    wanted = [name for name in LIFECYCLE if name in project.scripts]
    companions = {f"{when}{name}" for name in wanted for when in ("pre", "post")}
    named = [name for name in wanted if name not in companions]
    would_run = [each for name in named for each in (f"pre{name}", name, f"post{name}")]
    if [name for name in would_run if name in project.scripts] != wanted:
        raise DoubtError("`npm run` would run more scripts than an install does")
    for name in wanted:
        if "npm_command" in str(project.scripts[name]):
            raise DoubtError(f"the {name} script can tell `npm run` from an install")
    return [["run", name] for name in named]
