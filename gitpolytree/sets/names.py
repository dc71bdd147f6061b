"""Names for sets and their branches: making them up, and checking that they can be used."""

import getpass
import os
import random
import re
import time

from gitpolytree import files, text
from gitpolytree.errors import RefusedError, UsageError
from gitpolytree.git import refs
from gitpolytree.sets.paths import LONGEST_NAME, fold, folder_name
from gitpolytree.sets.repo_view import RepoView
from gitpolytree.sets.store import Store

_ADJECTIVES = """amber brave brisk calm clever cosy eager fair gentle glad golden keen lively lucky
mellow merry nimble proud quick quiet rosy silver snowy steady sunny swift tidy vivid warm witty"""
_TREES = """acacia alder aspen baobab beech birch cedar cherry cypress elm fir ginkgo hazel holly
juniper larch laurel linden maple oak olive palm pine poplar rowan sequoia spruce teak willow yew"""

_ANOTHER_NAME = "choose another name"


def invent(store: Store) -> str:
    """A memorable name that no set has."""
    names = {f"{word}-{tree}" for word in _ADJECTIVES.split() for tree in _TREES.split()}
    free = names - {*store.set_keys(), *files.names_in(store.root)}
    return random.choice(sorted(free)) if free else f"set-{os.urandom(3).hex()}"


def from_template(template: str, name: str, base: str) -> str:
    """The branch that poly.branchTemplate gives."""
    if re.search(r"\$[\w({]", template):
        message = f"poly.branchTemplate is '{template}', but no shell reads it, so $ does nothing"
        raise UsageError(message, "use {name}, {base}, {date} and {user}")
    values = {"name": name, "base": base, "date": time.strftime("%Y-%m-%d")}

    def value_of(field: re.Match[str]) -> str:
        key = field[1].lower()
        if key == "user":
            return text.slug(getpass.getuser())
        if key not in values:
            message = f"poly.branchTemplate has the unknown field {field[0]}"
            raise UsageError(message, "use {name}, {base}, {date} and {user}")
        return values[key]

    return re.sub(r"\{([^{}]*)\}", value_of, template)


def check_branch(name: str) -> None:
    """Refuse a name that could not be a branch and a folder anywhere."""
    length = len(os.fsencode(folder_name(name)))
    if length > LONGEST_NAME:
        raise UsageError(f"the name is {length} bytes long", f"use at most {LONGEST_NAME}")
    misleading = name.startswith("refs/") or refs.OBJECT_ID.fullmatch(name)
    if misleading or not refs.is_branch_name(name) or not name.isprintable():
        tidy = text.slug(name)
        hint = f"try '{tidy}'" if tidy not in (name, "x") else "see `git help check-ref-format`"
        raise UsageError(f"{name!r} is not a valid branch name", hint)


def check_folder_is_free(store: Store, name: str) -> None:
    key = folder_name(name)
    for other in store.set_keys():
        if other != key and fold(other) == fold(key) and store.load(other):
            raise RefusedError(
                f"'{name}' differs from the set '{other}' only in case",
                f"use that set with `{text.command('link', other)}`, or {_ANOTHER_NAME}",
            )
    path = store.paths.recorded(name).folder
    if os.path.lexists(path) and (not files.is_folder(path) or files.names_in(path)):
        raise RefusedError(
            f"{files.shorten(path)} exists and is not a set's folder",
            f"move it away, or {_ANOTHER_NAME}",
        )


def check_path_is_free(path: str) -> None:
    if os.path.lexists(path) and (not files.is_folder(path) or files.names_in(path)):
        raise RefusedError(f"{files.shorten(path)} is in the way", "move it away, then try again")


def check_free_in_repo(view: RepoView, branch: str) -> None:
    """Refuse a name that a branch of this repo cannot be given."""
    check_not_like_a_remote(view, branch)
    check_not_default(view, branch)
    if clashes := view.clashes(branch):
        raise RefusedError(f"the branch '{refs.short(clashes[0])}' is in the way", _ANOTHER_NAME)
    check_case(view, branch)


def check_not_like_a_remote(view: RepoView, branch: str) -> None:
    first, _, rest = branch.partition("/")
    if first not in view.config.remotes:
        return
    hint = _ANOTHER_NAME
    if rest:
        hint = f"to start from that branch: {text.command('new', 'NAME', '--base', branch)}"
    raise UsageError(f"'{branch}' would be taken for a branch of the remote '{first}'", hint)


def check_not_default(view: RepoView, branch: str, hint: str = _ANOTHER_NAME) -> None:
    """Everyone shares the default branch, and `sync` and `push` rewrite a set's branch."""
    if branch == view.default_branch_name():
        raise RefusedError(f"'{branch}' is the default branch, which is never a set's branch", hint)


def check_case(view: RepoView, branch: str, *, local_only: bool = False) -> None:
    """Where git ignores case, two such refs share a file or a folder, and one of them gets lost."""
    for ref in differing_in_case(view, branch):
        if local_only and not ref.startswith("refs/heads/"):
            continue
        raise RefusedError(
            f"'{branch}' clashes with the branch '{refs.short(ref)}': a part of their names "
            "differs only in case, which git ignores here",
            f"write that part as the other branch does, or {_ANOTHER_NAME}",
        )


def differing_in_case(view: RepoView, branch: str) -> list[str]:
    """The refs that this repo's disk could not tell from the branch, or from a folder of it."""
    if not view.ignores_case:
        return []
    found = []
    for place in view.places(branch):
        for ref in (*view.refs, *view.unfetched_refs):
            if _first_difference_is_case(ref, place):
                found.append(ref)
    return found


def _first_difference_is_case(one: str, other: str) -> bool:
    for part, other_part in zip(one.split("/"), other.split("/"), strict=False):
        if part != other_part:
            return fold(part) == fold(other_part)
    return False
