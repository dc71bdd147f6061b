import argparse
from typing import TYPE_CHECKING

from gitpolytree import text
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import paint, visible, width
from gitpolytree.ops.context import Context

if TYPE_CHECKING:
    from gitpolytree.ops.diff import FileChange

_LONGEST_BAR = 24


def arguments(parser: argparse.ArgumentParser) -> None:
    parsing.add_set(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--stat", action="store_true", help="count the changed lines of each file")
    form.add_argument("--name-only", action="store_true", help="list the changed files")
    parser.add_argument(
        "--committed", action="store_true", help="leave out uncommitted and untracked work"
    )


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    from gitpolytree.ops import diff, lookup

    record, settings = lookup.open_set(ctx, args.set), ctx.config.git
    wish = settings.get("color.diff", settings.get("color.ui", "auto")).lower()
    colour = wish == "always" or (
        console.colour and wish not in ("never", "false", "no", "off", "0")
    )
    if not (args.stat or args.name_only or args.json):
        with diff.patch(ctx, record, args.committed, colour) as pieces:
            console.page(ctx.config.cwd, pieces)
        return
    changes = diff.changed_files(ctx, record, args.committed)
    if args.json:
        from gitpolytree import schema

        data = schema.changed(record, changes)
        if not (args.stat or args.name_only):
            data |= diff.patch_text(ctx, record, args.committed)
        console.answer(data)
        return
    found = [f._replace(path=f"{name}/{f.path}") for name, own in changes.items() for f in own]
    console.long_answer(
        ctx.config.cwd, {}, _stat(found, colour) if args.stat else [visible(f.path) for f in found]
    )


def _stat(found: "list[FileChange]", colour: bool) -> list[str]:
    if not found:
        return []
    added, removed = (
        [number or 0 for number in side] for side in zip(*(f[1:] for f in found), strict=True)
    )
    largest = max(map(sum, zip(added, removed, strict=True)))
    column = min(max(width(f.path) for f in found), 44)
    lines = []
    for change, plus, minus in zip(found, added, removed, strict=True):
        bars = [
            sign * -(-n * min(largest, _LONGEST_BAR) // max(largest, 1))
            for sign, n in (("+", plus), ("-", minus))
        ]
        bar = paint(bars[0], "green") + paint(bars[1], "red") if colour else "".join(bars)
        amount = "Bin" if change.added is None else f"{plus + minus:>{len(str(largest))}} {bar}"
        lines.append(
            f" {visible(change.path)}{' ' * (column - width(change.path))} | {amount}".rstrip()
        )
    totals = f"{text.count(sum(added), 'insertion')}(+), {text.count(sum(removed), 'deletion')}(-)"
    return [*lines, f" {text.count(len(found), 'file')} changed, {totals}"]
