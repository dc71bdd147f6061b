"""Setting up a new member while the others are still being made."""

from gitpolytree.config.keys import Sandbox
from gitpolytree.events import Events
from gitpolytree.launch import runners, sandbox_choice
from gitpolytree.launch.installing import Installs
from gitpolytree.process import Launch
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.member_setup import MemberSetup
from gitpolytree.sets import marked_processes, undo_creation
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.trust import Trust


class HeadStart:
    def __init__(self, ctx: Context, installs: Installs, *, trust: bool) -> None:
        self.mark = marked_processes.new_mark()  # by this, an install is found even after a crash
        self._ctx = ctx
        self._installs = installs
        # It asks nothing. A member that needs an answer is set up once the set is made.
        self._consent = Trust(ctx.store.paths.trust, Events(), granted=trust)

    def begin(self, record: Record, member: Member) -> None:
        ctx = self._ctx
        if runners.reason_not_to_run(ctx, record, member, self._consent):
            return
        config = ctx.config_of(member)
        runner = Runner(
            record, member, config, ctx.events, self._marked, find_in_image=None, is_sandboxed=False
        )
        self._installs.begin(MemberSetup(runner, config))

    def abandon(self) -> None:
        """End all that was begun, because the members are about to be deleted."""
        self._installs.stop()
        if self._installs.begun:
            undo_creation.end_installs(self.mark)

    def _marked(self, launch: Launch) -> Launch:
        return launch._replace(env={**launch.env, marked_processes.VARIABLE: self.mark})


def is_possible(ctx: Context, record: Record) -> bool:
    """A sandbox holds every member, so it cannot start before all are there."""
    if ctx.asked_jobs == 1 or record.was_sandboxed:
        return False
    return sandbox_choice.kind_for(ctx, record) is Sandbox.NONE
