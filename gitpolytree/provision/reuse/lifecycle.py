"""The commands that run a project's own install scripts, once a reused tree is in place."""

from gitpolytree.provision.installers import Installer
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.provision.reuse.project import LIFECYCLE, NodeProject
from gitpolytree.provision.reuse.toolchain import Toolchain


def commands(project: NodeProject, toolchain: Toolchain, installer: Installer) -> list[list[str]]:
    """The arguments for each run of the tool."""
    if not project.has_lifecycle:
        return []
    if project.tool == "yarn":
        return [installer.arguments]  # it finds nothing to install, and runs the scripts
    if not toolchain.runs_scripts:
        return []

    # `npm run NAME` also runs preNAME and postNAME. That has to add up to what `npm ci` runs.
    wanted = [name for name in LIFECYCLE if name in project.scripts]
    companions = {f"{when}{name}" for name in wanted for when in ("pre", "post")}
    named = [name for name in wanted if name not in companions]
    would_run = [each for name in named for each in (f"pre{name}", name, f"post{name}")]
    if [name for name in would_run if name in project.scripts] != wanted:
        raise DoubtError("`npm run` would run more scripts than an install does")
    return [["run", name] for name in named]
