"""What an install may use of the set, besides its own member.

Only one that is sure to use nothing else may run while the other members are half there, or still
at an old commit. A build can read any file, so one that runs the repo's own code is never sure.
"""

import fnmatch
import os
import re
from collections.abc import Collection, Sequence

from gitpolytree import files
from gitpolytree.git import index, submodules
from gitpolytree.provision import installers, plain_shell
from gitpolytree.sets.model import Member, Record

# Besides manifests and lockfiles, these can name a package by its path.
_FILES_WITH_PATHS = (
    ".cargo/config.toml",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "go.work",
    "pnpm-workspace.yaml",
    "poetry.toml",
    "uv.toml",
)
_PATH_TO_A_MEMBER = re.compile(r"""((?:\.\./)+|POLY_SET_DIR[}\\"]*/)(?=([^/\s"'\\,;&|)\[\]]+))""")
_RELATIVE_PATH = re.compile(r"(?<![\w./-])[\w.][\w./-]*")
_GENERATED = re.compile(r"(-lock\.(json|yaml)|-shrinkwrap\.json|\.lockb?)$")
_LARGEST_SCRIPT = 100_000
_BUILD_SCRIPTS = (
    "setup.py",
    "hatch.toml",
    "pdm_build.py",
    "binding.gyp",
    ".pnpmfile.cjs",
    ".pnpmfile.mjs",
)
_NPM_INSTALL_SCRIPT = re.compile(r"(pre|post)?(install|prepare|dependencies)|prepublish")
_OTHER_REQUIREMENTS = re.compile(r"^\s*(-[rc]|--requirement|--constraint)", re.M)
_PYTHON_BUILD_CODE = re.compile(
    r"""
      ^\s* build-backend \s*=\s* ["'] (?!hatchling|setuptools|poetry|uv_build|flit_core|pdm)
    | ^\s* source \s*=\s* ["'](code|call)
    | ^\s* (backend-path|build|cmdclass) \s*= | ^\s* \[ .* \.(hooks|cmdclass|poetry\.build)\b
    """,
    re.M | re.X,
)


def siblings_of(record: Record, member: Member) -> list[str]:
    return [other.name for other in record.members if other.name != member.name]


def stays_in_its_member(
    record: Record, member: Member, command: str | None, manifests: Sequence[str]
) -> bool:
    """`command` is the user's own install. `manifests` has the lockfiles too, in any folder."""
    siblings = siblings_of(record, member)
    if command and not plain_shell.stays_in_its_folder(command, member.path, siblings):
        return False

    git = member.git.without_hooks()
    paths = [os.path.join(member.path, path) for path in manifests]
    links = index.symlinks(git)
    if os.path.exists(os.path.join(member.path, ".gitmodules")):
        for submodule in submodules.checked_out(git, index.read(git)):
            top = os.path.join(member.path, submodule)
            paths += [os.path.join(top, path) for path in installers.list_files(top)]
            links += [os.path.join(top, path) for path in index.symlinks(git._replace(folder=top))]

    if any(_may_name_a_sibling(path, siblings) for path in _with_settings_files(paths)):
        return False
    folders = {os.path.dirname(path) for path in paths}
    if any(_runs_own_code(folder, siblings) for folder in folders):
        return False
    return not any(_leads_to_a_sibling(record, member, link) for link in links)


def siblings_named(
    record: Record, member: Member, command: str | None, manifests: Sequence[str]
) -> list[str]:
    """The members to which the install has a path. It may need what their installs make."""
    siblings = siblings_of(record, member)
    named: set[str] = set()
    for code in _with_the_files_it_names(command or "", member.path):
        named |= _named_in(code, siblings)
    # A lockfile repeats the paths of inner packages, without saying from where they lead.
    written_by_hand = [path for path in manifests if not _GENERATED.search(path)]
    for path in _with_settings_files(written_by_hand):
        content = files.read_plain_file(os.path.join(member.path, path))
        named |= _named_in(content, siblings, depth=path.count("/"))
    return [name for name in siblings if name in named]


def _with_the_files_it_names(command: str, folder: str) -> list[str]:
    """The command, and the text of its scripts and lists of requirements."""
    texts = [command]
    for path in set(_RELATIVE_PATH.findall(command)):
        full = os.path.join(folder, path)
        if os.path.isfile(full) and os.path.getsize(full) <= _LARGEST_SCRIPT:
            texts.append(files.read_text(full))
    return texts


def _with_settings_files(manifests: Sequence[str]) -> list[str]:
    folders = {os.path.dirname(path) for path in manifests}
    beside = [os.path.join(folder, name) for folder in folders for name in _FILES_WITH_PATHS]
    return [*manifests, *beside]


def _named_in(content: str, siblings: Collection[str], depth: int = 0) -> set[str]:
    """In a file that lies `depth` folders down, a path must climb out of the member to count."""
    names = {
        name
        for way, name in _PATH_TO_A_MEMBER.findall(content)
        if way.count("../") > depth or "POLY_SET_DIR" in way
    }
    return {sibling for name in names for sibling in fnmatch.filter(siblings, name)}


def _may_name_a_sibling(path: str, siblings: Collection[str]) -> bool:
    content = files.read_plain_file(path)
    if path.endswith("/requirements.txt") and _OTHER_REQUIREMENTS.search(content):
        return True  # one of those may
    return "POLY_SET_DIR" in content or bool(_named_in(content, siblings))


def _runs_own_code(folder: str, siblings: Collection[str]) -> bool:
    if any(os.path.exists(os.path.join(folder, name)) for name in _BUILD_SCRIPTS):
        return True
    if _PYTHON_BUILD_CODE.search(files.read_plain_file(os.path.join(folder, "pyproject.toml"))):
        return True
    return not all(
        plain_shell.stays_in_its_folder(code, folder, siblings)
        for name, code in installers.npm_scripts(folder).items()
        if _NPM_INSTALL_SCRIPT.fullmatch(name)
    )


def _leads_to_a_sibling(record: Record, member: Member, link: str) -> bool:
    target = os.path.realpath(os.path.join(member.path, link))
    return files.is_within(target, record.paths.folder) and not files.is_within(target, member.path)
