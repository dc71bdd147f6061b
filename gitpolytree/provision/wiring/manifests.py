"""Finding a member's manifests, and reading those of Node, Go and Cargo."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from os.path import basename, dirname, join

from gitpolytree import files, temporary
from gitpolytree.git import objects
from gitpolytree.provision.installers import PYTHON_MANIFESTS, Language, is_side_folder
from gitpolytree.provision.wiring import python_manifests
from gitpolytree.provision.wiring.packages import (
    Dependency,
    Manifest,
    Package,
    Purpose,
    table,
    word,
)
from gitpolytree.sets import dependency_folders
from gitpolytree.sets.model import Member

_LANGUAGES = {
    "package.json": Language.NODE,
    "go.mod": Language.GO,
    "Cargo.toml": Language.RUST,
    **dict.fromkeys(PYTHON_MANIFESTS, Language.PYTHON),
}
_NODE_NAME = re.compile(r"(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*")
_NODE_SECTIONS = {
    "dependencies": Purpose.RUNNING,
    "peerDependencies": Purpose.PEER,
    "optionalDependencies": Purpose.OPTIONAL,
    "devDependencies": Purpose.DEVELOPMENT,
}
_CARGO_SECTIONS = {
    "dependencies": Purpose.RUNNING,
    "build-dependencies": Purpose.RUNNING,
    "dev-dependencies": Purpose.DEVELOPMENT,
}


def find(member: Member, listed: Sequence[str]) -> list[str]:
    """The full paths of the manifests among `installers.list_files`, without those of examples."""
    names = [path for path in listed if basename(path) in _LANGUAGES and not _is_aside(path)]
    paths = [join(member.path, name) for name in names]
    present = [path for path in paths if os.path.isfile(path)]
    found = [path for path in present if files.stays_within(path, member.path)]

    # With only a virtualenv, it is what is installed there that counts.
    has_python = any(join(member.path, name) in found for name in PYTHON_MANIFESTS)
    at_the_top = [join(member.path, name) for name in files.names_in(member.path)]
    if not has_python and any(map(dependency_folders.is_virtualenv, at_the_top)):
        found.append(join(member.path, "requirements.txt"))
    return found


def _is_aside(path: str) -> bool:
    is_for_docs = path.endswith(("doc/requirements.txt", "docs/requirements.txt"))
    return is_for_docs or is_side_folder(dirname(path))


def read_all(member: Member, paths: list[str]) -> tuple[list[Package], list[str]]:
    """One package for each folder and language, and the manifests that could not be read."""
    packages: dict[tuple[str, Language], Package] = {}
    unreadable = []
    for path in paths:
        language = _LANGUAGES[basename(path)]
        if (dirname(path), language) in packages:
            continue
        try:
            manifest = _read(language, path, member)
        except (ValueError, RecursionError):
            unreadable.append(path)
            continue
        packages[dirname(path), language] = Package(member, language, path, manifest)
    return list(packages.values()), unreadable


def _read(language: Language, path: str, member: Member) -> Manifest:
    if language is Language.NODE:
        return node_manifest(json.loads(files.read_bytes(path) or b""))
    if language is Language.GO:
        return _go_manifest(path)
    if language is Language.RUST:
        return _cargo_manifest(path, member)
    return python_manifests.read(dirname(path))


def version_at(package: Package, commit: str) -> str:
    """The version that its manifest had at a commit."""
    member = package.member
    above = [join(folder, "Cargo.toml") for folder in package.folders_upward()]
    beside = [join(package.path, name) for name in _LANGUAGES]
    with temporary.folder() as scratch:
        for name in {os.path.relpath(path, member.path) for path in (*above, *beside)}:
            for _, content in objects.contents(member.git, [f"{commit}:{name}"]):
                files.write(join(scratch, name), content)
        path = join(scratch, os.path.relpath(package.file, member.path))
        try:
            return _read(package.language, path, member._replace(path=scratch)).version
        except ValueError:
            return ""


def json_in(path: str) -> Mapping[str, object]:
    """A JSON file's top table, which is empty if the file is absent or damaged."""
    try:
        return table(json.loads(files.read_bytes(path) or b"")) if os.path.isfile(path) else {}
    except (ValueError, RecursionError):
        return {}


def installed_node_manifest(folder: str) -> Manifest:
    return node_manifest(json_in(join(folder, "package.json")))


def node_manifest(content: object) -> Manifest:
    top = table(content)
    dependencies = []
    for section, purpose in _NODE_SECTIONS.items():
        for name, value in table(top, section).items():
            dependency = Dependency(name, word(value), purpose)
            if other := re.fullmatch(rf"npm:({_NODE_NAME.pattern})@?(.*)", dependency.wanted):
                dependency = Dependency(other[1], other[3], purpose, alias=name)
            if _NODE_NAME.fullmatch(name):  # it becomes part of a path
                dependencies.append(dependency)
    name = word(top.get("name"))
    return Manifest(
        name=name if _NODE_NAME.fullmatch(name) else "",
        version=word(top.get("version")),
        dependencies=tuple(dependencies),
        private=top.get("private") is True,
    )


def go_directives(path: str, verb: str) -> list[list[str]]:
    """The words of each line of a go.mod that has this verb, or is in a block that has it."""
    found = []
    block: list[str] = []
    for line in files.read_text(path).splitlines():
        code = line.partition("//")[0].replace("(", " ( ")
        parts = [part.strip('"`') for part in code.split()]
        if parts[1:] == ["("]:
            block = parts[:1]
        elif parts == [")"]:
            block = []
        elif parts:
            first, *rest = *block, *parts
            if first == verb and rest:
                found.append(rest)
    return found


def _go_manifest(path: str) -> Manifest:
    modules = go_directives(path, "module")
    required = [line for line in go_directives(path, "require") if len(line) == 2]
    dependencies = tuple(Dependency(name, version, Purpose.RUNNING) for name, version in required)
    return Manifest(modules[0][0] if modules else "", "", dependencies)


def _cargo_manifest(path: str, member: Member) -> Manifest:
    top = tomllib.loads(files.read_text(path))
    workspace = _cargo_workspace(path, member)
    dependencies = []
    for scope in (top, *table(top, "target").values()):
        for section, purpose in _CARGO_SECTIONS.items():
            for key, value in table(scope, section).items():
                if table(value).get("workspace"):
                    value = table(workspace, "dependencies").get(key)
                details = table(value)
                wanted = word(value) or word(details.get("version"))
                dependencies.append(
                    Dependency(word(details.get("package")) or key, wanted, purpose)
                )

    package = table(top, "package")
    version = package.get("version")
    if table(version).get("workspace"):
        version = table(workspace, "package").get("version")
    is_private = package.get("publish") is False
    return Manifest(word(package.get("name")), word(version), tuple(dependencies), is_private)


def _cargo_workspace(path: str, member: Member) -> Mapping[str, object]:
    for folder in files.ancestors(dirname(path)):
        manifest = join(folder, "Cargo.toml")
        if files.is_within(folder, member.path) and os.path.isfile(manifest):
            top = tomllib.loads(files.read_text(manifest))
            if "workspace" in top:
                return table(top, "workspace")
    return {}
