"""The operations called in this process, for tests that take hundreds of steps."""

from gitpolytree.events import Events
from gitpolytree.ops import lookup, prune
from gitpolytree.ops.context import Context
from gitpolytree.ops.join import Terms
from gitpolytree.ops.listing import list_sets
from gitpolytree.ops.new import Request, new
from gitpolytree.ops.remove import remove
from gitpolytree.ops.rename import rename
from gitpolytree.ops.restore import in_trash, restore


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
        return new(self.ctx, Request(name, **request), Terms())

    def rm(self, name, **options):
        ctx = self.ctx
        return remove(ctx, [lookup.find(ctx, name, exact=True)], lambda _: True, **options)

    def restore(self, name):
        return restore(self.ctx, name)

    def rename(self, name, branch):
        return rename(self.ctx, name, branch)

    def prune(self, **options):
        return prune.prune(self.ctx, lambda _: True, **options)

    def sets(self):
        return {line.record.name: line for line in list_sets(self.ctx)[0]}

    def trash(self):
        return in_trash(self.ctx)
