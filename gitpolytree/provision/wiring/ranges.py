"""Whether a version is in a range, as each language writes ranges."""

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gitpolytree.provision.installers import Language


def excludes(language: Language, wanted: str, version: str) -> bool:
    """False also if there is nothing to compare, as with a URL, a path or a tag."""
    if not wanted or not version:
        return False
    try:
        return language is Language.PYTHON and not _python_allows(wanted, version)
    except ValueError:
        return False


def is_older(one: str, other: str) -> bool:
    try:
        return Version(one) < Version(other)
    except ValueError:
        return False


def _python_allows(wanted: str, version: str) -> bool:
    """A version in development, such as 3.2.0.dev0, also counts as the release that it leads to."""
    release = Version(version).base_version
    allowed = SpecifierSet(f"=={wanted}" if wanted[0].isdigit() else wanted)
    return allowed.contains(version, prereleases=True) or allowed.contains(release)
