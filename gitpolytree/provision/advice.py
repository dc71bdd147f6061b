"""What was left out of a new member or will not work there, for the user to decide about."""

import os
import re
from collections.abc import Collection, Sequence

from gitpolytree import files, text
from gitpolytree.config.keys import Sandbox
from gitpolytree.config.settings import Config, expand_path
from gitpolytree.provision import env_values, file_choice, installers
from gitpolytree.provision.installers import MANIFESTS, Language, Project
from gitpolytree.sets import placed_files
from gitpolytree.sets.model import Member, Record

_FILES_WITH_PATHS = (*MANIFESTS, "go.work", "requirements.txt", "pnpm-workspace.yaml")
_SIBLING_PATH = re.compile(r"(?<![\w./])\.\./(\w[\w.-]*)")

# Files that list dependencies, each with what shows that it lists any.
_LISTS_OF_DEPENDENCIES = (
    ("package.json", Language.NODE, r'ependencies"\s*:\s*\{\s*"'),
    ("pyproject.toml", Language.PYTHON, r"""dependencies(\s*=\s*\[\s*["'#]|\])"""),
    ("requirements.txt", Language.PYTHON, r"(?m)^[\w-]"),
    ("Pipfile", Language.PYTHON, r"packages\]"),
    ("Gemfile", Language.RUBY, r"(?m)^\s*gem"),
)


def remarks(record: Record, member: Member, config: Config, left_out: Sequence[str]) -> list[str]:
    """`left_out` has the clone's ignored files that were not brought."""
    found = []
    hooks = config.git.get("core.hookspath", "/")
    is_relative = not os.path.isabs(os.path.expanduser(hooks))
    if is_relative and not os.path.isdir(expand_path(hooks, member.path)):
        found.append(
            f"commit hooks will not run: core.hooksPath is '{hooks}', which this worktree lacks"
        )
    for name in _siblings_named(member):
        if not os.path.exists(record.paths.worktree(name)):
            fix = text.command("add", "--ref", name, "--set", record.name)
            found.append(f"it depends on ../{name}, which is not in the set: {fix}")
    if config.git_flag("core.sparsecheckout"):
        fix = text.git_command(member.path, "sparse-checkout", "disable")
        found.append(f"it is a sparse checkout, as its clone is; for all of its files: {fix}")
    return found + _about_files(record, member, left_out)


def _about_files(record: Record, member: Member, left_out: Sequence[str]) -> list[str]:
    found = []
    if absent := _absent(member, left_out):
        found.append(
            f"not copied from the clone: {text.listing(absent)}; "
            "poly.copy brings such files, and poly.exclude leaves them out without a word"
        )
    usual = [*env_values.FILES, *file_choice.SETTINGS_FILES]
    in_clone = [path for path in usual if os.path.lexists(os.path.join(member.clone, path))]
    if unignored := file_choice.untracked_among(member, _absent(member, in_clone)):
        link = text.command("link", record.name, "--no-launch")
        found.append(
            f"not copying {text.listing(unignored)}, which git does not ignore; "
            f"add it to the clone's .gitignore, then: {link}"
        )
    if record.sandbox not in (None, Sandbox.NONE):
        placed = placed_files.listed(record.paths.member(member.name))
        outside = [
            path
            for path in placed
            if not files.stays_within(os.path.join(member.path, path), member.path)
        ]
        if outside:
            found.append(f"the sandbox cannot follow the link {text.listing(outside)}")
    return found


def _absent(member: Member, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if not os.path.lexists(os.path.join(member.path, path))]


def not_installed(member: Member, paths: Collection[str], projects: Sequence[Project]) -> list[str]:
    """For a member whose installs we choose. `paths` are its lockfiles and manifests."""
    found = []
    folders = installers.folders_with_lockfiles(paths)
    if passed_over := [folder for folder in folders if installers.is_side_folder(folder)]:
        found.append(
            f"not installing in {text.listing(passed_over, 3)}: examples, tests and the like are "
            "left to poly.postCreate"
        )
    covered = {installer.language for project in projects for installer in project.installers}
    unlocked = [
        name
        for name, language, pattern in _LISTS_OF_DEPENDENCIES
        if language not in covered
        and re.search(pattern, files.read_plain_file(os.path.join(member.path, name)))
    ]
    if unlocked:
        found.append(
            f"nothing was installed for {text.listing(unlocked)}, which has no lockfile that we "
            "know; poly.install names a command for that"
        )
    return found


def _siblings_named(member: Member) -> list[str]:
    """The NAME of each ../NAME in the member's manifests."""
    names = []
    for manifest in sorted(_FILES_WITH_PATHS):
        names += _SIBLING_PATH.findall(files.read_plain_file(os.path.join(member.path, manifest)))
    return list(dict.fromkeys(names))
