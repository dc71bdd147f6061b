"""Cargo: a `paths` override in a config file. Unlike `[patch]`, it leaves Cargo.lock alone."""

import json
import os
import re
from collections.abc import Sequence
from os.path import dirname, join

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import lockfiles, marked_files, matching
from gitpolytree.provision.wiring.matching import Need
from gitpolytree.provision.wiring.packages import Package
from gitpolytree.provision.wiring.work import WiringRound
from gitpolytree.sets.model import Member

_CONFIG = ".cargo/config.toml"


def connect(work: WiringRound) -> list[Need]:
    """Cargo reads the config of each folder above a project, so the set's folder serves all."""
    needs = []
    for crate in work.dependents(Language.RUST):
        locked = matching.locked_here(crate, work.providers)
        needs += work.accepted(matching.needs_of(crate, work.providers, locked))

    folder = work.record.shown_folder
    is_shared = bool(needs and folder and _is_free(folder) and not _has_bystanders(work))
    if folder:
        with work.attempting(needs):
            _write(work, folder, needs if is_shared else [])

    connected = []
    for member in work.record.writable:
        own = [need for need in needs if need.dependent.member == member]
        with work.attempting(own):
            if own and not is_shared:
                _require_room(member)
            _write(work, member.path, [] if is_shared else own)
            connected += own
    return connected


def _is_free(folder: str) -> bool:
    """Cargo prefers a file with the old name, without .toml, and then ignores ours."""
    has_old_name = os.path.lexists(join(folder, _CONFIG.removesuffix(".toml")))
    return marked_files.is_free(join(folder, _CONFIG), folder) and not has_old_name


def _has_bystanders(work: WiringRound) -> bool:
    """Whether a member that we leave alone would get the libraries from a shared config."""
    return any(
        package.language is Language.RUST and not work.may_change(package.member)
        for package in work.packages
    )


def _require_room(member: Member) -> None:
    if not _is_free(member.path) or not marked_files.hide(member, join(member.path, _CONFIG)):
        raise PolyError(f"there is no room for a {_CONFIG} of ours, in it or in the set's folder")


def _write(work: WiringRound, folder: str, needs: Sequence[Need]) -> None:
    path = join(folder, _CONFIG)
    if not needs:
        marked_files.remove(path, folder)
        return
    paths = [os.path.relpath(each.path, folder) for each in matching.libraries_of(needs)]
    marked_files.write(path, f"paths = {json.dumps(paths, ensure_ascii=False)}\n", "#")
    for need in needs:
        work.watch(need.dependent.member, path)


def check(work: WiringRound, needs: Sequence[Need]) -> None:
    """The crates of a workspace are resolved together, so one question serves them all."""
    by_question: dict[tuple[str, Package], list[Need]] = {}
    for need in needs:
        lockfile = lockfiles.of(need.dependent)
        folder = dirname(lockfile) if lockfile else need.dependent.path
        by_question.setdefault((folder, need.library), []).append(need)

    for (folder, library), own in by_question.items():
        with work.attempting(own):
            found = _resolve(work, own[0].dependent, folder, library)
            path = re.search(r" \((/.*)\)$", found)
            if not path or not files.is_same_place(path[1], library.path):
                work.not_wired(own, f"Cargo finds {found or 'nothing'}")
                continue
            for need in own:
                work.resolved(need, library.manifest.version)


def _resolve(work: WiringRound, crate: Package, folder: str, library: Package) -> str:
    """Cargo's line for the library, such as `name v1.0.0 (/its/folder)`."""
    argv = ["cargo", "tree", "--workspace", "--all-features", "--target=all", "--color=never"]
    argv += ["--depth=0", f"--invert={library.name}"]
    is_locked = bool(lockfiles.of(crate))
    if is_locked:
        argv.append("--locked")
    try:
        printed = work.run(crate.member, "cargo tree", argv, folder)
    finally:
        if not is_locked and (made := lockfiles.of(crate)):
            files.discard(made)
    return next((line for line in printed if line.startswith(f"{library.name} v")), "")
