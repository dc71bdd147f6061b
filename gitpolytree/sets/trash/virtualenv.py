"""Proving that a virtualenv holds nothing but its own files."""

import base64
import fnmatch
import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from os.path import basename, dirname, join

from gitpolytree import files
from gitpolytree.sets import wires

# What venv, virtualenv and uv write, apart from packages.
_SCAFFOLDING = (
    "pyvenv.cfg",
    "CACHEDIR.TAG",
    ".gitignore",
    ".lock",
    "bin/Activate.ps1",
    "bin/activate",
    "bin/activate.bat",
    "bin/activate.*sh",
    "bin/activate.nu",
    "bin/activate.ps1",
    "bin/activate_this.py",
    "bin/deactivate.bat",
    "bin/pydoc.bat",
    "bin/python",
    "bin/python[23]",
    "bin/python[23].[0-9]*",
    "lib/*/site-packages/_virtualenv.p*",
    "lib/*/site-packages/*.virtualenv",
    "*/__pycache__/*.pyc",
    "*.DS_Store",
)
# Distributions patch these wheels, and do not always correct the digests in them.
_COME_WITH_PYTHON = ("pip-", "setuptools-")
_WRITTEN_TOGETHER_SECONDS = 0.5


def holds_only_its_own(top: str) -> bool:
    """Whether each file is scaffolding, or is as a package's RECORD describes it."""
    found = {
        path: each for path, each in files.walk(top) if not wires.is_wiring_in_virtualenv(path)
    }
    recorded: dict[str, str] = {}
    from_python = set()
    for path in found:
        if path.endswith(".dist-info/RECORD"):
            digests = _read_record(top, path)
            recorded |= digests
            if basename(dirname(path)).startswith(_COME_WITH_PYTHON):
                from_python |= _unchanged_since_record(top, path, digests)

    for path, entry in found.items():
        if entry.is_dir(follow_symlinks=False):
            is_own = os.access(entry.path, os.R_OK | os.X_OK)
        elif entry.is_symlink():
            is_own = path in recorded or path == "lib64" or _is_interpreter_link(entry.path)
        elif path in recorded:
            is_own = path in from_python or (
                entry.is_file() and _has_digest(entry.path, recorded[path])
            )
        else:
            is_own = any(fnmatch.fnmatchcase(path, pattern) for pattern in _SCAFFOLDING)
        if not is_own:
            return False
    return not _was_activation_edited(top)


def _read_record(top: str, record: str) -> dict[str, str]:
    """The digest of each file that a package installed, by its path in the virtualenv."""
    site_packages = dirname(dirname(record))
    digests = {}
    for line in files.read_text(join(top, record)).splitlines():
        if line.count(",") >= 2:
            path, digest, _ = line.rsplit(",", 2)
            digests[os.path.normpath(join(site_packages, path.strip('"')))] = digest
    return digests


def _unchanged_since_record(top: str, record: str, paths: Iterable[str]) -> set[str]:
    """An installer writes each of a package's files anew, and RECORD last."""
    installed = os.lstat(join(top, record)).st_mtime_ns
    found = set()
    for path in paths:
        with suppress(FileNotFoundError):
            if os.lstat(join(top, path)).st_ctime_ns <= installed:
                found.add(path)
    return found


def _has_digest(path: str, recorded: str) -> bool:
    if not recorded:  # RECORD itself has none, and nor do compiled files
        return path.endswith(".pyc") or dirname(path).endswith(".dist-info")
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    return recorded == "sha256=" + base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _is_interpreter_link(path: str) -> bool:
    return basename(os.readlink(path)).startswith(("python", "pypy"))


def _was_activation_edited(top: str) -> bool:
    """People add variables to one of these scripts. A tool writes them all in one go."""
    scripts = [name for name in files.names_in(join(top, "bin")) if name.startswith("activate")]
    times = [files.modified(join(top, "bin", name)) for name in scripts]
    return bool(times) and max(times) - min(times) > _WRITTEN_TOGETHER_SECONDS
