"""Installing a member's dependencies, when its lockfiles or its folders say that it is due."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import join

from gitpolytree import files
from gitpolytree.config.settings import Config, xdg
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.installers import Installer, Project
from gitpolytree.provision.reuse import installing as reusing
from gitpolytree.sets import install_times, placed_files, setup_state
from gitpolytree.sets.model import Member
from gitpolytree.sets.setup_state import UNFINISHED, Installed

_OFF = ("off", "false", "no", "none")
_AUTO = ("auto", "true", "yes", "on")


def is_auto(config: Config) -> bool:
    return config.get("install").lower() in _AUTO


def own_command(config: Config) -> str | None:
    choice = config.get("install")
    return None if choice.lower() in (*_OFF, *_AUTO) else choice


def install(runner: Runner, config: Config, projects: Sequence[Project]) -> list[str]:
    """Returns what was run."""
    if command := own_command(config):
        return _run_own_command(runner, command, projects)
    if is_auto(config) and projects:
        return _run_installers(runner, projects)
    setup_state.forget_install(runner.record.paths.member(runner.member.name))
    return []


def planned(config: Config, projects: Sequence[Project]) -> list[str]:
    """The commands that a first install would run."""
    if command := own_command(config):
        return [command]
    if not is_auto(config):
        return []
    return [project.label(installer) for project, installer in _each_install(projects)]


def due(member: Member, last: Installed, config: Config, projects: Sequence[Project]) -> list[str]:
    """As `planned`, for a member that is checked out."""
    if command := own_command(config):
        return [command] if _is_command_due(member, last, command, projects) else []
    if not is_auto(config):
        return []
    return [project.label(installer) for project, installer in _due(member, last, projects)]


def _each_install(projects: Sequence[Project]) -> list[tuple[Project, Installer]]:
    return [(project, installer) for project in projects for installer in project.installers]


def _digests(member: Member, projects: Sequence[Project]) -> dict[str, str]:
    lockfiles = [project.path(installer.lockfile) for project, installer in _each_install(projects)]
    return {path: setup_state.file_digest(member, path) for path in lockfiles}


def _is_command_due(
    member: Member, last: Installed, command: str, projects: Sequence[Project]
) -> bool:
    """The user's command takes the place of all installers, and is due when any lockfile is."""
    if last.command != command or setup_state.emptied_folders(member, last):
        return True
    digests = _digests(member, projects)
    # Earlier releases noted only the lockfiles at the top.
    noted = [path for path in digests if "/" not in path or last.folders is not None]
    return any(last.lockfiles.get(path) != digests[path] for path in noted)


def _run_own_command(runner: Runner, command: str, projects: Sequence[Project]) -> list[str]:
    member = runner.member
    paths = runner.record.paths.member(member.name)
    if not _is_command_due(member, setup_state.read_installed(paths), command, projects):
        return []
    places = dict.fromkeys(["", *(project.folder for project in projects)])
    folders = [join(place, name) for place in places for name in placed_files.INSTALL_FOLDERS]
    if _skips_for_a_link(runner, "the install", folders):
        return []

    digests = _digests(member, projects)
    for project, installer in _each_install(projects):
        if installer.folder:
            placed_files.ignore_folder(member, project.path(installer.folder))
    setup_state.write_installed(paths, Installed(UNFINISHED, {}))
    try:
        with install_times.recording(paths):
            runner.shell("install", command)
    finally:
        # Only now can we see which folders a command that we do not know has filled.
        filled = [folder for folder in folders if setup_state.is_filled(member, folder)]
        for folder in filled:
            placed_files.ignore_folder(member, folder)
    setup_state.write_installed(paths, Installed(command, digests, folders=filled))
    return ["install"]


def _due(
    member: Member, last: Installed, projects: Sequence[Project]
) -> list[tuple[Project, Installer]]:
    digests = _digests(member, projects)

    def is_due(project: Project, installer: Installer) -> bool:
        lockfile = project.path(installer.lockfile)
        if last.command or last.lockfiles.get(lockfile) != digests[lockfile]:
            return True
        if not installer.folder:
            return False
        folder = project.path(installer.folder)
        # Earlier releases did not note the folders, and Poetry's was elsewhere.
        was_filled = installer.tool != "poetry" if last.folders is None else folder in last.folders
        return was_filled and not setup_state.is_filled(member, folder)

    return [each for each in _each_install(projects) if is_due(*each)]


