"""`git poly open`: open a set in an editor."""

import os
import shutil
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree import process, text
from gitpolytree.config import command_words
from gitpolytree.errors import NotFoundError
from gitpolytree.sets import describe, generated, lookup
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Record
from gitpolytree.sets.store import mark_used
from gitpolytree.sets.stored import Json


class Opens(Enum):
    """What an editor is given."""

    WORKSPACE = auto()  # the set's .code-workspace file
    MEMBERS = auto()  # each member's folder
    FOLDER = auto()  # the one folder that holds them


# Without poly.editor, the first of these that is installed is used.
_EDITORS = {
    "code": Opens.WORKSPACE,
    "cursor": Opens.WORKSPACE,
    "windsurf": Opens.WORKSPACE,
    "codium": Opens.WORKSPACE,
    "code-insiders": Opens.WORKSPACE,
    "zed": Opens.MEMBERS,
    "subl": Opens.MEMBERS,
    "idea": Opens.FOLDER,
}

# These would show a workspace file as text. They are only used when poly.editor names them.
_FOLDER_EDITORS = (
    "vi",
    "vim",
    "nvim",
    "emacs",
    "emacsclient",
    "hx",
    "pycharm",
    "webstorm",
    "goland",
)


class OpenRequest(NamedTuple):
    set: str | None = None
    launch: bool = True  # otherwise, the command is only worked out


class OpenResult(NamedTuple):
    record: Record
    argv: list[str]
    code: int = 0  # the editor's


def run(ctx: Context, request: OpenRequest) -> OpenResult:
    record = lookup.find(ctx, request.set)
    lookup.require_complete(ctx, record)
    gone = [member for member in record.members if member.health() is Health.MISSING]
    lookup.require_healthy(record, gone)

    argv = _command(record, _editor(ctx))
    generated.write_workspace(record)
    if not request.launch:
        return OpenResult(record, argv)
    ctx.store.ensure(record.paths.state)
    mark_used(record)
    return OpenResult(record, argv, process.attach(argv))


def _editor(ctx: Context) -> tuple[str, ...]:
    choose = "git config --global poly.editor COMMAND"
    if words := command_words.split(ctx.config.get("editor"), "poly.editor"):
        if not shutil.which(words[0]):
            message = f"poly.editor names '{words[0]}', which is not installed"
            raise NotFoundError(message, f"install it, or name another: {choose}")
        return words
    for name in _EDITORS:
        if shutil.which(name):
            return (name,)
    message = f"none of the known editors is installed: {', '.join(_EDITORS)}"
    raise NotFoundError(message, f"name yours: {choose}")


def _command(record: Record, editor: tuple[str, ...]) -> list[str]:
    # A discovered set has neither a folder nor a workspace file of its own.
    folder = record.shown_folder or lookup.member_named(record, record.host).path
    if any("{dir}" in word for word in editor):
        return text.expand(editor, {"dir": folder})

    program = os.path.basename(editor[0])
    opens = Opens.FOLDER if program in _FOLDER_EDITORS else _EDITORS.get(program, Opens.WORKSPACE)
    if opens is Opens.FOLDER:
        return [*editor, folder]
    if opens is Opens.MEMBERS or record.discovered:
        return [*editor, *(member.path for member in record.members)]
    return [*editor, record.paths.workspace]


def as_json(result: OpenResult) -> Json:
    return describe.one_set(result.record) | {"argv": result.argv}
