"""Move sets, or single members, to the trash: all of them or none."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitpolytree import files, parallel, process, text
from gitpolytree.errors import InterruptError, PolyError, RefusedError, explain
from gitpolytree.git import layout
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context
from gitpolytree.sets import assess, generated
from gitpolytree.sets.assess import Assessment
from gitpolytree.sets.store import was_boxed
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import put_back, stow
from gitpolytree.sets.trash.entry import Entry

LARGE_TRASH = 2 * 1024**3


class Removal(NamedTuple):
    record: Record
    checked: list[Assessment]
    fingerprints: list[stow.Fingerprint]
    risks: list[str]
    branch_deleted: frozenset[str] = frozenset()  # by member: planned, then actual

    @property
    def whole(self) -> bool:
        return len(self.checked) == len(self.record.members)


def plan(
    ctx: Context, record: Record, members: Sequence[Member], keep_branch: bool = False
) -> Removal:
    def check(member: Member) -> tuple[stow.Fingerprint, Assessment]:
        if layout.git_dir(member.source):
            ctx.config_of(member)
        return stow.fingerprint(stow.admin_of(member)), assess.assess(record, member)

    results = parallel.run_all(check, members, ctx.jobs)
    checked = [found for _, found in results]
    risks = assess.set_risks(record) + [f"{a.name}: {risk}" for a in checked for risk in a.risks]
    risks += [risk for found in checked if (risk := _moved_away(ctx, record, found))]
    spent = [
        a.name for a in checked if a.member.made_branch and a.tip and a.progress.state != "open"
    ]
    return Removal(
        record,
        checked,
        [mark for mark, _ in results],
        risks,
        frozenset(() if keep_branch else spent),
    )


def _moved_away(ctx: Context, record: Record, found: Assessment) -> str | None:
    """A folder that was moved, not deleted, still needs its registration."""
    if found.glance.health != "missing":
        return None
    from gitpolytree.ops.repair import find_worktree

    place = find_worktree(ctx, record, found.member, ())
    return place and f"{found.name}: broken, as it moved to {place}; see `git poly doctor`"


def remove(
    ctx: Context,
    records: Sequence[Record],
    approve: Callable[[list[Removal]], bool],
    repos: Sequence[str] = (),
    force: bool = False,
    keep_branch: bool = False,
    dry_run: bool = False,
) -> list[Removal]:
    records = list({record.state_dir: record for record in records}.values())
    with ctx.changing(*(record.folder for record in records), dry_run=dry_run):
        removals, cleared = [], []
        for found in records:
            if record := found if dry_run else lookup.reload(ctx, found):
                record = _up_to_date(ctx, record, force)
                members = dict.fromkeys(lookup.member_named(record, word) for word in repos)
                removals.append(plan(ctx, record, [*members] or record.members, keep_branch))
                _check_nothing_else_inside(ctx, removals[-1])
            else:
                cleared.append(Removal(found, [], [], []))
        if not force and (risky := [removal for removal in removals if removal.risks]):
            raise _refusal(risky)
        if dry_run or not removals:
            return removals + cleared
        if not approve(removals):
            raise InterruptError("cancelled; nothing was removed")
        done = apply(ctx, removals, force)
    start_sweeper(ctx)
    return done + cleared


def _up_to_date(ctx: Context, record: Record, force: bool) -> Record:
    try:
        return lookup.up_to_date(ctx, record)
    except PolyError as error:
        if not force:
            raise RefusedError(
                error.message, "--force moves the set to the trash as it is"
            ) from None
        return record


def _check_nothing_else_inside(ctx: Context, removal: Removal) -> None:
    for found in removal.checked:
        for other in (ctx.store.root, *(member.source for member in removal.record.members)):
            if files.is_within(other, found.member.path):
                raise RefusedError(
                    f"{found.name}: its worktree holds {other}", "move that out first"
                )


def _refusal(risky: list[Removal]) -> RefusedError:
    lines = []
    for removal in risky:
        lines += [
            f"'{removal.record.name}' is not safe to remove:",
            *(f"  {r}" for r in removal.risks),
        ]
    again = text.command("rm", "--force", *(removal.record.name for removal in risky))
    if not risky[0].whole:
        again += "".join(f" -r {found.name}" for found in risky[0].checked)
    hint = f"finish that work first\nor move it to the trash as it is: {again}"
    return RefusedError("\n".join(lines), hint).leaving("Nothing was removed.")


def apply(ctx: Context, removals: list[Removal], force: bool = False) -> list[Removal]:
    """The caller holds the sets' locks."""
    stowed: list[Entry] = []
    try:
        for removal in removals:
            _before_removal(ctx, removal, force)
        for removal in removals:
            stowed.append(_stow(ctx, removal))
    except BaseException as error:
        with process.uninterrupted():
            for entry in stowed:
                put_back.put_back(ctx.store, entries.save(entry._replace(phase="leaving")))
                ctx.store.end(entry.record)
        raise explain(error).leaving("Nothing was removed.") from None
    done = []
    with process.uninterrupted():
        for removal, entry in zip(removals, stowed, strict=True):
            deleted = stow.finish(ctx.store, entry, ctx.jobs)
            ctx.store.end(entry.record)
            if not removal.whole:
                generated.write_workspace(removal.record, tuple(item.name for item in entry.items))
            done.append(removal._replace(branch_deleted=frozenset(deleted)))
    return done


