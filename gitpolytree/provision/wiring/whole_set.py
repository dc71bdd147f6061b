"""Wiring a whole set: connect, build, then check. Whatever is no longer wanted is taken out."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitpolytree import hashing, parallel, text
from gitpolytree.config.settings import Config
from gitpolytree.provision import installers
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.installers import INSTALLERS, Language
from gitpolytree.provision.wiring import builds, cargo, go, manifests, matching, node, python
from gitpolytree.provision.wiring.packages import Package
from gitpolytree.provision.wiring.work import WiringRound
from gitpolytree.sets import wires
from gitpolytree.sets.model import Health, Member, Record
from gitpolytree.sets.wires import Wires

_DUE_AGAIN = ""  # in place of a digest of the inputs, which it never equals


class Rewired(NamedTuple):
    done: dict[str, list[str]]  # what changed, in words, by member
    problems: list[str]


def rewire(
    record: Record,
    configs: Mapping[str, Config],
    runners: Mapping[str, Runner],
    listings: Mapping[str, Sequence[str]],
    jobs: int,
) -> Rewired:
    """`configs` has those of the healthy writable members, and `runners` those that may run.

    `listings` has what `installers.list_files` gave, for the members where that is known.
    """

    def find_manifests(member: Member) -> list[str]:
        listed = listings.get(member.name)
        if listed is None:
            listed = installers.list_files(member.path)
        return manifests.find(member, listed)

    before = {member.name: wires.read(record, member) for member in record.writable}
    was_wired = any(each.watched or each.needs for each in before.values())
    if len(configs) < 2 and not was_wired:
        return Rewired({}, [])

    members = [member for member in record.members if member.health() is Health.OK]
    found = dict(zip(members, parallel.run_all(find_manifests, members, jobs), strict=True))
    if not any(found.values()) and not was_wired:
        return Rewired({}, [])

    inputs = _inputs(record, found, configs, runners)
    writable = [member for member in members if member.name in configs]
    if all(_is_current(record, member, inputs) for member in writable):
        return Rewired({}, [line for each in writable for line in before[each.name].problems])

    work = _begin(record, found, configs, runners)
    # Python's module is slow to load, so a set that has no Python does without.
    in_python = python.connect(work) if work.dependents(Language.PYTHON) else []
    in_node = node.connect(work)
    in_go, in_cargo = go.connect(work), cargo.connect(work)
    needs = [need for each in in_python for need in each.needs]
    needs += [*(wire.need for wire in in_node), *in_go, *in_cargo]
    # The builds go by the order that this saves. After a crash, all is done again.
    _save(work, writable, _DUE_AGAIN)
    built = _build(work, matching.libraries_of(needs), configs)

    if in_python:
        python.check(work, in_python)
    node.check(work, in_node)
    go.check(work, in_go)
    cargo.check(work, in_cargo)
    _save(work, writable, _inputs(record, found, configs, runners))

    done = {}
    problems = []
    for member in writable:
        now = wires.read(record, member)
        done[member.name] = _words(before[member.name], now, is_built=member.name in built)
        problems += now.problems
    return Rewired(done, problems)


def _inputs(
    record: Record,
    found: Mapping[Member, Sequence[str]],
    configs: Mapping[str, Config],
    runners: Mapping[str, Runner],
) -> str:
    """A digest of all that decides which wires there are."""
    parts = [record.name, *sorted(runners)]
    for name, config in configs.items():
        parts += [name, config.get("wire"), config.get("build")]
        parts.append(wires.stamp(record.paths.member(name).installed))
    lockfiles = [installer.lockfile for installer in INSTALLERS]
    for paths in found.values():
        for path in paths:
            beside = [os.path.join(os.path.dirname(path), name) for name in lockfiles]
            parts += [path, *(wires.stamp(each) for each in (path, *beside))]
    return hashing.digest(*parts)


def _is_current(record: Record, member: Member, inputs: str) -> bool:
    if wires.read(record, member).inputs != inputs or wires.is_due(record, member):
        return False
    return not wires.outdated_builds(record, member)


def _begin(
    record: Record,
    found: Mapping[Member, list[str]],
    configs: Mapping[str, Config],
    runners: Mapping[str, Runner],
) -> WiringRound:
    packages = []
    unreadable = {}
    for member, paths in found.items():
        readable, unreadable[member] = manifests.read_all(member, paths)
        packages += readable
    left_alone = [name for name, config in configs.items() if config.get("wire").lower() == "off"]
    work = WiringRound(record, packages, runners, left_alone)

    for member, paths in unreadable.items():
        if paths and work.may_change(member):
            names = text.listing(os.path.relpath(path, member.path) for path in paths)
            work.problem(member, f"{member.name}: {names} cannot be read, and so is not wired")
            work.watch(member, *paths)
    return work


def _build(
    work: WiringRound, libraries: Sequence[Package], configs: Mapping[str, Config]
) -> list[str]:
    """Returns the members that were built."""
    built = []
    for member in wires.libraries_first(work.record):
        if member.name not in configs:
            continue
        own = [library for library in libraries if library.member == member]
        if builds.build(work, member, own, configs[member.name].get("build")):
            built.append(member.name)
        for library in own:
            if library.language is Language.NODE and (entry := builds.missing_entry(library)):
                advice = "poly.build can give the command that makes it"
                work.problem(member, f"{library.shown} has no {entry} for its siblings; {advice}")
                work.watch(member, os.path.join(library.path, entry))
    return built


def _save(work: WiringRound, members: Sequence[Member], inputs: str) -> None:
    for member in members:
        found = work.findings[member.name]
        now = Wires(
            uses=sorted({library.member.name for library in found.used}),
            problems=found.problems,
            needs=sorted(found.needs),
            needs_to_run=sorted(found.needs_to_run),
            watched=wires.stamps(sorted(found.watched)),
            inputs=_DUE_AGAIN if found.try_again else inputs,
        )
        wires.write(work.record, member, now)


def _words(before: Wires, now: Wires, *, is_built: bool) -> list[str]:
    words = ["build"] if is_built else []
    if (now.uses, now.watched) != (before.uses, before.watched):
        words += [f"uses ../{name}" for name in now.uses]
    return words + [f"no longer uses ../{name}" for name in before.uses if name not in now.uses]
