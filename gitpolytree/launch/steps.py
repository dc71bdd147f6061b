"""What is done to a set before an agent starts on it."""

import os

from gitpolytree import files
from gitpolytree.errors import EXPECTED, InterruptError, PolyError, explain
from gitpolytree.launch import preparing
from gitpolytree.launch.options import LaunchOptions
from gitpolytree.launch.plan import LaunchPlan
from gitpolytree.sets import lookup, store
from gitpolytree.sets.checkpoints import saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Health, Member, Record


def _made_by_us(record: Record) -> list[Member]:
    """Installs and hooks run only in the worktrees that we made, which are in the set's folder."""
    folder = record.paths.folder
    return [member for member in record.writable if files.is_within(member.path, folder)]


def install_what_is_due(ctx: Context, record: Record, options: LaunchOptions) -> Record:
    """Also retry what failed. Returns the record as it is afterwards."""
    if not _made_by_us(record):
        return record
    with ctx.locked(record.key):
        record = lookup.reload(ctx, record) or record
        outcome = preparing.provision(ctx, record, trust=options.trust, sandbox=options.sandbox)
    for name, done in outcome.done.items():
        if done:
            ctx.events.note(f"{name}: {', '.join(done)}")
    if outcome.failure:
        raise outcome.failure
    return ctx.store.with_trust(record)


def write_files(ctx: Context, record: Record, planned: LaunchPlan) -> None:
    """Write the brief, and the settings and scripts that the agent is pointed to."""
    ctx.store.ensure(ctx.store.paths.private)
    os.makedirs(record.paths.generated, exist_ok=True)  # Codex knows the set's folder by this one
    for path, content in planned.files.items():
        files.write_if_changed(path, content)


def run_pre_launch_hooks(ctx: Context, record: Record, options: LaunchOptions) -> None:
    members = [member for member in _made_by_us(record) if member.health() is Health.OK]
    try:
        preparing.run_hooks(ctx, record, preparing.Hook.PRE_LAUNCH, members, options.sandbox)
    except InterruptError:
        raise
    except PolyError as error:
        failure = PolyError(error.message, "fix the hook, then try again")
        raise failure.with_outcome("Nothing was launched.") from None


def take_checkpoint(ctx: Context, record: Record) -> None:
    """It is a safety net, so the agent starts even if it cannot be taken."""
    try:
        with ctx.locked(record.key):
            # An install or a hook may just have run in the set's first sandbox.
            saving.take(ctx, ctx.store.with_trust(record), "launch")
    except InterruptError:
        raise
    except EXPECTED as error:
        ctx.events.warn(f"no checkpoint was taken before this launch: {explain(error)}")


def note_launch(ctx: Context, record: Record) -> None:
    """Mark the set as used, and forget its recorded task, which is given only once."""
    store.mark_used(record)
    if record.prompt:
        with ctx.locked(record.key):
            if current := lookup.reload(ctx, record):
                ctx.store.save(current._replace(prompt=None))
