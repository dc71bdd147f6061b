"""How `new` and `add` report on each repo."""

from gitpolytree import files
from gitpolytree.cli.console import Console
from gitpolytree.cli.layout import Cell, Styled, columns
from gitpolytree.git import refs
from gitpolytree.ops.join import Joined
from gitpolytree.ops.plan import Step


def _row(step: Step, done: list[str], dry_run: bool) -> list[Cell]:
    reference = step.member.reference
    action = (
        "read-only"
        if reference and step.action == "created"
        else "writable"
        if step.upgrade_from
        else step.action
    )
    if dry_run and step.commit:
        action = "would attach" if reference else "would create"
    origin = "" if step.source == step.commit else f"{refs.short(step.source)} "
    where = f"{'at' if reference else 'from'} {origin}{step.commit[:7]}" if step.commit else ""
    remarks = ", ".join(filter(None, [step.remark, *done]))
    return [
        Styled(step.name, "bold"),
        Styled(action, "cyan" if reference else "green"),
        where,
        Styled(remarks, "dim"),
    ]


def report(console: Console, joined: Joined, dry_run: bool, aside: bool = False) -> None:
    """With `aside`, stdout is left to another answer. Raises if provisioning failed."""
    record = joined.record
    rows = [_row(step, joined.setup.done.get(step.name, []), dry_run) for step in joined.steps]
    if dry_run:
        console.note(
            f"The set would be in {files.shorten(record.path)}, on the branch {record.branch}"
        )
    if console.json:
        from gitpolytree import schema

        console.answer(schema.joined(joined))
    elif aside:
        console.note("\n".join(columns(rows, indent="  ")))
    else:
        console.report({}, console.columns(rows, "  "))
    if joined.setup.failure:
        raise joined.setup.failure
