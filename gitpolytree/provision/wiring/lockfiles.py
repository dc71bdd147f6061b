"""What a project's lockfile holds."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from os.path import basename
from typing import NamedTuple

from packaging.utils import canonicalize_name

from gitpolytree import files
from gitpolytree.provision import installers
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import manifests
from gitpolytree.provision.wiring.packages import Package, table, word

_COMMIT = re.compile(r"(?:#|/|@|rev=|commit=)([0-9a-f]{40})\b")


class Locked(NamedTuple):
    """Both are empty for a package that comes from a folder."""

    version: str
    commit: str  # if it comes from git


def of(package: Package) -> str | None:
    """Its own, or that of its workspace."""
    own = [each for each in installers.INSTALLERS if each.language is package.language]
    return package.nearest(*(installer.lockfile for installer in own))


def commit_in(source: str) -> str:
    found = _COMMIT.search(source)
    return found[1] if found else ""


def entries(package: Package, names: Iterable[str]) -> dict[str, Locked]:
    """Those of the names that the package's lockfile has."""
    lockfile = of(package)
    wanted = list(names)
    if not wanted or not lockfile or not os.path.isfile(lockfile):
        return {}
    if package.language in (Language.PYTHON, Language.RUST):
        found = _in_toml(lockfile, package.language)
    elif lockfile.endswith(".json"):
        found = _in_npm(lockfile)
    else:
        found = _in_text(lockfile, wanted)
    return {name: found[name] for name in wanted if name in found}


def _in_toml(lockfile: str, language: Language) -> dict[str, Locked]:
    """uv, Poetry and Cargo."""
    try:
        rows = tomllib.loads(files.read_text(lockfile)).get("package")
    except ValueError:
        return {}
    found = {}
    for row in map(table, rows if isinstance(rows, list) else ()):
        name = word(row.get("name"))
        source = table(row, "source")
        url = word(row.get("source")) or word(source.get("git"))
        commit = word(source.get("resolved_reference")) or commit_in(url)
        version = "" if _is_a_folder(row, language) else word(row.get("version"))
        key = canonicalize_name(name) if language is Language.PYTHON else name
        found[key] = Locked(version, commit)
    return found


def _is_a_folder(row: Mapping[str, object], language: Language) -> bool:
    if language is Language.RUST:
        return "source" not in row
    source = table(row, "source")
    return "editable" in source or "directory" in source or source.get("type") == "directory"


def _in_npm(lockfile: str) -> dict[str, Locked]:
    found = {}
    rows = table(manifests.json_in(lockfile), "packages")
    for path in sorted(rows, key=len, reverse=True):  # the outermost copy comes last, and wins
        row = table(rows, path)
        if "node_modules/" in path:
            name = word(row.get("name")) or path.rpartition("node_modules/")[2]
            source = word(row.get("resolved"))
            commit = "" if source.endswith(".tgz") else commit_in(source)
            found[name] = Locked(word(row.get("version")), commit)
    return found


def _in_text(lockfile: str, names: Iterable[str]) -> dict[str, Locked]:
    """pnpm and Yarn start an entry with NAME@, and indent its details."""
    content = files.read_text(lockfile)
    found = {}
    for name in names:
        entry = re.search(
            rf"""^( *)["']?/?{re.escape(name)}@(.*)\n((?:\1 .*\n)*)""", content, re.MULTILINE
        )
        if not entry:
            continue
        stated = re.search(r'^ *version:? "?(\d[^"\s]*)', entry[3], re.MULTILINE)
        in_key = re.match(r"(\d[^('\":]*)", entry[2])
        version = stated or (in_key if basename(lockfile) == "pnpm-lock.yaml" else None)
        # Yarn puts a checksum that looks like a commit after the name of a tarball.
        commit = "" if ".tgz#" in entry[3] else commit_in(entry[0])
        is_a_folder = re.match(r"(link|portal|workspace):", entry[2])
        found[name] = Locked(version[1] if version and not is_a_folder else "", commit)
    return found
