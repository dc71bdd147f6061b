import argparse
from typing import TYPE_CHECKING

from gitpolytree import files, text
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.status import MemberStatus


def arguments(parser: argparse.ArgumentParser) -> None:
    parsing.add_set(parser)
    parser.add_argument("--fetch", action="store_true", help="fetch the bases and branches first")
    parser.add_argument(
        "--pr", action="store_true", help="add each pull request's state and checks"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.ops.status import set_status

    result = set_status(ctx, args.set, args.fetch, args.pr)
    if args.json:
        from gitpolytree import schema

        console.answer(schema.status(result))
    else:
        record = result.record
        title = record.name + (f" on {record.branch}" if record.branch != record.name else "")
        lines = [title + (f", in {files.shorten(record.path)}" if record.path else ", discovered")]
        lines += console.columns([_row(row) for row in result.members], "  ")
        lines += console.columns(
            [[Styled(r.member.name, "bold"), w] for r in result.members for w in _warnings(r)], "! "
        )
        console.long_answer(ctx.config.cwd, {}, [*lines, f"next: {result.next_step}"])
    if result.failure:
        raise result.failure


def _apart(ahead: int, behind: int) -> str:
    return ", ".join(
        f"{number} {way}" for number, way in ((ahead, "ahead"), (behind, "behind")) if number
    )


def _row(row: "MemberStatus") -> list[Cell]:
    from gitpolytree.git.refs import short

    member, seen, made = row.member, row.glance, row.progress
    name = Styled(member.name, "bold")
    if seen.health != "ok":
        return [name, Styled(seen.health, "red"), "", "", ""]
    state = [
        {"rebase": "rebasing", "merge": "merging"}.get(seen.operation or "", seen.operation),
        seen.changes.summary(),
    ]
    local = Styled(", ".join(filter(None, state)), "yellow")
    if not local.text:
        local = Styled("read-only", "cyan") if member.reference else Styled("clean", "green")
    apart = _apart(made.ahead, made.behind)
    base: Cell = (
        f"{apart}{'' if made.behind else ' of'} {short(member.base)}"
        if apart
        else f"at {short(member.base)}"
    )
    if made.state == "merged":
        base = Styled("merged", "green")
    remote = "not pushed" if made.state == "open" else ""
    if row.pushed:
        counts = zip(row.pushed, ("to push", "to pull"), strict=True)
        remote = ", ".join(f"{number} {way}" for number, way in counts if number) or "pushed"
    pull = f"#{row.pull.number} {row.pull.state}" if row.pull else ""
    return [
        name,
        local,
        base,
        remote,
        pull + (f", checks {row.pull.checks}" if row.pull and row.pull.checks else ""),
    ]


def _warnings(row: "MemberStatus") -> list[Styled]:
    seen, found = row.glance, []
    if row.drifted:
        found.append(
            f"drifted: {f'on {seen.branch}' if seen.branch else 'detached'}, "
            f"not {row.member.branch or 'detached'}"
        )
    if seen.changes.conflicted:
        found.append(f"conflicts in {text.listing(seen.changes.conflicted)}")
    elif row.progress.conflicts and not seen.operation:
        found.append(f"will conflict with its base in {text.listing(row.progress.conflicts)}")
    found += [
        f"the set {name} also changes {text.listing(paths, 3)}" for name, paths in row.overlaps[:3]
    ]
    found += [f"and so do {len(row.overlaps) - 3} more sets"] if len(row.overlaps) > 3 else []
    found += ["its set-up is stale; the next link installs"] if row.stale else []
    return [Styled(words, "yellow") for words in found]
