"""Installing a member's dependencies, when its lockfiles say that it is due."""

import os

from gitpolytree import files
from gitpolytree.config.settings import Config
from gitpolytree.git import ignore
from gitpolytree.provision import installers, state
from gitpolytree.provision.commands import Runner, find_tool

_OFF = ("off", "false", "no", "none")
_AUTO = ("auto", "true", "yes", "on")
_UNFINISHED = "unfinished"


def install(runner: Runner, config: Config, in_container: bool) -> list[str]:
    """Returns what was run."""
    record, member = runner.record, runner.member
    choice = config.get("install")
    command = None if choice.lower() in _AUTO else choice
    found = installers.detect(member.path)
    if choice.lower() in _OFF or not (found or command):
        files.discard(record.member_state(member.name, state.INSTALLED))
        return []
    was = state.read(record, member, state.INSTALLED)
    digests = {i.lockfile: state.lockfile_digest(member, i.lockfile) for i in found}
    same_way = was.get("command") == command
    installed = {k: v for k, v in was.get("lockfiles", {}).items() if k in digests and same_way}
    due = [i for i in found if installed.get(i.lockfile) != digests[i.lockfile]]

    def remember(lockfiles: dict[str, str], how: str | None) -> None:
        installed.update(lockfiles)
        state.write(record, member, state.INSTALLED, {"command": how, "lockfiles": installed})

    if command:
        if (same_way and not due) or _is_linked(runner, "the install", "node_modules", ".venv"):
            return []
        remember({}, _UNFINISHED)
        runner.shell("install", command)
        remember(digests, command)
        return ["install"]
    done = []
    for installer in due:
        tool = installer.tool if in_container else find_tool(installer.tool)
        if not tool:
            runner.events.note(
                f"{member.name}: skipping `{installer.label}`: {installer.tool} is not installed"
            )
        elif not _is_linked(runner, f"`{installer.label}`", installer.folder):
            if installer.folder:
                ignore.ensure_ignored(member.source, member.path, [f"{installer.folder}/"])
            remember({installer.lockfile: _UNFINISHED}, None)
            runner.run(installer.label, [tool, *installer.command.split()[1:]], dict(installer.env))
            remember({installer.lockfile: digests[installer.lockfile]}, None)
            done.append(installer.label)
    return done


def _is_linked(runner: Runner, what: str, *folders: str) -> bool:
    """Never install through a link: `npm ci` would empty the clone's own folder."""
    member = runner.member
    made = state.read(runner.record, member, state.STEPS).get("links", ())
    for path in (*folders, *made):
        if (
            path
            and os.path.basename(path) in folders
            and os.path.islink(os.path.join(member.path, path))
        ):
            runner.events.note(f"{member.name}: skipping {what}, because {path} is a link")
            return True
    return False
