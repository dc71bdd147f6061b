"""What has been set up in a member, so that nothing is done twice and failures are retried."""

import os
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.sets import stored
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.stored import Fields

UNFINISHED = "unfinished"  # stands in for a command or a digest while its install is running


class SetupSteps(NamedTuple):
    files_done: bool  # the submodules are checked out, and the ignored files are copied
    placed: list[str]  # the files that we copied, linked or wrote, or were about to
    env: dict[str, str]  # the values that we last wrote into .env
    post_create_done: list[str]  # the commands that have succeeded
    complete: bool
    failed: bool


class Installed(NamedTuple):
    command: str | None  # the user's own install command, if that is what ran
    lockfiles: dict[str, str]  # each one's digest when its install last finished
    oldest: float | None = None  # when a folder that the last install left alone was filled


def read_steps(paths: MemberPaths) -> SetupSteps:
    def build(fields: Fields) -> SetupSteps:
        return SetupSteps(
            files_done=fields.flag("files"),
            placed=fields.list_of("brought", str),
            env=fields.dict_of("env", str),
            post_create_done=fields.list_of("hooks", str),
            complete=fields.flag("complete"),
            failed=fields.flag("failed"),
        )

    return stored.read_cache(paths.setup_steps, build)


def write_steps(paths: MemberPaths, steps: SetupSteps) -> None:
    data = {
        "files": steps.files_done,
        "brought": steps.placed,
        "env": steps.env,
        "hooks": steps.post_create_done,
        "complete": steps.complete,
        "failed": steps.failed,
    }
    stored.write(paths.setup_steps, data, durable=False)


def read_installed(paths: MemberPaths) -> Installed:
    def build(fields: Fields) -> Installed:
        return Installed(
            command=fields.optional("command", str),
            lockfiles=fields.dict_of("lockfiles", str),
            oldest=fields.optional("oldest", float),
        )

    return stored.read_cache(paths.installed, build)


def write_installed(paths: MemberPaths, installed: Installed) -> None:
    data = {
        "command": installed.command,
        "lockfiles": installed.lockfiles,
        "oldest": installed.oldest,
    }
    stored.write(paths.installed, data, durable=False)


def installed_at(paths: MemberPaths) -> float | None:
    """When our install ended, if one did. Anything newer in its folders may be a person's."""
    installed = read_installed(paths)
    if not installed.command and not installed.lockfiles:
        return None
    if UNFINISHED in (installed.command, *installed.lockfiles.values()):
        return None
    return installed.oldest or files.modified(paths.installed)


def forget_install(paths: MemberPaths) -> None:
    """Make the install due again."""
    files.discard(paths.installed)


def make_post_create_due(record: Record, member: Member) -> None:
    paths = record.paths.member(member.name)
    steps = read_steps(paths)
    if steps.complete or steps.post_create_done:
        write_steps(paths, steps._replace(post_create_done=[], complete=False))


def lockfile_digest(member: Member, lockfile: str) -> str:
    """Empty if the member has no such file."""
    path = os.path.join(member.path, lockfile)
    if not os.path.isfile(path):
        return ""
    return files.digest(files.read_bytes(path) or b"")


def is_stale(record: Record, member: Member) -> bool:
    """Whether the next `link` has something to install or to retry."""
    if record.discovered or member.reference:
        return False
    paths = record.paths.member(member.name)
    steps = read_steps(paths)
    if steps.failed or not steps.complete:
        return True
    for lockfile, digest in read_installed(paths).lockfiles.items():
        if lockfile_digest(member, lockfile) not in (digest, ""):
            return True
    return False
