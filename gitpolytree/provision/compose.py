"""A Compose project of its own for each member.

Compose would name the project after a folder, which is the same in every set. Whatever we start
is told the name in a variable. For other terminals it goes in a file, where there is one that
Compose reads and the app does not.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from gitpolytree import files, hashing, process, text
from gitpolytree.config.values import unquoted
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.provision import env_values, installers
from gitpolytree.sets import placed_files, setup_state, stored
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.setup_state import ENV_FILE
from gitpolytree.sets.stored import Fields

VARIABLE = "COMPOSE_PROJECT_NAME"

_ANY_FILE = re.compile(r"(.*[._-])?compose([._-].*)?\.ya?ml")
_DEFAULT_FILE = re.compile(r"(docker-)?compose\.ya?ml")
_OVERRIDE_FILE = re.compile(r"(docker-)?compose\.override\.ya?ml")
_OVERRIDE = "# Written by git poly, so that this set has a Compose project of its own.\nname: {}\n"


class Naming(StrEnum):
    """How Compose learns a member's project."""

    NOT_NEEDED = "not needed"  # it has no Compose file
    BY_FILES = "by files"
    BY_VARIABLE = "by variable"  # some Compose file has no file beside it that gives the name


class ComposeProject(NamedTuple):
    name: str  # empty if the member keeps the name that Compose gave it
    naming: Naming = Naming.NOT_NEEDED
    is_inherited: bool = False  # it is from before we stored projects, and may have volumes


def _state_file(record: Record, member: Member) -> str:
    return record.paths.member(member.name).compose


def _stored(record: Record, member: Member) -> ComposeProject | None:
    def build(fields: Fields) -> ComposeProject | None:
        name = fields.optional("name", str)
        if name is None:
            return None
        return ComposeProject(name, fields.choice("naming", Naming), fields.flag("inherited"))

    return stored.read_cache(_state_file(record, member), build)


def _store(record: Record, member: Member, project: ComposeProject) -> None:
    data = {"name": project.name, "naming": project.naming, "inherited": project.is_inherited}
    stored.write(_state_file(record, member), data, durable=False)


def _new_name(record: Record, member: Member) -> str:
    readable = text.slug(f"{record.name}-{member.name}").lower().lstrip("_-")
    return f"{readable}-{hashing.digest(member.path)[:6]}"


def _project(record: Record, member: Member) -> ComposeProject:
    steps = setup_state.read_steps(record.paths.member(member.name))
    project = _stored(record, member)
    if not project and (record.discovered or steps.files_done):
        project = ComposeProject("", Naming.BY_FILES, is_inherited=True)
    project = project or ComposeProject(_new_name(record, member))

    # Once we have written the name in .env, it is the user's to edit there.
    if written := steps.env.get(ENV_FILE, {}).get(VARIABLE):
        now = unquoted(env_values.assigned_in(member, ENV_FILE).get(VARIABLE, ""))
        return project._replace(name=now if re.fullmatch(r"[\w-]+", now) else written)
    return project


def for_member(record: Record, member: Member) -> dict[str, str]:
    name = _project(record, member).name
    return {VARIABLE: name} if name else {}


def for_agents(record: Record) -> dict[str, str]:
    """An agent has one environment for all members, and the variable overrides their files."""
    projects = {member: _project(record, member) for member in record.writable}
    users = [member for member in projects if projects[member].naming is not Naming.NOT_NEEDED]
    if len(users) > 1:
        if any(projects[member].is_inherited for member in users):
            return {}
        candidates = [member for member in users if projects[member].naming is Naming.BY_VARIABLE]
    else:
        candidates = users or [member for member in projects if member.name == record.host]
    return for_member(record, candidates[0]) if candidates else {}


def choose_name(record: Record, member: Member, events: Events) -> None:
    """This comes before the rest of the setup. The name then stays, as volumes hang on it."""
    if _stored(record, member):
        return
    project = _project(record, member)
    if not project.name and not _compose_files(member, installers.list_files(member.path)):
        project = ComposeProject(_new_name(record, member))
    if not project.name:
        events.note(
            f"{member.name}: its Compose project may be shared with other sets that are as old; "
            "it keeps its name, because volumes hang on that"
        )
    _store(record, member, project)


def _compose_files(member: Member, listed: Sequence[str]) -> list[str]:
    return [
        path
        for path in listed
        if _ANY_FILE.fullmatch(os.path.basename(path))
        and os.path.isfile(os.path.join(member.path, path))
    ]


def write_name(record: Record, member: Member, listed: Sequence[str], events: Events) -> None:
    """This comes after the hooks, which may make a .env or an override only if there is none."""
    project = _project(record, member)
    if not project.name:
        return
    by_folder: dict[str, list[str]] = {"": []}
    found = _compose_files(member, listed)
    for path in found:
        by_folder.setdefault(os.path.dirname(path), []).append(os.path.basename(path))

    unnamed = []
    for folder, names in by_folder.items():
        if folder and installers.is_side_folder(folder):
            continue
        if not _name_in_folder(record, member, folder, names, project.name) and names:
            unnamed.append(os.path.join(folder, names[0]))

    naming = Naming.BY_VARIABLE if unnamed else Naming.BY_FILES if found else Naming.NOT_NEEDED
    if naming is project.naming:
        return
    _store(record, member, project._replace(naming=naming))
    if unnamed:
        run = text.command(
            "run", "--set", record.name, "-r", member.name, "--", "docker", "compose"
        )
        events.note(
            f"{member.name}: from another terminal, {text.listing(unnamed)} would share its "
            f"Compose project with other sets; use: {run} ..."
        )


def _name_in_folder(
    record: Record, member: Member, folder: str, compose_files: list[str], name: str
) -> bool:
    """Whether Compose now finds the name there by itself."""
    full = os.path.join(member.path, folder)
    if os.path.realpath(full) != os.path.realpath(member.path) + f"/{folder}".rstrip("/"):
        return False
    beside = files.names_in(full)
    env_file = os.path.join(folder, ENV_FILE)
    holds_no_app = bool(folder) and not any(
        each.startswith(ENV_FILE) or each in installers.MANIFESTS or each.endswith(".py")
        for each in beside
    )
    if holds_no_app or VARIABLE in env_values.assigned_in(member, env_file):
        try:
            env_values.write(record, member, env_file, {VARIABLE: name})
        except env_values.NotWrittenError:
            return False
        return True

    default = next(filter(_DEFAULT_FILE.fullmatch, compose_files), None)
    if not default:
        return False
    stem, ending = os.path.splitext(default)
    return _write_override(record, member, os.path.join(folder, f"{stem}.override{ending}"), name)


def _write_override(record: Record, member: Member, path: str, name: str) -> bool:
    """Compose reads one override file, so ours must not take the place of the user's."""
    full, content = os.path.join(member.path, path), _OVERRIDE.format(f'"{name}"')
    if os.path.isfile(full) and files.read_text(full) == content:
        return True
    for checkout in (member.path, member.clone):
        beside = files.names_in(os.path.join(checkout, os.path.dirname(path)))
        if any(_OVERRIDE_FILE.fullmatch(each) for each in beside):
            return False
    if _has_first_version() or not placed_files.reserve(record, member, [path]):
        return False
    files.write(full, content, drafts=record.paths.generated)
    return True


def _has_first_version() -> bool:
    """Compose 1 rejects a file that has a name."""
    if program := shutil.which("docker-compose"):
        with suppress(PolyError, OSError):
            version = process.run([program, "version", "--short"], cwd="/", timeout=20)
            return version.text.startswith("1.")
    return False
