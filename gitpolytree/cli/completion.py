"""Tab completion, through argcomplete. An argument's metavar says what completes it."""

import argparse
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

from argcomplete.completers import DirectoriesCompleter, SuppressCompleter
from argcomplete.finders import CompletionFinder

from gitpolytree import files, parallel
from gitpolytree.agents import registry as agents
from gitpolytree.cli import parsing
from gitpolytree.cli.command_list import COMMANDS
from gitpolytree.config import repos
from gitpolytree.errors import EXPECTED
from gitpolytree.events import Events
from gitpolytree.git import refs
from gitpolytree.git.handle import Git
from gitpolytree.sets import lookup
from gitpolytree.sets.checkpoints import log as checkpoints
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Record
from gitpolytree.sets.trash import entry as trash
from gitpolytree.terminals import registry as terminals

Candidates = Mapping[str, str] | Iterable[str]  # a mapping also gives each a description

_MOST_NAMES = 8  # in a description
_MOST_REPOS = 20  # that are asked for their branches
_MOST_REMOVED = 100


class Typed(NamedTuple):
    """What is on the command line so far."""

    args: argparse.Namespace
    prefix: str  # of the word under the cursor


def _member_names(record: Record) -> str:
    return ", ".join(member.name for member in record.members[:_MOST_NAMES])


def _named_set(typed: Typed) -> str | None:
    if several := getattr(typed.args, "sets", None):
        return str(several[0])
    return getattr(typed.args, "set", None) or getattr(typed.args, "set_option", None)


def _sets(ctx: Context, typed: Typed) -> Candidates:
    records = lookup.every_set(ctx).records
    by_branch = {record.branch: f"branch of {record.name}" for record in records}
    by_name = {record.name: _member_names(record) for record in records}
    return by_branch | by_name


def _repos(ctx: Context, typed: Typed) -> Candidates:
    found = {repo.name: files.shorten(repo.path) for repo in repos.known(ctx.config)}
    for group in ctx.config.subjects("group"):
        found[f"@{group}"] = ", ".join(ctx.config.all("repo", "group", group))
    return found


def _repos_with_base(ctx: Context, typed: Typed) -> Candidates:
    repo, colon, base = typed.prefix.rpartition(":")
    if not colon:
        return _repos(ctx, typed)
    return [f"{repo}:{branch}" for branch in _branches(ctx, typed._replace(prefix=base))]


def _members(ctx: Context, typed: Typed) -> Candidates:
    if typed.args.command == "new":  # its set does not exist yet
        return _repos(ctx, typed)
    word = _named_set(typed)
    record = lookup.find(ctx, word) if word else lookup.current(ctx)
    return [member.name for member in record.members] if record else _repos(ctx, typed)


def _branches(ctx: Context, typed: Typed) -> Candidates:
    def branches_of(repo: repos.Repo) -> set[str]:
        return refs.branch_names(Git.at(repo.path), typed.prefix)

    found = parallel.for_each(branches_of, repos.known(ctx.config)[:_MOST_REPOS], ctx.jobs)
    return set[str]().union(*found.done.values())


def _new_names(ctx: Context, typed: Typed) -> Candidates:
    return _branches(ctx, typed) if typed.args.existing else _sets(ctx, typed)


def _removed_sets(ctx: Context, typed: Typed) -> Candidates:
    found: dict[str, str] = {}
    for entry in trash.in_trash(ctx.store, _MOST_REMOVED).entries:
        members = ", ".join(item.name for item in entry.members[:_MOST_NAMES])
        found.setdefault(entry.record.name, members)
    return found


def _checkpoints(ctx: Context, typed: Typed) -> Candidates:
    record = lookup.find(ctx, _named_set(typed))
    return {str(checkpoint.id): checkpoint.reason for checkpoint in checkpoints.listed(record)}


def _teams(ctx: Context, typed: Typed) -> Candidates:
    return {record.team for record in lookup.recorded(ctx).records if record.team}


def _agents(ctx: Context, typed: Typed) -> Candidates:
    return agents.names(ctx.config)


def _terminals(ctx: Context, typed: Typed) -> Candidates:
    return terminals.NAMES


def _commands(ctx: Context, typed: Typed) -> Candidates:
    return {name: command.summary for name, command in COMMANDS.items()}


_BY_METAVAR: dict[str, Callable[[Context, Typed], Candidates]] = {
    "SET": _sets,
    "NAME": _new_names,
    "REPO[:BASE]": _repos_with_base,
    "REPO[:REV]": _repos_with_base,
    "MEMBER": _members,
    "REF": _branches,
    "REMOVED": _removed_sets,
    "CHECKPOINT": _checkpoints,
    "TEAM": _teams,
    "AGENT": _agents,
    "TERMINAL": _terminals,
    "COMMAND": _commands,
}


def _candidates(
    action: argparse.Action, prefix: str, parsed_args: argparse.Namespace, **_: Any
) -> Candidates:
    """Argcomplete calls this. A failure must not print into the line that is being typed."""
    completer = _BY_METAVAR[str(action.metavar)]
    try:
        return completer(Context(os.getcwd(), Events()), Typed(parsed_args, prefix))
    except EXPECTED:
        return ()


def _typed_command() -> str | None:
    line = os.environ.get("COMP_LINE", "")[: int(os.environ.get("COMP_POINT", 0))]
    finished_words = line.split(" ")[1:-1]
    return next((word for word in finished_words if word in COMMANDS), None)


def complete() -> NoReturn:
    parser = parsing.Parser("git poly", add_help=False)
    if name := _typed_command():
        # Only the parser of that one command is built.
        own = parsing.build(COMMANDS[name])
        parser.add_subparsers(dest="command").add_parser(name, parents=[own], add_help=False)
        actions = own.actions
    else:
        parser.add_argument("--version", action="store_true", help="show the version")
        actions = [parser.add_argument("command", metavar="COMMAND")]

    for action in actions:
        if action.metavar in _BY_METAVAR:
            vars(action)["completer"] = _candidates
        elif action.metavar in ("DIR", "PATH"):
            vars(action)["completer"] = DirectoriesCompleter()
    CompletionFinder()(parser, always_complete_options=False, default_completer=SuppressCompleter())
    raise SystemExit
