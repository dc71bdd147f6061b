"""Carrying out planned removals: all of them, or none. The caller holds the sets' locks."""

from collections.abc import Sequence
from contextlib import suppress

from gitpolytree import process, text
from gitpolytree.access import reading
from gitpolytree.errors import InterruptError, PolyError, RefusedError, explain
from gitpolytree.history.own_work_types import Progress
from gitpolytree.launch import preparing, sandbox_session
from gitpolytree.removal import assess, items, plan, processes
from gitpolytree.removal.plan import Removal
from gitpolytree.sandboxes import home
from gitpolytree.sets import generated, journal, lookup, servers, setup_state
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.trash import entry as entries
from gitpolytree.sets.trash import put_back, take_out
from gitpolytree.sets.trash.entry_types import Phase, TrashEntry

_SECONDS_TO_STOP = 2  # for a process that a hook has just told to end


class NotSafeError(RefusedError):
    """Some sets hold work, or are still in use."""

    def __init__(self, risky: Sequence[Removal]) -> None:
        self.risks = [risk for removal in risky for risk in removal.risks]
        lines = []
        for removal in risky:
            lines.append(f"'{removal.record.name}' is not safe to remove:")
            lines += [f"  {risk}" for risk in removal.risks]
        forced = _forced_command(risky)
        hint = f"deal with that first\nor move it to the trash as it is: {forced}"
        super().__init__("\n".join(lines), hint)


def _forced_command(removals: Sequence[Removal]) -> str:
    words = ["rm", "--force", *(removal.record.name for removal in removals)]
    if not removals[0].whole:
        for member in removals[0].members:
            words += ["-r", member.name]
    return text.command(*words)


def apply(ctx: Context, planned: Sequence[Removal], *, force: bool = False) -> list[Removal]:
    """Returns the removals as they turned out."""
    in_trash: list[TrashEntry] = []
    try:
        _tell_sets_on_top(ctx, planned)
        removals = [_shut_down(ctx, removal, force=force) for removal in planned]
        for removal in removals:
            in_trash.append(_move_to_trash(ctx, removal, plan.with_pre_remove(ctx, removal)))
    except BaseException as error:
        with process.uninterrupted():
            for entry in in_trash:
                put_back.put_back(ctx, entries.save(entry._replace(phase=Phase.LEAVING)))
                journal.end(ctx.store, entry.record)
        raise explain(error).with_outcome("Nothing was removed.") from None

    with process.uninterrupted():
        pairs = zip(removals, in_trash, strict=True)
        return [_finish(ctx, removal, entry) for removal, entry in pairs]


def _tell_sets_on_top(ctx: Context, removals: Sequence[Removal]) -> None:
    """While a merged branch still exists, the sets stacked on it can see that it was merged."""
    merged = {
        removal.record.name
        for removal in removals
        if any(found.progress is Progress.MERGED for found in removal.checked)
    }
    if not merged:
        return
    for record in lookup.recorded(ctx).records:
        if record.parent in merged:
            with suppress(PolyError):
                reading.up_to_date(ctx, record)


def _shut_down(ctx: Context, removal: Removal, *, force: bool) -> Removal:
    """Run the preRemove hooks and end what we started. Returns the plan for what is there then."""
    record = removal.record
    hooked = plan.with_pre_remove(ctx, removal)
    for member in hooked:
        _run_pre_remove(ctx, removal, member, force=force)
    if removal.whole and record.was_sandboxed:
        sandbox_session.remove_containers(record)

    if force and removal.whole:
        for name in servers.stop(record, dry_run=False):
            ctx.events.note(f"{record.name}: stopped the server of {name}")
    if force:
        for still_running in processes.others(record, removal.folders):
            ctx.events.warn(f"{record.name}: {still_running}")
    elif plan.may_stop_processes(ctx, removal):
        risks = processes.others(record, removal.folders, _SECONDS_TO_STOP)
        if risks:
            raise NotSafeError([removal._replace(risks=risks)])
    if not hooked:
        return removal

    # What a hook has written or committed is no reason to refuse. It goes to the trash too.
    record = ctx.store.with_trust(record)  # the hook may have been the first to run in a sandbox
    again = plan.plan(ctx, record, lookup.members_named(record, [m.name for m in removal.members]))
    tips = {found.name: found.tip for found in removal.checked}
    unmoved = {found.name for found in again.checked if found.tip == tips[found.name]}
    return again._replace(branch_deleted=removal.branch_deleted & unmoved)


def _run_pre_remove(ctx: Context, removal: Removal, member: Member, *, force: bool) -> None:
    try:
        preparing.run_hooks(ctx, removal.record, preparing.Hook.PRE_REMOVE, [member])
    except InterruptError:
        raise
    except PolyError as error:
        if not force:
            error.hint = f"fix the hook, or remove it anyway: {_forced_command([removal])}"
            raise
        ctx.events.warn(error.message)
    # The hook has torn down what postCreate made, whether or not the removal goes on from here.
    setup_state.make_post_create_due(removal.record, member)


def _move_to_trash(ctx: Context, removal: Removal, hooked: Sequence[Member]) -> TrashEntry:
    """This begins the journal. The caller ends it, unless this fails."""
    record = removal.record
    members = []
    for found in removal.checked:
        item = items.of_member(ctx, found)
        tip_is_as_checked = item.branches.get(found.member.branch or "") == found.tip
        delete_branch = found.name in removal.branch_deleted and tip_is_as_checked
        ran = found.member in hooked
        members.append(item._replace(delete_branch=delete_branch, pre_remove_ran=ran))

    fingerprints = dict(removal.fingerprints)
    others = []
    for other in removal.others:
        fingerprints[other.name] = take_out.fingerprint(other.git_dir)
        others.append(items.of_other(record, other))

    entry = entries.blank(ctx.store, record, whole=removal.whole)
    entry = entry._replace(members=tuple(members), others=tuple(others))
    journal.begin(ctx.store, journal.Removing(record, entry.name))
    try:
        return take_out.move_to_trash(ctx, entry, fingerprints)
    except BaseException:
        if entry.name not in entries.names(ctx.store, record.key):  # all of it was put back
            journal.end(ctx.store, record)
        raise


def _finish(ctx: Context, removal: Removal, entry: TrashEntry) -> Removal:
    record = removal.record
    if removal.whole and record.was_sandboxed:
        home.forget_logins(record.paths)  # the next launch copies them again
    deleted = take_out.finish(ctx, entry)
    journal.end(ctx.store, record)
    if not removal.whole:
        generated.write_workspace(record, removed=tuple(item.name for item in entry.members))

    checked = []
    for found, item in zip(removal.checked, entry.members, strict=True):
        tip = item.branches.get(found.member.branch or "")
        if found.tip and tip != found.tip:  # a commit arrived after the check
            with suppress(PolyError):
                found = assess.with_tip(record, found, tip)
        checked.append(found)
    return removal._replace(checked=checked, branch_deleted=frozenset(deleted))


def clear_registrations(ctx: Context, record: Record, members: Sequence[Member]) -> None:
    """Move to the trash the git dirs of members whose folders are gone. They stay in the record."""
    removal = plan.plan(ctx, record, members, keep_branch=True, members_only=True)
    if removal.risks:
        raise RefusedError("\n".join(removal.risks), "see `git poly doctor`")
    _move_to_trash(ctx, removal, hooked=())
    journal.end(ctx.store, record)
