"""Setting keys in a member's .env while every other byte stays as it was."""

import os
import re
from collections.abc import Mapping

from gitpolytree import files, text
from gitpolytree.config.settings import Config
from gitpolytree.errors import UsageError
from gitpolytree.events import Events
from gitpolytree.git import ignore
from gitpolytree.model import Member, Record

COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_KEY = r"[A-Za-z_][A-Za-z0-9_.-]*"
_ASSIGNMENT = re.compile(
    r"(?:^|(?<=\r)|(?<=\A\ufeff))"
    rf"""(?P<lead>[ \t]*(?:export[ \t]+)?(?P<key>{_KEY})[ \t]*=(?:[ \t]+(?![ \t#]))?)"""
    r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`|[^\r\n]*?(?=[ \t]+#|[\r\n]|\Z))""",
    re.M | re.S,
)


def entries(config: Config) -> dict[str, str]:
    found = {}
    for entry in config.all("env"):
        match = re.fullmatch(rf"(?:export\s+)?({_KEY})\s*=\s*(.*)", entry, re.S)
        if not match:
            raise UsageError(f"poly.env is '{entry}', not KEY=value", "write it like PORT={port}")
        found[match[1]] = match[2]
    return found


def wanted_values(record: Record, member: Member, config: Config, events: Events) -> dict[str, str]:
    def expand(match: re.Match[str]) -> str:
        if match[1]:
            return record.name
        return str(ports[(match[2] or member.name).strip().casefold()])

    values = {}
    if any(os.path.isfile(os.path.join(member.path, name)) for name in COMPOSE_FILES):
        unique = files.digest(member.path)[:6]
        values["COMPOSE_PROJECT_NAME"] = (
            f"{text.slug(f'{record.name}-{member.name}').lower().lstrip('_-')}-{unique}"
        )
    ports = {m.name.casefold(): m.port for m in record.writable}
    for key, template in entries(config).items():
        try:
            values[key] = re.sub(r"\{(?:(set)|port(?::([^{}]+))?)\}", expand, template, flags=re.I)
        except KeyError as absent:
            events.note(
                f"{member.name}: {key} is left as it is, because {absent} is not a writable member"
            )
    return values


def _quote(value: str) -> str:
    """Safe both for dotenv readers and for a shell that sources the file."""
    if re.fullmatch(r"[\w@%+=:,./-]*", value):
        return value
    if not re.search(r"['\n]", value):
        return f"'{value}'"
    return '"' + re.sub(r'([\\"$`])', r"\\\1", value).replace("\n", "\\n") + '"'


def with_values(content: str, values: Mapping[str, str]) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["key"] not in values:
            return match[0]
        missing.pop(match["key"], None)
        return match["lead"] + _quote(values[match["key"]])

    missing = dict(values)
    content = _ASSIGNMENT.sub(replace, content)
    newline = "\r\n" if "\r\n" in content else "\n"
    if missing and content.removeprefix("\ufeff") and not content.endswith(("\n", "\r")):
        content += newline
    return content + "".join(f"{key}={_quote(value)}{newline}" for key, value in missing.items())


def apply(member: Member, values: Mapping[str, str], events: Events, drafts: str) -> bool:
    path = os.path.join(member.path, ".env")
    if ignore.is_tracked(member.path, ".env"):
        problem = ".env is tracked, and tracked files are never edited"
    elif os.path.lexists(path) and not os.path.isfile(path):
        problem = ".env is not a file"
    elif not files.stays_within(path, member.path) and os.path.realpath(path) != os.path.realpath(
        os.path.join(member.source, ".env")
    ):
        problem = ".env is a link that leads outside the repo"
    elif "\0" in (content := files.read_text(path)):
        problem = ".env is not UTF-8 text"
    elif not ignore.ensure_ignored(member.source, member.path, [".env"]):
        problem = "this branch would not ignore .env"
    else:
        mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o600
        # This replaces a link; it never writes through one.
        files.write(path, with_values(content, values), 0o600, drafts=drafts)
        os.chmod(path, mode)
        return True
    events.warn(f"{member.name}: not setting {text.listing(values)}: {problem}")
    return False