def _run_installers(runner: Runner, projects: Sequence[Project]) -> list[str]:
    member = runner.member
    paths = runner.record.paths.member(member.name)
    digests = _digests(member, projects)
    last = setup_state.read_installed(paths)
    lockfiles = {}
    if last.command is None:
        lockfiles = {path: digest for path, digest in last.lockfiles.items() if path in digests}

    folders = [
        project.path(installer.folder)
        for project, installer in _each_install(projects)
        if installer.folder
    ]

    def save() -> None:
        filled = [folder for folder in folders if setup_state.is_filled(member, folder)]
        setup_state.write_installed(paths, Installed(None, lockfiles, filled))

    runnable = []
    for project, installer in _due(member, last, projects):
        if tool := _usable_tool(runner, project, installer):
            runnable.append((project, installer, tool))
            # All are marked first, so that one failure leaves the later ones due.
            lockfiles[project.path(installer.lockfile)] = UNFINISHED
    if runnable or not set(last.folders or ()) <= set(folders):  # a project may have gone
        save()

    done = []
    for project, installer, tool in runnable:
        done.append(run_installer(runner, project, installer, tool))
        lockfile = project.path(installer.lockfile)
        lockfiles[lockfile] = digests[lockfile]
        save()
    return done


def run_installer(runner: Runner, project: Project, installer: Installer, tool: str) -> str:
    """Run one installer, whose program is `tool`, in one project. Returns what was done."""
    if installer.folder:
        placed_files.ignore_folder(runner.member, project.path(installer.folder))
    folder = join(runner.member.path, project.folder)
    env = dict(installer.env)
    if installer.tool == "poetry" and not _has_chosen_poetrys_folder(folder):
        # Otherwise its virtualenv would stay in Poetry's cache when the set has gone.
        env["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
    label = project.label(installer)

    def install_for_real() -> None:
        runner.run(label, [tool, *installer.arguments], env, folder=project.folder)

    paths = runner.record.paths.member(runner.member.name)
    with install_times.recording(paths), _shrinkwrap_as_lockfile(folder, installer):
        is_reused = reusing.reuse_or_install(runner, project, installer, tool, install_for_real)
    return f"{label} (reused)" if is_reused else label


def _has_chosen_poetrys_folder(folder: str) -> bool:
    """With in-project set to false, `poetry run` would pass over a .venv."""
    settings = (
        join(folder, "poetry.toml"),
        join(xdg("CONFIG", ".config"), "pypoetry", "config.toml"),
        os.path.expanduser("~/Library/Application Support/pypoetry/config.toml"),
    )
    texts = [files.read_text(path) for path in settings if os.path.isfile(path)]
    in_a_file = any(re.search(r"^[^#\n]*in-project\s*=", each, re.M) for each in texts)
    return in_a_file or "POETRY_VIRTUALENVS_IN_PROJECT" in os.environ


@contextmanager
def _shrinkwrap_as_lockfile(folder: str, installer: Installer) -> Iterator[None]:
    """npm 12 no longer reads npm-shrinkwrap.json, which has the same format as its lockfile."""
    link = join(folder, "package-lock.json")
    if installer.lockfile != "npm-shrinkwrap.json" or os.path.lexists(link):
        yield
        return
    os.symlink(installer.lockfile, link)
    try:
        yield
    finally:
        files.discard(link)


def _usable_tool(runner: Runner, project: Project, installer: Installer) -> str | None:
    """The program to run, or None after telling the user why this install is skipped."""
    what = f"`{project.label(installer)}`"
    tool = runner.find(installer.tool)
    if not tool:
        reason = f"{installer.tool} is not installed"
        runner.events.note(f"{runner.member.name}: skipping {what}: {reason}")
        return None
    if installer.folder and _skips_for_a_link(runner, what, [project.path(installer.folder)]):
        return None
    return tool


def _skips_for_a_link(runner: Runner, what: str, folders: Sequence[str]) -> bool:
    """We never install through a link, because `npm ci` would empty the clone's own folder.

    An install also fills the folders of its workspace's packages, so links below it count too.
    """
    member = runner.member
    placed = placed_files.listed(runner.record.paths.member(member.name))
    for folder in folders:
        place, name = os.path.split(folder)
        below = [path for path in placed if os.path.basename(path) == name]
        below = [path for path in below if not place or files.is_within(path, place)]
        for path in (folder, *below):
            if os.path.islink(join(member.path, path)):
                runner.events.note(f"{member.name}: skipping {what}, because {path} is a link")
                return True
    return False
