"""Go: a go.work beside the dependent's go.mod, which replaces each library with the sibling.

One go.work for the whole set would be simpler. But it would bind every module below it, also
those of references and of members that are not to be wired, and a sandbox could not write its
go.work.sum.
"""

import json
import os
import re
from collections.abc import Sequence
from os.path import dirname, join

from gitpolytree import files
from gitpolytree.errors import PolyError
from gitpolytree.git import listing
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import manifests, marked_files, matching
from gitpolytree.provision.wiring.matching import Need
from gitpolytree.provision.wiring.packages import Package
from gitpolytree.provision.wiring.work import WiringRound

_FIRST_WITH_WORKSPACES = "1.18"


def connect(work: WiringRound) -> list[Need]:
    """A go.work also binds the modules below it, so those share the one of the outermost."""
    by_outermost: dict[Package, list[Need]] = {}
    for module in sorted(work.dependents(Language.GO), key=lambda each: each.path):
        needs = work.accepted(matching.needs_of(module, work.providers))
        above = [each for each in by_outermost if files.is_within(module.path, each.path)]
        if needs:
            by_outermost.setdefault(above[0] if above else module, []).extend(needs)
        if module not in by_outermost:
            marked_files.remove(join(module.path, "go.work"), module.member.path)
        _name_other_majors(work, module)

    connected = []
    for module, needs in by_outermost.items():
        with work.attempting(needs):
            _write(work, module, needs)
            connected += needs
    return connected


def _without_major(name: str) -> str:
    return re.sub(r"/v\d+$", "", name)


def _name_other_majors(work: WiringRound, module: Package) -> None:
    """To Go, example.com/lib and example.com/lib/v2 are different modules."""
    required = [dependency.name for dependency in module.manifest.dependencies]
    for name in sorted(work.providers.names_for(module) - set(required)):
        library = work.providers.for_dependent(module, name)[0]
        if work.may_change(module.member) and work.may_change(library.member):
            for other in required:
                if _without_major(other) == _without_major(name):
                    work.not_wired([Need(module, library)], f"it asks for {other}")


def _users_go_work(module: Package) -> str | None:
    for folder in files.ancestors(module.path):
        path = join(folder, "go.work")
        if os.path.lexists(path) and not marked_files.is_free(path, folder):
            return path
    return None


def _write(work: WiringRound, module: Package, needs: Sequence[Need]) -> None:
    member = module.member
    path = join(module.path, "go.work")
    users = _users_go_work(module)
    work.watch(member, path, users)
    if users:
        marked_files.remove(path, member.path)
        return  # it may name the library already, which the check shows
    if not marked_files.hide(member, path, f"{path}.sum"):
        raise PolyError("its .gitignore would let a go.work be committed")

    own = _modules_below(module)
    libraries = matching.libraries_of(needs)
    every_file = [*own, *(library.file for library in libraries)]
    versions = [line[0] for each in every_file for line in manifests.go_directives(each, "go")]

    def quoted(folder: str) -> str:
        relative = os.path.relpath(folder, module.path)
        return json.dumps(relative if relative.startswith(".") else f"./{relative}")

    lines = [f"go {max([_FIRST_WITH_WORKSPACES, *versions], key=_version_order)}"]
    for verb in ("toolchain", "godebug"):  # Go takes these from the go.work alone
        lines += [f"{verb} {line[0]}" for line in manifests.go_directives(module.file, verb)]
    lines += [f"use {quoted(dirname(each))}" for each in own]
    lines += [f"replace {json.dumps(each.name)} => {quoted(each.path)}" for each in libraries]
    marked_files.write(path, "".join(f"{line}\n" for line in lines), "//")


def _version_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _modules_below(module: Package) -> list[str]:
    """Examples too, because a module that the go.work leaves out cannot be built."""
    by_name = {module.name: module.file}
    for name in listing.by_name(module.member.git, ["go.mod"]):
        path = join(module.member.path, name)
        is_fixture = "testdata" in name.split("/")
        if files.is_within(path, module.path) and os.path.isfile(path) and not is_fixture:
            for line in manifests.go_directives(path, "module"):
                by_name.setdefault(line[0], path)
    return list(by_name.values())


def check(work: WiringRound, needs: Sequence[Need]) -> None:
    for module in dict.fromkeys(need.dependent for need in needs):
        own = [need for need in needs if need.dependent == module]
        with work.attempting(own):
            _check_one(work, module, own)


def _check_one(work: WiringRound, module: Package, needs: Sequence[Need]) -> None:
    names = [library.name for library in matching.libraries_of(needs)]
    argv = ["go", "list", "-m", "-f", "{{.Path}} {{.Dir}}", "--", *names]
    printed = work.run(module.member, "go list", argv, module.path)
    folders = {name: folder for name, _, folder in (line.partition(" ") for line in printed)}
    for need in needs:
        found = folders.get(need.library.name, "")
        if found and files.is_same_place(found, need.library.path):
            work.resolved(need, "")
        elif users := _users_go_work(module):
            work.not_wired([need], f"{files.shorten(users)} is not ours, and does not name it")
        else:
            work.not_wired([need], f"Go finds {files.shorten(found) if found else 'nothing'}")
