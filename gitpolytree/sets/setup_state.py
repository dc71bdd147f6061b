"""What has been set up in a member, so that nothing is done twice and failures are retried."""

import os
from typing import NamedTuple

from gitpolytree import files, hashing
from gitpolytree.sets import stored, wires
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.stored import Fields

ENV_FILE = ".env"
UNFINISHED = "unfinished"  # stands in for a command or a digest while its install is running


class SetupSteps(NamedTuple):
    files_done: bool  # the submodules were checked out, and the ignored files copied, once
    placed: list[str]  # the files that we copied, linked or wrote, or were about to
    copied: list[str]  # what came from the clone; if it is deleted, it does not come again
    submodules: str | None  # the digest of .gitmodules when we last checked them out
    env: dict[str, dict[str, str]]  # the values that we last wrote, by dotenv file
    post_checkout: str | None  # the commit for which that hook is to run after the install
    post_create_done: list[str]  # the commands that have succeeded
    complete: bool
    failed: bool


class Installed(NamedTuple):
    command: str | None  # the user's own install command, if that is what ran
    lockfiles: dict[str, str]  # each one's digest when its install last finished
    folders: list[str] | None = None  # those that were filled; earlier releases did not say


def read_steps(paths: MemberPaths) -> SetupSteps:
    def build(fields: Fields) -> SetupSteps:
        env = {}
        for path, values in fields.dict_of("other_env", dict).items():
            env[path] = {key: stored.expect(value, str, key) for key, value in values.items()}
        placed = fields.list_of("brought", str)
        if at_the_top := fields.dict_of("env", str):
            env[ENV_FILE] = at_the_top
            placed = list(dict.fromkeys([*placed, ENV_FILE]))  # earlier releases did not list it

        copied = fields.list_of("copied", str)
        if fields.optional("copied", list) is None and fields.flag("files"):
            copied = placed
        return SetupSteps(
            files_done=fields.flag("files"),
            placed=placed,
            copied=copied,
            submodules=fields.optional("submodules", str),
            env=env,
            post_checkout=fields.optional("post_checkout", str),
            post_create_done=fields.list_of("hooks", str),
            complete=fields.flag("complete"),
            failed=fields.flag("failed"),
        )

    return stored.read_cache(paths.setup_steps, build)


def write_steps(paths: MemberPaths, steps: SetupSteps) -> None:
    data = {
        "files": steps.files_done,
        "brought": steps.placed,
        "copied": steps.copied,
        "submodules": steps.submodules,
        "env": steps.env.get(ENV_FILE, {}),
        "other_env": {path: values for path, values in steps.env.items() if path != ENV_FILE},
        "post_checkout": steps.post_checkout,
        "hooks": steps.post_create_done,
        "complete": steps.complete,
        "failed": steps.failed,
    }
    stored.write(paths.setup_steps, data, durable=False)


def read_installed(paths: MemberPaths) -> Installed:
    def build(fields: Fields) -> Installed:
        has_folders = fields.optional("folders", list) is not None
        return Installed(
            command=fields.optional("command", str),
            lockfiles=fields.dict_of("lockfiles", str),
            folders=fields.list_of("folders", str) if has_folders else None,
        )

    return stored.read_cache(paths.installed, build)


def write_installed(paths: MemberPaths, installed: Installed) -> None:
    data = {
        "command": installed.command,
        "lockfiles": installed.lockfiles,
        "folders": installed.folders,
    }
    stored.write(paths.installed, data, durable=False)


def forget_install(paths: MemberPaths) -> None:
    """Make the install due again."""
    files.discard(paths.installed)


def make_post_create_due(record: Record, member: Member) -> None:
    paths = record.paths.member(member.name)
    steps = read_steps(paths)
    if steps.complete or steps.post_create_done:
        write_steps(paths, steps._replace(post_create_done=[], complete=False))


def file_digest(member: Member, name: str) -> str:
    """Empty if the member has no such file."""
    path = os.path.join(member.path, name)
    if not os.path.isfile(path):
        return ""
    return hashing.digest(files.read_bytes(path) or b"")


def is_filled(member: Member, folder: str) -> bool:
    """Hidden files do not count, because `rm -r node_modules/*` leaves them."""
    try:
        with os.scandir(os.path.join(member.path, folder)) as entries:
            return any(not entry.name.startswith(".") for entry in entries)
    except OSError:
        return False


def emptied_folders(member: Member, installed: Installed) -> list[str]:
    """The dependency folders that an install filled, and that have been deleted since."""
    return [folder for folder in installed.folders or () if not is_filled(member, folder)]


def is_stale(record: Record, member: Member) -> bool:
    """Whether the next `link` has something to install or to retry.

    `list` asks this of every member, so it starts no process and walks no tree.
    """
    if record.discovered or member.reference:
        return False
    paths = record.paths.member(member.name)
    steps = read_steps(paths)
    if steps.failed or not steps.complete:
        return True
    if steps.submodules is not None and steps.submodules != file_digest(member, ".gitmodules"):
        return True
    installed = read_installed(paths)
    for lockfile, digest in installed.lockfiles.items():
        if file_digest(member, lockfile) not in (digest, ""):
            return True
    return bool(emptied_folders(member, installed)) or wires.is_due(record, member)
