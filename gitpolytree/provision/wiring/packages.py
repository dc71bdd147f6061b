"""What a manifest says: the package that it provides, and those that it depends on."""

import os
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree.provision.installers import Language
from gitpolytree.sets.model import Member


class Purpose(Enum):
    RUNNING = auto()
    PEER = auto()  # for running, and whoever uses the package supplies it
    OPTIONAL = auto()  # for an extra, or a feature
    DEVELOPMENT = auto()


class Dependency(NamedTuple):
    name: str
    wanted: str  # a range of versions, a URL or a path, as it was written
    purpose: Purpose
    alias: str = ""  # the name that npm installs it under, if that is another


class Manifest(NamedTuple):
    name: str  # empty if it provides no package
    version: str  # empty if it is not written there
    dependencies: tuple[Dependency, ...]
    private: bool = False  # it is never published


class Package(NamedTuple):
    """One manifest of a member."""

    member: Member
    language: Language
    file: str
    manifest: Manifest

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def path(self) -> str:
        return os.path.dirname(self.file)

    @property
    def folder(self) -> str:
        """Its folder in the member; empty for the top."""
        return self.path.removeprefix(self.member.path).lstrip("/")

    @property
    def shown(self) -> str:
        return os.path.join(self.member.name, self.folder).rstrip("/")

    def folders_upward(self) -> list[str]:
        """Its own folder, then each one above it as far as the member's top."""
        folders = [self.path]
        while folders[-1] != self.member.path:
            folders.append(os.path.dirname(folders[-1]))
        return folders

    def nearest(self, *names: str) -> str | None:
        """The closest file or folder with one of these names, as a workspace's root would hold."""
        for folder in self.folders_upward():
            for name in names:
                if os.path.exists(os.path.join(folder, name)):
                    return os.path.join(folder, name)
        return None


def table(value: object, *keys: str) -> Mapping[str, object]:
    """The table below these keys. Manifests are people's text, so anything else counts as empty."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def word(value: object) -> str:
    return value if isinstance(value, str) else ""


def words(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
