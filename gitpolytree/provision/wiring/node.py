"""npm, pnpm and Yarn: a link to the library wherever the published package was installed."""

import json
import os
from collections.abc import Sequence
from os.path import join
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import lockfiles, manifests, matching, node_modules, node_peers
from gitpolytree.provision.wiring.matching import Need
from gitpolytree.provision.wiring.node_layout import Layout
from gitpolytree.provision.wiring.packages import Purpose
from gitpolytree.provision.wiring.work import CHECKING, WiringRound
from gitpolytree.sets import placed_files

_ANSWER = "resolved: "
# This asks for the package's folder and not its entry point, which `exports` may hide.
_PROBE = f"""
const fs = require("fs"), path = require("path"), {{ createRequire }} = require("module");
for (const [from, name] of JSON.parse(process.argv[1])) {{
  const folders = createRequire(path.join(fs.realpathSync(from), "x.js")).resolve.paths(name + "/");
  console.log("{_ANSWER}" + (folders.map(f => path.join(f, name)).find(fs.existsSync) || ""));
}}
"""


class Wire(NamedTuple):
    need: Need
    users: list[str]  # the folders of the project and the packages that get the library


def connect(work: WiringRound) -> list[Wire]:
    layout = Layout(work.dependents(Language.NODE))
    made = []
    for dependent in work.dependents(Language.NODE):
        names = work.providers.names_for(dependent)
        top = join(dependent.path, node_modules.NAME)
        installed = [name for name in names if layout.installed_in(top, name)]
        if not os.path.isdir(top):
            installed = matching.locked_here(dependent, work.providers)
        for need in work.accepted(matching.needs_of(dependent, work.providers, installed)):
            if wire := _plan(work, layout, need):
                made.append(wire)

    for wire in made:
        node_peers.share(work, layout, wire.need, wire.users)
    for top, member in layout.tops.items():
        links = layout.links_in(top)
        with work.attempting([wire.need for wire in made if wire.need.dependent.member == member]):
            if links:
                placed_files.ignore_folder(member, os.path.relpath(top, member.path))
            node_modules.set_links(top, links)
    return made


def _plan(work: WiringRound, layout: Layout, need: Need) -> Wire | None:
    dependent, library = need.dependent, need.library
    name = need.alias or library.name
    own_top = join(dependent.path, node_modules.NAME)
    found = layout.installed_in(own_top, name)
    if need.by and not need.is_direct and not found:
        return None  # the library that asks for it has its own wire

    top = dependent.nearest(node_modules.NAME)
    work.watch(dependent.member, top or own_top)
    if dependent.nearest(".pnp.cjs", ".pnp.js"):
        advice = "set `nodeLinker: node-modules` in .yarnrc.yml"
        work.not_wired([need], f"Yarn's Plug'n'Play cannot be wired; {advice}")
        return None
    if top and os.path.islink(top):
        work.not_wired([need], "its node_modules is a link to a folder that others use")
        return None
    if not top and lockfiles.of(dependent):
        work.not_installed([need])
        return None

    paths = [place.path for place in found]
    users = [place.owner for place in found if place.owner != dependent.path]
    if need.is_direct:
        # A workspace's package may have it from the root, and a new dependency is nowhere yet.
        paths.append(layout.installed_for(dependent, dependent.path, name) or join(own_top, name))
        users.insert(0, dependent.path)
    for path in paths:
        layout.link(dependent.member, path, library.path)
        work.watch(dependent.member, path)
    return Wire(need, users or [dependent.path])


def check(work: WiringRound, made: Sequence[Wire]) -> None:
    for member in dict.fromkeys(wire.need.dependent.member for wire in made):
        own = [wire for wire in made if wire.need.dependent.member == member]
        with work.attempting([wire.need for wire in own]):
            questions = [question for wire in own for question in _questions(wire)]
            argv = ["node", "-e", _PROBE, json.dumps(questions)]
            printed = work.run(member, CHECKING, argv, member.path)
            paths = [line.removeprefix(_ANSWER) for line in printed if line.startswith(_ANSWER)]
            answers = dict(zip(questions, paths, strict=False))
            for wire in own:
                _judge(work, wire, answers)


def _questions(wire: Wire) -> list[tuple[str, str]]:
    """Each is a folder, and a package to look for from there."""
    library = wire.need.library
    questions = [(user, wire.need.alias or library.name) for user in wire.users]
    for dependency in library.manifest.dependencies:
        if dependency.purpose in (Purpose.RUNNING, Purpose.PEER):
            name = dependency.alias or dependency.name
            questions += [(library.path, name), (wire.users[0], name)]
    return questions


def _judge(work: WiringRound, wire: Wire, answers: dict[tuple[str, str], str]) -> None:
    need = wire.need
    dependent, library = need.dependent, need.library
    for user in wire.users:
        found = answers.get((user, need.alias or library.name), "")
        if not found or not files.is_same_place(found, library.path):
            work.not_wired([need], f"Node finds {files.shorten(found) if found else 'nothing'}")
            return
    work.resolved(need, library.manifest.version)
    _check_others_ranges(work, wire)

    for name, _, purpose, alias in library.manifest.dependencies:
        its = answers.get((library.path, alias or name), "")
        ours = answers.get((wire.users[0], alias or name), "")
        if purpose is Purpose.RUNNING and not its:
            sentence = f"{dependent.shown} uses ../{library.shown}, where {name} is not installed"
            work.problem(dependent.member, sentence)
        elif purpose is Purpose.PEER and ours and not (its and files.is_same_place(its, ours)):
            sentence = f"{dependent.shown} and ../{library.shown} do not share one copy of {name}"
            work.problem(dependent.member, sentence)


def _check_others_ranges(work: WiringRound, wire: Wire) -> None:
    """A published package that gets the library has a range too."""
    library = wire.need.library
    for user in wire.users:
        if f"/{node_modules.NAME}/" not in user:
            continue
        beside = [place.path for place in node_modules.places(join(user, node_modules.NAME))]
        for folder in (user, *filter(files.is_folder, beside)):
            asker = manifests.installed_node_manifest(folder)
            for name, wanted, purpose, _ in asker.dependencies:
                if name == library.name and purpose is not Purpose.DEVELOPMENT:
                    who = f"{asker.name}, in {wire.need.dependent.shown},"
                    work.check_range(wire.need, who, wanted, library.manifest.version)
