"""Installing a member's dependencies, when its lockfiles say that it is due."""

import os
from collections.abc import Sequence

from gitpolytree.config.settings import Config
from gitpolytree.provision import installers
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.installers import Installer, Project
from gitpolytree.sets import placed_files, setup_state
from gitpolytree.sets.setup_state import UNFINISHED, Installed

_OFF = ("off", "false", "no", "none")
_AUTO = ("auto", "true", "yes", "on")


def install(runner: Runner, config: Config) -> list[str]:
    """Returns what was run."""
    choice = config.get("install")
    found = installers.detect(runner.member.path)
    is_auto = choice.lower() in _AUTO
    if choice.lower() in _OFF or (is_auto and not found):
        setup_state.forget_install(runner.record.paths.member(runner.member.name))
        return []
    if is_auto:
        return _run_installers(runner, found)
    return _run_own_command(runner, choice, found)


def planned(config: Config, projects: Sequence[Project]) -> list[str]:
    """The commands that a first install would run."""
    choice = config.get("install")
    if choice.lower() in _OFF:
        return []
    if choice.lower() not in _AUTO:
        return [choice]
    return [project.label(installer) for project in projects for installer in project.installers]


def _digests(runner: Runner, found: Sequence[Installer]) -> dict[str, str]:
    lockfiles = [installer.lockfile for installer in found]
    return {name: setup_state.lockfile_digest(runner.member, name) for name in lockfiles}


def _run_own_command(runner: Runner, command: str, found: Sequence[Installer]) -> list[str]:
    """The user's command takes the place of all installers, and is due when any lockfile is."""
    paths = runner.record.paths.member(runner.member.name)
    digests = _digests(runner, found)
    last = setup_state.read_installed(paths)
    is_current = all(last.lockfiles.get(name) == digest for name, digest in digests.items())
    if last.command == command and is_current:
        return []
    if _skips_for_a_link(runner, "the install", placed_files.INSTALL_FOLDERS):
        return []

    for installer in found:
        if installer.folder:
            placed_files.ignore_folder(runner.member, installer.folder)
    setup_state.write_installed(paths, Installed(UNFINISHED, {}))
    try:
        runner.shell("install", command)
    finally:
        # Only now can we see which folders a command that we do not know has filled.
        placed_files.keep_ignored(runner.record, runner.member)
    setup_state.write_installed(paths, Installed(command, digests))
    return ["install"]


def _run_installers(runner: Runner, found: Sequence[Installer]) -> list[str]:
    member = runner.member
    paths = runner.record.paths.member(member.name)
    digests = _digests(runner, found)
    last = setup_state.read_installed(paths)
    lockfiles = {}
    if last.command is None:
        lockfiles = {name: digest for name, digest in last.lockfiles.items() if name in digests}

    due = [each for each in found if lockfiles.get(each.lockfile) != digests[each.lockfile]]
    oldest = None
    if any(installer.folder and installer not in due for installer in found):
        oldest = last.oldest or setup_state.installed_at(paths)

    def remember(lockfile: str, digest: str) -> None:
        lockfiles[lockfile] = digest
        setup_state.write_installed(paths, Installed(None, lockfiles, oldest))

    done = []
    for installer in due:
        tool = _usable_tool(runner, installer)
        if not tool:
            continue
        if installer.folder:
            placed_files.ignore_folder(member, installer.folder)
        remember(installer.lockfile, UNFINISHED)
        runner.run(installer.label, [tool, *installer.arguments], installer.env)
        remember(installer.lockfile, digests[installer.lockfile])
        done.append(installer.label)
    return done


def _usable_tool(runner: Runner, installer: Installer) -> str | None:
    """The program to run, or None after telling the user why this install is skipped."""
    what = f"`{installer.label}`"
    tool = runner.find(installer.tool)
    if not tool:
        reason = f"{installer.tool} is not installed"
        runner.events.note(f"{runner.member.name}: skipping {what}: {reason}")
        return None
    if installer.folder and _skips_for_a_link(runner, what, [installer.folder]):
        return None
    return tool


def _skips_for_a_link(runner: Runner, what: str, folders: Sequence[str]) -> bool:
    """We never install through a link, because `npm ci` would empty the clone's own folder."""
    member = runner.member
    placed = placed_files.listed(runner.record.paths.member(member.name))
    for path in (*folders, *placed):
        if os.path.basename(path) in folders and os.path.islink(os.path.join(member.path, path)):
            runner.events.note(f"{member.name}: skipping {what}, because {path} is a link")
            return True
    return False
