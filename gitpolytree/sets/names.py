"""Names of sets and branches."""

import os
import re
import time

from gitpolytree import files, text
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import refs
from gitpolytree.git.marked import PLACEHOLDER_PREFIX
from gitpolytree.sets.store import LONGEST_NAME, Store, fold, folder_of

_ADJECTIVES = """amber brave brisk calm clever cosy eager fair gentle glad golden keen lively lucky
mellow merry nimble proud quick quiet rosy silver snowy steady sunny swift tidy vivid warm witty"""
_TREES = """acacia alder aspen baobab beech birch cedar cherry cypress elm fir ginkgo hazel holly
juniper larch laurel linden maple oak olive palm pine poplar rowan sequoia spruce teak willow yew"""


def is_placeholder(branch: str | None) -> bool:
    return bool(branch and branch.startswith(PLACEHOLDER_PREFIX))


def invent(store: Store) -> str:
    import random

    taken = {*store.folders(), *files.names_in(store.root)}
    names = [f"{word}-{tree}" for word in _ADJECTIVES.split() for tree in _TREES.split()]
    return random.choice([n for n in names if n not in taken] or [f"set-{os.urandom(3).hex()}"])


def check_branch(name: str) -> None:
    if (length := len(os.fsencode(folder_of(name)))) > LONGEST_NAME:
        raise UsageError(f"the name is {length} bytes long", f"use at most {LONGEST_NAME}")
    misleading = name.startswith("refs/") or refs.OBJECT_ID.fullmatch(name)
    if misleading or not refs.is_branch_name(name) or not name.isprintable():
        tidy = text.slug(name)
        hint = f"try '{tidy}'" if tidy not in (name, "x") else "see `git help check-ref-format`"
        raise UsageError(f"{name!r} is not a valid branch name", hint)


def check_folder_is_free(store: Store, name: str) -> None:
    folder = folder_of(name)
    for other in store.folders():
        if other != folder and fold(other) == fold(folder) and store.load(other):
            raise RefusedError(
                f"'{name}' differs from the set '{other}' only in case",
                f"use that set with `{text.command('link', other)}`, or choose another name",
            )
    path = os.path.join(store.root, folder)
    if os.path.lexists(path) and (not files.is_folder(path) or files.names_in(path)):
        raise RefusedError(
            f"{files.shorten(path)} exists and is not a set's folder",
            "move it away, or choose another name",
        )


def from_template(template: str, name: str, base: str) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1].lower() == "user":
            import getpass

            return text.slug(getpass.getuser())
        known = {"name": name, "base": base, "date": time.strftime("%Y-%m-%d")}
        if match[1].lower() not in known:
            message = f"poly.branchTemplate has the unknown field {match[0]}"
            raise UsageError(message, "use {name}, {base}, {date} and {user}")
        return known[match[1].lower()]

    return re.sub(r"\{([^{}]*)\}", value, template)
