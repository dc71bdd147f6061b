"""One npm or Yarn install: from the store if it is there, and otherwise for real and into it."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os.path import dirname, join
from typing import NamedTuple

from gitpolytree import files, hashing
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.installers import Installer, Project
from gitpolytree.provision.reuse import lifecycle, project, spare, store, toolchain, trees, vetting
from gitpolytree.provision.reuse.doubt import DoubtError
from gitpolytree.provision.reuse.project import NodeProject
from gitpolytree.provision.reuse.store import InstallPaths, InstallStore, StoredInstall
from gitpolytree.provision.reuse.toolchain import Toolchain
from gitpolytree.sets.model import Origin

# Raise this when the rules get stricter, so that what the old ones let in is not found.
_RULES = 2


class _ReusePlan(NamedTuple):
    store: InstallStore
    key: str
    project: NodeProject
    toolchain: Toolchain
    scripts: list[list[str]]


def reuse_or_install(
    runner: Runner, place: Project, installer: Installer, tool: str, install: Callable[[], None]
) -> bool:
    """Returns whether an earlier install was reused. `install` runs the real one."""
    plan = None
    if installer.tool in project.MARKERS and runner.config.flag("reuseInstalls"):
        with _giving_up(runner, "not reusing an install"):
            plan = _plan(runner, place, installer, tool)
    if not plan:
        install()
        return False

    label = place.label(installer)
    if _reuse(runner, plan, label):
        for arguments in plan.scripts:
            runner.run(label, [tool, *arguments], installer.env, folder=place.folder)
        return True

    with vetting.watching_marker(plan.project) as marked:
        install()
    with _giving_up(runner, "not keeping this install"):
        if not marked:
            raise DoubtError(f"it wrote no {plan.project.marker}")
        if project.read(runner.member.path, plan.project.folder, installer) != plan.project:
            raise DoubtError("the project's files changed while it ran")
        with runner.events.step(runner.member.name, "keeping the install"):
            _keep(runner, plan, marked[0])
    return False


@contextmanager
def _giving_up(runner: Runner, outcome: str) -> Iterator[None]:
    """No trouble with the store fails a setup. The log says what it was."""
    try:
        yield
    except InterruptError:
        raise
    except (DoubtError, PolyError, OSError) as error:
        _log(runner, f"{outcome}: {error}")


def _log(runner: Runner, line: str) -> None:
    path = runner.record.paths.member(runner.member.name).setup_log
    with suppress(OSError), open(path, "ab") as log:
        log.write(f"# {line}\n".encode(errors="replace"))


def _plan(runner: Runner, place: Project, installer: Installer, tool: str) -> _ReusePlan:
    member = runner.member
    if runner.is_sandboxed or runner.record.was_sandboxed or member.origin is Origin.FORK:
        raise DoubtError("it is for a sandbox or a fork")
    if runner.record.discovered:
        raise DoubtError("the worktree is not one that git poly made")

    found = project.read(member.path, join(member.path, place.folder).rstrip("/"), installer)
    for folder in found.module_folders:
        if folder.startswith("../") or os.path.lexists(join(found.folder, folder)):
            raise DoubtError(f"{folder} is there already, or is outside the project")
    tools = toolchain.ask(runner, found, tool)
    facts = [_RULES, member.clone, place.folder, installer.command, found.inputs, tools.facts]
    if json.dumps(f"{runner.record.paths.folder}/")[1:-1] in json.dumps(tools.facts):
        raise DoubtError("a tool or a setting lies in the set")
    key = hashing.digest(json.dumps(facts, sort_keys=True))[:32]
    scripts = lifecycle.commands(found, tools, installer)
    return _ReusePlan(InstallStore(dirname(runner.record.paths.folder)), key, found, tools, scripts)


def _reuse(runner: Runner, plan: _ReusePlan, label: str) -> bool:
    with _giving_up(runner, "not reusing an install"):
        entry = plan.store.find(plan.key)
        if not entry:
            raise DoubtError("none is stored for these files, tools and settings")
        try:
            items = entry.read_items()
            with runner.events.step(runner.member.name, f"reusing {label}"):
                _put_in_place(plan, entry, items)
        except trees.DamagedError:
            plan.store.discard(entry.paths.top)
            raise
        _log(runner, f"reused {entry.paths.top}")
        with suppress(OSError):
            os.utime(entry.paths.about)
            _look_ahead(plan, len(items))
        return True
    return False


def _put_in_place(plan: _ReusePlan, entry: StoredInstall, items: list[trees.Item]) -> None:
    # npm gives each file the time of the install, and Yarn the time that it has in its cache.
    keep_file_times = plan.project.tool == "yarn"
    with plan.store.draft() as draft:
        copy = join(draft, "spare")
        try:
            os.rename(entry.paths.spare, copy)
            # A power cut can leave files that have the right size and the wrong content.
            if files.modified(copy) < time.time() - time.monotonic():
                trees.check_contents(copy, items)
            trees.check_and_renew(copy, items, keep_file_times=keep_file_times)
        except (OSError, trees.DamagedError):
            copy = join(draft, "copy")
            os.mkdir(copy)
            trees.copy_out(entry.paths.tree, copy, items)
            trees.check_and_renew(copy, items, keep_file_times=keep_file_times)
        trees.move_all(copy, plan.project.folder, entry.folders)
    os.utime(plan.project.marker)  # npm believes it only if no package's folder is newer


def _keep(runner: Runner, plan: _ReusePlan, marked: int) -> None:
    found = plan.project
    folders = [each for each in found.module_folders if os.path.lexists(join(found.folder, each))]
    items = trees.listing(found.folder, folders)
    vetting.check_no_folder_is_missing(found, folders)
    vetting.check_contents(found, plan.toolchain, items)
    vetting.check_untouched(found, items, marked)
    size = store.size_of(items)
    if 2 * size > store.MOST_BYTES or not plan.store.has_room_for(size):
        plan.store.trim()
        raise DoubtError("there is no room for it")

    with plan.store.draft() as draft:
        if os.stat(draft).st_dev != os.stat(found.folder).st_dev:
            raise DoubtError("the worktree is on another file system")
        paths = InstallPaths(join(draft, "entry"))
        os.mkdir(paths.top)
        os.mkdir(paths.tree)
        items = trees.copy_in(found.folder, paths.tree, items, runner.record.paths.folder)
        vetting.check_untouched(found, items, marked)  # nor while it was copied
        store.describe(paths, runner.member.name, folders, items)
        plan.store.trim()  # a damaged entry may be in the way
        if not plan.store.find(plan.key):  # another set may have been quicker
            os.rename(paths.top, plan.store.paths(plan.key).top)
    _look_ahead(plan, len(items))


def _look_ahead(plan: _ReusePlan, item_count: int) -> None:
    if item_count >= spare.FEWEST_ITEMS:
        spare.start(plan.store, plan.key)  # it trims as well
    else:
        plan.store.trim()
