"""Setting keys in a member's .env, while every other byte stays as it was."""

import os
import re
from collections.abc import Mapping

from gitpolytree import files, text
from gitpolytree.config.settings import Config, assignments
from gitpolytree.events import Events
from gitpolytree.git import index
from gitpolytree.provision import permissions
from gitpolytree.sets import placed_files
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.placed_files import ENV_FILE

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_FIELD = re.compile(r"\{(?:(?P<set>set)|port(?::(?P<repo>[^{}]+))?)\}", re.I)
_ASSIGNMENT = re.compile(
    r"""
    (?: ^ | (?<=\r) | (?<=\A\ufeff) )           # the start of a line
    (?P<lead>
        [ \t]* (?:export[ \t]+)?
        (?P<key> [A-Za-z_][A-Za-z0-9_.-]* ) [ \t]* =
        (?: [ \t]+ (?![ \t\#]) )?               # space, unless a comment follows it
    )
    (?: "(?:\\.|[^"\\])*" | '[^']*' | `[^`]*`   # a quoted value, which may span lines
      | [^\r\n]*? (?= [ \t]+\# | [\r\n] | \Z )  # or a bare one, up to a comment
    )
    """,
    re.M | re.S | re.X,
)


def templates(config: Config) -> dict[str, str]:
    """The entries of poly.env, with their {fields} not yet filled in."""
    return assignments(config.all("env"), "poly.env")


def wanted_values(record: Record, member: Member, config: Config, events: Events) -> dict[str, str]:
    ports = {each.name.casefold(): each.port for each in record.writable}

    def value_of(field: re.Match[str]) -> str:
        if field["set"]:
            return record.name
        repo = field["repo"] or member.name
        return str(ports[repo.strip().casefold()])

    values = {}
    if any(os.path.isfile(os.path.join(member.path, name)) for name in _COMPOSE_FILES):
        values["COMPOSE_PROJECT_NAME"] = _compose_project(record, member)
    for key, template in templates(config).items():
        try:
            values[key] = _FIELD.sub(value_of, template)
        except KeyError as repo:
            reason = f"{repo} is not a writable member"
            events.note(f"{member.name}: {key} is left as it is, because {reason}")
    return values


def _compose_project(record: Record, member: Member) -> str:
    """Compose would name the project after the folder, which is the same in every set."""
    readable = text.slug(f"{record.name}-{member.name}").lower().lstrip("_-")
    return f"{readable}-{files.digest(member.path)[:6]}"


def with_values(content: str, values: Mapping[str, str]) -> str:
    """The text of a .env with these keys set where they are, or else added at its end."""
    missing = dict(values)

    def replace(assignment: re.Match[str]) -> str:
        key = assignment["key"]
        if key not in values:
            return assignment[0]
        missing.pop(key, None)
        return assignment["lead"] + _quote(values[key])

    content = _ASSIGNMENT.sub(replace, content)
    newline = "\r\n" if "\r\n" in content else "\n"
    if missing and content.removeprefix("\ufeff") and not content.endswith(("\n", "\r")):
        content += newline
    return content + "".join(f"{key}={_quote(value)}{newline}" for key, value in missing.items())


def _quote(value: str) -> str:
    """Safe both for dotenv readers and for a shell that sources the file."""
    if re.fullmatch(r"[\w@%+=:,./-]*", value):
        return value
    if "'" not in value and "\n" not in value:
        return f"'{value}'"
    escaped = re.sub(r'([\\"$`])', r"\\\1", value).replace("\n", "\\n")
    return f'"{escaped}"'


def write(record: Record, member: Member, values: Mapping[str, str], events: Events) -> bool:
    """Set the values, and say whether that could be done."""
    path = os.path.join(member.path, ENV_FILE)
    problem = _reason_to_refuse(member, path)
    if not problem and not placed_files.reserve(record, member, [ENV_FILE]):
        problem = "this branch would not ignore .env"
    if problem:
        events.warn(f"{member.name}: not setting {text.listing(values)}: {problem}")
        return False

    protection = permissions.protection_of(path, path) if os.path.exists(path) else None
    content = with_values(files.read_text(path), values)
    # This replaces a link, and never writes through one.
    files.write(path, content, mode=0o600, drafts=record.paths.generated)
    if protection:
        os.chmod(path, protection.mode_for(path))
    return True


def _reason_to_refuse(member: Member, path: str) -> str | None:
    if index.is_tracked(member.git, ENV_FILE):
        return ".env is tracked, and tracked files are never edited"
    if os.path.lexists(path) and not os.path.isfile(path):
        return ".env is not a file"
    clones_own = os.path.realpath(os.path.join(member.clone, ENV_FILE))
    if not files.stays_within(path, member.path) and os.path.realpath(path) != clones_own:
        return ".env is a link that leads outside the repo"
    if "\0" in files.read_text(path):
        return ".env is not UTF-8 text"
    return None
