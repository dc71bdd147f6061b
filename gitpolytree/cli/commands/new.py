"""git poly new"""

import argparse

from gitpolytree import files, text
from gitpolytree.cli import flags, launching, prompts
from gitpolytree.cli.console import Console
from gitpolytree.cli.render import joined
from gitpolytree.ops import new
from gitpolytree.ops.new import LaunchMode, NewRequest
from gitpolytree.sets.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help="the set and its branch; by default, a placeholder")
    add(
        "-r",
        "--repo",
        action="append",
        default=[],
        metavar="REPO[:BASE]",
        help="a repo's name, path or @group; repeats",
    )
    add(
        "--ref",
        action="append",
        default=[],
        metavar="REPO[:REV]",
        help="a repo to attach read-only; repeats",
    )
    add("--base", metavar="REF", help="where the branches start")
    add("--existing", action="store_true", help="take a branch that exists already")
    add("--take", action="store_true", help="move the clones' work into the set")
    add("--on", metavar="SET", help="stack the set on another, and start from its branches")
    add("--pr", metavar="[REPO#]N", help="take a pull request's branch, by number or URL")
    add("--issue", metavar="N", help="the issue that pull requests will mention")
    add("--team", metavar="TEAM", help="make the set one of a team")
    flags.add_no_fetch(parser)
    add("--no-launch", dest="launch", action="store_false", help="make the set, and start no agent")
    launching.add_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    request = NewRequest(
        name=args.name,
        repos=args.repo,
        references=args.ref,
        base=args.base,
        existing=args.existing,
        take=args.take,
        on=args.on,
        pull=args.pr,
        team=args.team,
        issue=args.issue,
        fetch=args.fetch,
        setup=args.setup,
        dry_run=args.dry_run,
        launch=_launch_mode(args),
        options=launching.options_from(args),
    )
    result = new.run(ctx, request, lambda found: prompts.pick_repos(console, found))
    joined.report(console, result.joined, on_stderr=args.print or args.headless)
    if result.failure:
        raise result.failure
    if request.dry_run:
        return 0

    record = result.record
    if request.launch is LaunchMode.HERE:
        return launching.start(ctx, console, record, result.options)
    if request.launch is LaunchMode.PRINT:
        launching.show(ctx, console, record, result.options)
    elif not console.json:
        console.send_shell_to(record.paths.worktree(record.host))
        console.note(f"The set is ready in {files.shorten(record.paths.folder)}")
        console.note(f"To start an agent on it: {text.command('link', record.name)}")
    return 0


def _launch_mode(args: argparse.Namespace) -> LaunchMode:
    if args.print:
        return LaunchMode.PRINT
    if args.launch and not args.json:
        return LaunchMode.HERE
    return LaunchMode.NONE