def _before_removal(ctx: Context, removal: Removal, force: bool) -> None:
    record = removal.record
    healthy = [
        a.member for a in removal.checked if a.glance.health == "ok" and not a.member.reference
    ]
    if not record.discovered and any(ctx.config_of(member).all("preRemove") for member in healthy):
        from gitpolytree.ops import provisioning

        try:
            provisioning.run_hooks(ctx, record, "preRemove", healthy)
        except InterruptError:
            raise
        except PolyError as error:
            if not force:
                error.hint = (
                    "mend the hook, or remove it anyway: "
                    f"{text.command('rm', '--force', record.name)}"
                )
                raise
            ctx.events.warn(error.message)
    if removal.whole and was_boxed(record):
        from gitpolytree.ops import boxes

        boxes.release(record)


def _stow(ctx: Context, removal: Removal) -> Entry:
    def describe(found: Assessment) -> entries.Item:
        config = ctx.config_of(found.member) if layout.git_dir(found.member.source) else None
        return stow.describe(found, config, found.name in removal.branch_deleted)

    items = parallel.run_all(describe, removal.checked, 1)
    pairs = list(zip(items, removal.fingerprints, strict=True))
    return stow.stow(ctx.store, removal.record, pairs, removal.whole, ctx.jobs)


def clear_registrations(ctx: Context, record: Record, members: Sequence[Member]) -> None:
    """For members whose folders are gone, and which stay in the record."""
    removal = plan(ctx, record, members, keep_branch=True)
    if removal.risks:
        raise RefusedError("\n".join(removal.risks), "see `git poly doctor`")
    items = [stow.describe(found, ctx.config_of(found.member), False) for found in removal.checked]
    stow.stow(
        ctx.store, record, list(zip(items, removal.fingerprints, strict=True)), False, ctx.jobs
    )
    ctx.store.end(record)


def start_sweeper(ctx: Context) -> None:
    """Expiry happens in the background, at the lowest priority."""
    if not os.path.isdir(ctx.store.path("trash")):
        return
    if (size := entries.known_size(ctx.store)) >= LARGE_TRASH:
        ctx.events.note(f"the trash holds {text.size(size)}; `git poly prune --trash` empties it")
    days = ctx.config.get("trashDays")
    # The pause leaves the machine to the user's next command, which often follows at once.
    script = f'sleep {2 if int(days) else 0}; exec nice -n 19 "$@"'
    sweeper = (*process.SELF[:-1], "gitpolytree.sets.trash.sweeper", ctx.store.root, days)
    process.detach(["sh", "-c", script, "git-poly-sweeper", *sweeper])
