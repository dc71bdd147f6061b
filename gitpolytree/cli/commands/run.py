import argparse
import shlex
import sys

from gitpolytree import text
from gitpolytree.cli import parsing
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import paint
from gitpolytree.errors import PolyError, UsageError
from gitpolytree.model import Member
from gitpolytree.ops.context import Context

_LONGEST_JSON_OUTPUT = 1 << 20


def arguments(parser: argparse.ArgumentParser) -> None:
    parsing.add_set(parser, flag=True)


def run(args: argparse.Namespace, ctx: Context, console: Console) -> None:
    import shutil

    from gitpolytree import schema
    from gitpolytree.ops import lookup, run

    if not args.trailing:
        raise UsageError("no command was given", "git poly run -- CMD...")
    record = lookup.open_set(ctx, args.set)
    if args.dry_run:
        lines = (
            f"cd {shlex.quote(m.path)} && {shlex.join(args.trailing)}" for m in record.writable
        )
        console.answer(schema.one(record), lines)
        return
    outputs: dict[str, str] = {}

    def show(member: Member, log: str | None) -> None:
        console.report({}, [paint(f"== {member.name}", "bold" if console.colour else "")])
        if not log:
            return
        with open(log, "rb") as file, console.terminal():
            size = file.seek(0, 2)
            if args.json:
                file.seek(max(0, size - _LONGEST_JSON_OUTPUT))
                outputs[member.name] = file.read().decode(errors="replace")
            elif size:
                file.seek(0)
                shutil.copyfileobj(file, sys.stdout.buffer)
                file.seek(-1, 2)
                print(end="" if file.read(1) == b"\n" else "\n", flush=True)

    codes = run.run(
        ctx, record, args.trailing, show, attached=ctx.asked_jobs == 1 and not args.json
    )
    console.answer(
        schema.one(
            record, {n: {"exit_code": code, "output": outputs.get(n)} for n, code in codes.items()}
        )
    )
    if failed := [f"{name} (exit code {code})" for name, code in codes.items() if code]:
        raise PolyError(f"failed in {text.listing(failed, len(failed))}")
