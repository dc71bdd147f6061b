"""The entries of poly.env, and getting them to the app whichever dotenv files it has."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gitpolytree import files, text
from gitpolytree.config import command_words
from gitpolytree.config.settings import Config, assignments
from gitpolytree.errors import PolyError
from gitpolytree.events import Events
from gitpolytree.git import index
from gitpolytree.provision import dotenv, permissions
from gitpolytree.sets import placed_files, setup_state
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.setup_state import ENV_FILE

# The files that a development server reads. Vite and Next.js let the later ones win.
FILES = (ENV_FILE, ".env.local", ".env.development", ".env.development.local")

# ${PORT} is the shell's, and is left alone.
_FIELD = re.compile(r"(?<!\$)\{(?:(?P<set>set)|port(?::(?P<repo>[^{}]+))?)\}", re.I)


class NoPortError(PolyError):
    def __init__(self, repo: str) -> None:
        super().__init__(f"{repo} is not a writable member")
        self.repo = repo


class NotWrittenError(PolyError):
    pass


def templates(config: Config) -> dict[str, str]:
    """The entries of poly.env, with their {fields} not yet filled in."""
    entries = assignments(config.all("env"), "poly.env")
    return {name: command_words.with_home(value) for name, value in entries.items()}


def filled_in(template: str, record: Record, member: Member, *, is_command: bool = False) -> str:
    """A command gets only ports, because a shell could take a set's name for code."""
    ports = {each.name.casefold(): each.port for each in record.writable}

    def value_of(field: re.Match[str]) -> str:
        if field["set"]:
            return field[0] if is_command else record.name
        repo = (field["repo"] or member.name).strip()
        if not ports.get(repo.casefold()):
            raise NoPortError(repo)
        return str(ports[repo.casefold()])

    return _FIELD.sub(value_of, template)


def wanted(record: Record, member: Member, config: Config, events: Events) -> dict[str, str]:
    values = {}
    for key, template in templates(config).items():
        try:
            values[key] = filled_in(template, record, member)
        except NoPortError as reason:
            events.note(f"{member.name}: {key} is left as it is, because {reason}")
    return values


def usable(record: Record, member: Member, config: Config) -> dict[str, str]:
    """As `wanted`, without a word about the entries that wait for a repo."""
    return wanted(record, member, config, Events())


def to_export(record: Record, member: Member, config: Config) -> dict[str, str]:
    """The values that .env does not give, or that a variable of ours would override.

    The others are left to the file, so that a .env.test still wins where it should.
    """
    in_file = setup_state.read_steps(record.paths.member(member.name)).env.get(ENV_FILE, {})
    values = usable(record, member, config)
    return {
        key: value
        for key, value in values.items()
        if in_file.get(key) != value or key in os.environ
    }


def write_all(
    record: Record,
    member: Member,
    values: Mapping[str, str],
    folders: Sequence[str],
    events: Events,
) -> list[str]:
    """Set the values at the top, and where `folders` have those keys. Returns the changed files."""
    writable = {key: value for key, value in values.items() if dotenv.quoted(value) is not None}
    for key in sorted(values.keys() - writable.keys()):
        events.warn(
            f"{member.name}: not setting {key} in .env: dotenv libraries would misread its mix of "
            "quotes and special characters; only `git poly dev`, `run` and hooks get it"
        )
    changed = []
    for folder in dict.fromkeys(["", *folders]):
        changed += _write_in_folder(record, member, folder, writable, events)
    return changed


def _write_in_folder(
    record: Record, member: Member, folder: str, values: Mapping[str, str], events: Events
) -> list[str]:
    """What one file cannot take goes in the next .local file, which overrides it."""
    changed = []
    passed_on: dict[str, str] = {}
    reason = ""
    for name in FILES:
        path = os.path.join(folder, name)
        has = values if path == ENV_FILE else assigned_in(member, path)
        for_this_file = {key: value for key, value in values.items() if key in has}
        is_local = name.endswith(".local")
        if is_local:
            for_this_file |= passed_on
        try:
            is_changed = write(record, member, path, for_this_file)
        except NotWrittenError as refusal:
            passed_on |= for_this_file
            reason = reason or refusal.message
            continue

        if is_changed:
            changed.append(path)
        if is_local and passed_on:
            if is_changed:
                events.note(
                    f"{member.name}: setting {text.listing(passed_on)} in {path}, because "
                    f"{reason}; an app that does not read that file needs `git poly dev` or `run`"
                )
            passed_on, reason = {}, ""
    if passed_on:
        events.warn(f"{member.name}: not setting {text.listing(passed_on)}: {reason}")
    return changed


def assigned_in(member: Member, path: str) -> dict[str, str]:
    """A pipe is never read, as that would wait for whatever feeds it."""
    full = os.path.join(member.path, path)
    with suppress(PermissionError):
        if os.path.isfile(full):
            return dotenv.assigned(files.read_text(full))
    return {}


def write(record: Record, member: Member, path: str, values: Mapping[str, str]) -> bool:
    """Set what has changed since we last wrote there, so that the user's own edits stay."""
    paths = record.paths.member(member.name)
    full = os.path.join(member.path, path)
    earlier = setup_state.read_steps(paths).env.get(path, {}) if os.path.lexists(full) else {}
    changed = {key: value for key, value in values.items() if earlier.get(key) != value}
    if not changed:
        return False
    if problem := _reason_to_refuse(record, member, path):
        raise NotWrittenError(f"{path} {problem}")
    if not placed_files.reserve(record, member, [path]):
        raise NotWrittenError(f"this branch would not ignore {path}")

    protection = permissions.protection_of(full, full) if os.path.exists(full) else None
    content = dotenv.with_values(files.read_text(full), changed)
    # This replaces a link, and never writes through one.
    files.write(full, content, mode=0o600, drafts=record.paths.generated)
    if protection:
        os.chmod(full, protection.mode_for(full))

    steps = setup_state.read_steps(paths)
    setup_state.write_steps(paths, steps._replace(env=steps.env | {path: earlier | changed}))
    return True


def _reason_to_refuse(record: Record, member: Member, path: str) -> str | None:
    full = os.path.join(member.path, path)
    if not files.stays_within(os.path.dirname(full), member.path):
        return "is in a folder that leads outside the repo"
    if index.is_tracked(member.git.without_hooks(), path):
        return "is tracked"
    if os.path.lexists(full) and not os.path.isfile(full):
        return "is not a file"
    if not files.stays_within(full, member.path) and not _is_the_clones(record, member, path):
        return "is a link that leads outside the repo"
    if "\0" in files.read_text(full):
        return "is not UTF-8 text"
    return None


def _is_the_clones(record: Record, member: Member, path: str) -> bool:
    """A sandbox could make such a link itself, to be given a file that was kept from it."""
    copied = setup_state.read_steps(record.paths.member(member.name)).copied
    if record.was_sandboxed and path not in copied:
        return False
    ours, clones = (os.path.join(top, path) for top in (member.path, member.clone))
    return os.path.realpath(ours) == os.path.realpath(clones)
