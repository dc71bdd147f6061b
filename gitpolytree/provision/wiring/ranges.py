"""Whether a version is in a range, as each language writes ranges."""

import re

import semantic_version
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gitpolytree.provision.installers import Language


def excludes(language: Language, wanted: str, version: str) -> bool:
    """False also if there is nothing to compare, as with a URL, a path or a tag."""
    if not wanted or not version:
        return False
    try:
        if language is Language.PYTHON:
            return not _python_allows(wanted, version)
        if language is Language.RUST:
            return not _npm_allows(_cargo_as_npm(wanted), version)
        return not _npm_allows(wanted, version)
    except (ValueError, AttributeError):  # semantic_version raises both for what is no range
        return False


def is_older(one: str, other: str) -> bool:
    try:
        return Version(one) < Version(other)
    except ValueError:
        return False


def _npm_allows(wanted: str, version: str) -> bool:
    tidy = re.sub(r"(?<=[<>=^~])\s+", "", " ".join(wanted.split()))
    return semantic_version.Version(version) in semantic_version.NpmSpec(tidy)


def _cargo_as_npm(wanted: str) -> str:
    """For Cargo, a bare version means what it does for npm with a caret."""
    parts = [part.strip() for part in wanted.split(",")]
    return " ".join(
        f"^{part}" if part[:1].isdigit() and "*" not in part else part for part in parts
    )


def _python_allows(wanted: str, version: str) -> bool:
    """A version in development, such as 3.2.0.dev0, also counts as the release that it leads to."""
    release = Version(version).base_version
    if re.search(r"\^|~(?!=)|\|\|", wanted):  # Poetry has these from npm
        three_parts = str(semantic_version.Version.coerce(release))
        return _npm_allows(wanted.replace(",", " "), three_parts)
    allowed = SpecifierSet(f"=={wanted}" if wanted[0].isdigit() else wanted)
    return allowed.contains(version, prereleases=True) or allowed.contains(release)
