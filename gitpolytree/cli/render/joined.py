"""How `new` and `add` report on each repo."""

from gitpolytree import files
from gitpolytree.cli.console import Console
from gitpolytree.cli.render.columns import Cell, Style, Styled, columns, visible
from gitpolytree.create import join
from gitpolytree.create.join import JoinResult
from gitpolytree.create.plan import JoinAction, MemberStep
from gitpolytree.git import refs


def report(console: Console, result: JoinResult, *, on_stderr: bool = False) -> None:
    """`on_stderr` leaves stdout to another answer."""
    if result.dry_run:
        folder = files.shorten(result.record.paths.folder)
        console.note(f"The set would be in {folder}, on the branch {result.record.branch}")

    rows = [_row(result, step) for step in result.steps]
    if console.json:
        console.answer(join.as_json(result))
    elif on_stderr:
        console.note("\n".join([*columns(rows, indent="  "), *_planned_commands(result)]))
    else:
        console.report({}, [*console.columns(rows, "  "), *_planned_commands(result)])


def _row(result: JoinResult, step: MemberStep) -> list[Cell]:
    remarks = [_taken(step, dry_run=result.dry_run), step.remark]
    if not result.dry_run:
        remarks += result.setup.done.get(step.name, [])
    colour = Style.CYAN if step.member.reference else Style.GREEN
    return [
        Styled(step.name, Style.BOLD),
        Styled(_action(step, dry_run=result.dry_run), colour),
        _starting_point(step),
        Styled(", ".join(remark for remark in remarks if remark), Style.DIM),
    ]


def _taken(step: MemberStep, *, dry_run: bool) -> str:
    if not step.taken:
        return ""
    return f"{'would take' if dry_run else 'took'} {step.taken.summary()}"


def _planned_commands(result: JoinResult) -> list[str]:
    """Each has a line of its own, because a table would cut a long one short."""
    if not result.dry_run:
        return []
    lines = []
    for step in result.steps:
        for command in result.setup.done.get(step.name, []):
            lines.append(visible(f"  {step.name}: {command}"))
    return ["The setup would be:", *lines] if lines else []


def _action(step: MemberStep, *, dry_run: bool) -> str:
    if dry_run and step.commit:
        return "would attach" if step.member.reference else "would create"
    if step.member.reference and step.action is JoinAction.CREATED:
        return "read-only"
    if step.upgrade_from:
        return "writable"
    return step.action


def _starting_point(step: MemberStep) -> str:
    """Such as "from origin/main 3f2a91c"."""
    if not step.commit:
        return ""
    words = ["at" if step.member.reference else "from"]
    if step.source != step.commit:
        words.append(refs.short(step.source))
    words.append(refs.short(step.commit))
    return " ".join(words)
