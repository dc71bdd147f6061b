"""Add repos to a set, or make its references writable."""

from collections.abc import Sequence

from gitpolytree import text
from gitpolytree.errors import NotFoundError, RefusedError, UsageError
from gitpolytree.ops import boxes, lookup, selection
from gitpolytree.ops.context import Context
from gitpolytree.ops.join import Joined, Joining, Terms
from gitpolytree.ops.new import clear_missing
from gitpolytree.sets import live


def add(
    ctx: Context,
    word: str | None,
    repos: Sequence[str],
    terms: Terms,
    reference: bool = False,
    base: str | None = None,
    existing: bool = False,
    may_upgrade: bool = True,
) -> Joined:
    found = lookup.find(ctx, word)
    if found.discovered:
        raise UsageError(
            f"'{found.name}' was not made by git poly, so it has no folder to add to",
            "add a worktree on its branch with `git worktree add`",
        )
    with ctx.changing(found.folder, dry_run=terms.dry_run):
        record = ctx.store.load(found.folder)
        if not record:
            raise NotFoundError(
                f"'{found.name}' is gone", f"make it again: {text.command('new', found.name)}"
            )
        # After `git branch -m` in every member, that is the set's branch.
        if len(branches := lookup.branches(record) - {None}) == 1:
            record = record._replace(branch=branches.pop() or record.branch)
        wanted = selection.distinct(selection.named(ctx, record, repos, base, reference, existing))
        needed = selection.still_needed(record, wanted, upgrade=True)
        for each in needed:
            if each.was and each.was.reference and not each.reference and not may_upgrade:
                hint = (
                    f"ask the user to run: {text.command('add', each.name, '--set', record.name)}"
                )
                raise RefusedError(f"{each.name} is a read-only reference", hint)
        if not terms.dry_run:
            clear_missing(ctx, record, needed)
        joined = Joining(ctx, record, needed, terms).run(lambda r: boxes.with_sandbox(ctx, r))
    if needed and live.agents(record):
        ctx.events.note(
            "a running agent sees the change after: "
            f"{text.command('link', record.name, '--resume')}"
        )
    asked = {each.repo.path for each in (*wanted, *needed)}
    return joined._replace(steps=[step for step in joined.steps if step.member.source in asked])
