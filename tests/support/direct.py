"""The operations called in this process, for tests that take hundreds of steps."""

from gitpolytree.access.changing import changing
from gitpolytree.events import Events
from gitpolytree.ops import (
    commit,
    merge,
    new,
    prune,
    pull,
    push,
    rename,
    restore,
    rm,
    status,
    sync,
    undo,
)
from gitpolytree.ops import list as list_sets
from gitpolytree.sets import lookup
from gitpolytree.sets.checkpoints import saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.trash import entry


class Direct(Events):
    def __init__(self, world, jobs=None):
        self.world = world
        self.jobs = jobs
        self.warnings = []

    def warn(self, text):
        self.warnings.append(text)

    @property
    def ctx(self):
        return Context(str(self.world.home), self, self.jobs)

    def new(self, name, **request):
        return new.run(self.ctx, new.NewRequest(name, **request))

    def rm(self, name, **request):
        return rm.run(self.ctx, rm.RmRequest([name], **request), lambda _: True)

    def restore(self, name):
        return restore.run(self.ctx, restore.RestoreRequest(name))

    def rename(self, name, branch):
        return rename.run(self.ctx, rename.RenameRequest(name, branch))

    def prune(self, **request):
        return prune.run(self.ctx, prune.PruneRequest(**request), lambda _: True).verdicts

    def status(self, name, **request):
        return status.run(self.ctx, status.StatusRequest(name, **request)).sets[0].overview

    def commit(self, name, message, **request):
        return commit.run(self.ctx, commit.CommitRequest(name, message, **request))

    def sync(self, name, **request):
        return sync.run(self.ctx, sync.SyncRequest(name, **request))

    def pull(self, name, **request):
        return pull.run(self.ctx, pull.PullBranchRequest(name, **request))

    def push(self, name, **request):
        return push.run(self.ctx, push.PushRequest(name, **request))

    def merge(self, name, **request):
        return merge.run(self.ctx, merge.MergeRequest(name, **request), lambda _: True)

    def undo(self, name, **request):
        return undo.run(self.ctx, undo.UndoRequest(name, **request))

    def checkpoint(self, name):
        """Take one, as a launch does."""
        ctx = self.ctx
        return saving.take(ctx, lookup.find(ctx, name), "launch").id

    def recover(self, name):
        """Clear up after a crash, as any command that changes the set does first."""
        with changing(self.ctx, name):
            pass

    def sets(self):
        listed = list_sets.run(self.ctx, list_sets.ListRequest()).sets
        return {each.overview.record.name: each.overview for each in listed}

    def trash(self):
        return entry.in_trash(self.ctx.store).entries
