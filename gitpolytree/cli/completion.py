"""Tab completion, through argcomplete. An argument's metavar says what completes it."""

import argparse
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from argcomplete.completers import DirectoriesCompleter
from argcomplete.finders import CompletionFinder

from gitpolytree.cli import parsing
from gitpolytree.cli.table import COMMANDS

if TYPE_CHECKING:
    from gitpolytree.ops.context import Context

Candidates = Mapping[str, str] | Iterable[str]


def _sets(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree.ops import lookup

    records = lookup.recorded(ctx)[0]
    records += lookup.discovered(ctx, records)
    members = {
        record.name: ", ".join(member.name for member in record.members[:8]) for record in records
    }
    return {r.branch: f"branch of {r.name}" for r in records} | members


def _repos(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree import files
    from gitpolytree.config import repos

    config = ctx.config
    groups = {
        f"@{name}": ", ".join(config.all("repo", "group", name))
        for name in config.subjects("group")
    }
    return {repo.name: files.shorten(repo.path) for repo in repos.known(config)} | groups


def _members(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree.ops import lookup

    named = getattr(args, "set", None) or next(iter(getattr(args, "sets", None) or ()), None)
    record = (
        lookup.find(ctx, named)
        if named
        else None
        if hasattr(args, "existing")
        else lookup.current(ctx)
    )
    return [member.name for member in record.members] if record else _repos(ctx, args)


def _branches(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree import parallel
    from gitpolytree.config import repos
    from gitpolytree.git import refs

    found = parallel.attempt_all(
        lambda repo: refs.branch_names(repo.path, args.prefix),
        repos.known(ctx.config)[:20],
        ctx.jobs,
    )
    return {name for names in found if isinstance(names, set) for name in names}


def _new_names(ctx: "Context", args: argparse.Namespace) -> Candidates:
    return _branches(ctx, args) if args.existing else _sets(ctx, args)


def _trashed(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree.sets.trash import entry

    return {
        e.record.name: ", ".join(item.name for item in e.items[:8])
        for e in reversed(entry.stowed(ctx.store, 100)[0])
    }


def _teams(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree.ops import lookup

    return {record.team for record in lookup.recorded(ctx)[0] if record.team}


def _agents(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree.agents import table

    return table.names(ctx.config)


def _terminals(ctx: "Context", args: argparse.Namespace) -> Candidates:
    from gitpolytree.terminals import table

    return table.NAMES


_BY_METAVAR: dict[str, Callable[["Context", argparse.Namespace], Candidates]] = {
    "SET": _sets,
    "NAME": _new_names,
    "REPO[:BASE]": _repos,
    "REPO[:REV]": _repos,
    "MEMBER": _members,
    "REF": _branches,
    "REMOVED": _trashed,
    "TEAM": _teams,
    "AGENT": _agents,
    "TERMINAL": _terminals,
    "COMMAND": lambda ctx, args: {name: command.summary for name, command in COMMANDS.items()},
}


def _candidates(
    action: argparse.Action, prefix: str, parsed_args: argparse.Namespace, **_: Any
) -> Candidates:
    from gitpolytree.errors import PolyError
    from gitpolytree.events import Events
    from gitpolytree.ops.context import Context

    try:
        ctx = Context(os.getcwd(), Events())
        repo, colon, parsed_args.prefix = prefix.rpartition(":")
        if colon and str(action.metavar).startswith("REPO["):
            return [f"{repo}:{name}" for name in _branches(ctx, parsed_args)]
        return _BY_METAVAR[str(action.metavar)](ctx, parsed_args)
    except (PolyError, OSError):
        return ()


def complete() -> NoReturn:
    typed = os.environ.get("COMP_LINE", "")[: int(os.environ.get("COMP_POINT", 0))].split(" ")
    name = next((word for word in typed[1:-1] if word in COMMANDS), None)
    parser = parsing.Parser("git poly", add_help=False)
    if name:  # build the one parser that is needed
        own = parsing.build(COMMANDS[name])
        parser.add_subparsers().add_parser(name, parents=[own], add_help=False)
        actions = own.actions
    else:
        parser.add_argument("--version", action="store_true", help="show the version")
        actions = [parser.add_argument("command", metavar="COMMAND")]
    for action in actions:
        if action.metavar in _BY_METAVAR:
            vars(action)["completer"] = _candidates
        elif action.metavar in ("DIR", "PATH"):
            vars(action)["completer"] = DirectoriesCompleter()
    CompletionFinder()(parser, always_complete_options=False, default_completer=lambda **_: ())  # type: ignore[arg-type]
    raise SystemExit
