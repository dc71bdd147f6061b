"""Where a member's worktree and its sandbox last agreed. The sandbox cannot reach this file."""

import json
from typing import NamedTuple

from gitpolytree import files
from gitpolytree.git import refs
from gitpolytree.sets import stored
from gitpolytree.sets.paths import MemberPaths
from gitpolytree.sets.stored import Fields, UnreadableError


class Agreement(NamedTuple):
    branch: str | None
    head: str
    side_branch: str = ""  # where the sandbox's commits last went, when the branch had moved
    side_commit: str = ""
    earlier_side_branches: tuple[str, ...] = ()
    settled_tips: tuple[str, ...] = ()  # of its other branches, which need no second look
    users_repos: tuple[str, ...] = ()  # each nested `.git` that was there before the sandbox
    needs_scan: bool = False  # a sandbox may have run since nested repos were last looked for


def load(paths: MemberPaths) -> Agreement | None:
    """None if no sandbox has run on the member."""
    path = paths.sandbox_agreement
    content = files.read_bytes(path)
    if not content:
        return None
    try:
        fields = Fields(json.loads(content))
        # The first release wrote no format, which stored.read insists on.
        if (fields.optional("format", int) or 1) > stored.FORMAT:
            hint = "upgrade git-polytree; the file was left as it is"
            raise UnreadableError(f"{path} is from a newer git poly", hint)
        return _from_fields(fields)
    except (ValueError, RecursionError) as error:
        hint = f"fix the file; the sandbox's commits are kept in {paths.sandbox_git_dir}"
        raise UnreadableError(f"cannot read {path}: {error}", hint) from None


def _from_fields(fields: Fields) -> Agreement:
    return Agreement(
        branch=fields.optional("branch", str),
        head=_commit(fields.get("head", str), "head"),
        side_branch=fields.optional("side", str) or "",
        side_commit=_commit(fields.optional("saved", str) or "", "saved"),
        earlier_side_branches=tuple(fields.list_of("earlier", str)),
        settled_tips=tuple(fields.list_of("settled", str)),
        users_repos=tuple(fields.list_of("repos", str)),
        needs_scan=fields.flag("open"),
    )


def _commit(value: str, name: str) -> str:
    if value and not refs.OBJECT_ID.fullmatch(value):
        raise ValueError(f"'{name}' is not a commit")
    return value


def save(paths: MemberPaths, agreement: Agreement) -> None:
    data = {
        "branch": agreement.branch,
        "head": agreement.head,
        "side": agreement.side_branch,
        "saved": agreement.side_commit,
        "earlier": agreement.earlier_side_branches,
        "settled": agreement.settled_tips,
        "repos": agreement.users_repos,
        "open": agreement.needs_scan,
    }
    stored.write(paths.sandbox_agreement, data)
