import argparse
from typing import TYPE_CHECKING

from gitpolytree import files, text
from gitpolytree.cli import launching, parsing
from gitpolytree.cli.console import Console
from gitpolytree.errors import UsageError
from gitpolytree.model import Record, Repo
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.launch import Options


def arguments(parser: argparse.ArgumentParser) -> None:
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
    add("--pr", metavar="[REPO#]N", help="take a pull request's branch, by number or URL")
    add("--issue", metavar="N", help="the issue that pull requests will mention")
    add("--team", metavar="TEAM", help="make the set one of a team")
    parsing.add_no_fetch(parser)
    add("--no-launch", dest="launch", action="store_false", help="make the set, and start no agent")
    launching.add_flags(parser)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> int:
    from gitpolytree.cli import joining
    from gitpolytree.ops import new
    from gitpolytree.ops.join import Terms

    launches = args.launch and not (args.json or args.print)
    if args.trailing and not (launches or args.print):
        raise UsageError(
            "the words after -- are for an agent, but none is launched",
            "give them to `git poly link`",
        )

    def check_launch(record: Record) -> Record:
        if not (launches or args.print or args.agent or args.terminal or args.prompt):
            return record
        from gitpolytree.ops import launch, link

        options = launching.options_from(args)
        agent = launch.check(ctx, record, _carried(args, ctx, record), must_exist=launches)
        if launches or args.terminal:
            link.terminal_for(ctx, record, options, must_exist=launches)
        return record._replace(agent=agent.name) if launches or args.agent else record

    def pick(found: list[Repo]) -> list[Repo]:
        from gitpolytree.cli import pickers

        return pickers.repos(console, found)

    choices = {key: getattr(args, key) for key in ("terminal", "sandbox", "subshell", "team")}
    choices |= {
        "issue": args.issue and args.issue.strip().removeprefix("#"),
        "prompt": None if launches else args.prompt,
    }
    request = new.Request(
        args.name, args.repo, args.ref, args.base, args.existing, args.pr, args.host, choices
    )
    joined = new.new(
        ctx, request, Terms(args.fetch, args.setup, args.trust, args.dry_run), check_launch, pick
    )
    record = joined.record
    joining.report(console, joined, args.dry_run, aside=args.print)
    if args.dry_run:
        return 0
    if args.print:
        launching.show(ctx, console, record, _carried(args, ctx, record))
    elif launches:
        return launching.start(ctx, console, record, _carried(args, ctx, record))
    elif not args.json:
        launching.send_shell_to(f"{record.path}/{record.host}")
        console.note(f"The set is ready in {files.shorten(record.path)}")
        console.note(f"To start an agent on it: {text.command('link', record.name)}")
    return 0


def _carried(args: argparse.Namespace, ctx: Context, record: Record) -> "Options":
    """From outside the set, --fork carries over the conversation that was held here."""
    options = launching.options_from(args)
    return (
        options._replace(fork_from=ctx.cwd)
        if args.fork and not files.is_within(ctx.cwd, record.path)
        else options
    )
