"""Setting up a new member while the others are still being made."""

from collections.abc import Sequence

from gitpolytree.config.keys import Sandbox
from gitpolytree.create.plan import MemberStep
from gitpolytree.events import Events
from gitpolytree.launch import runners, sandbox_choice
from gitpolytree.launch.installing import Installs
from gitpolytree.process import Launch
from gitpolytree.provision import post_checkout
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.member_setup import MemberSetup
from gitpolytree.sets import marked_processes
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.trust import Trust


class HeadStart:
    def __init__(self, ctx: Context, installs: Installs, *, trust: bool) -> None:
        self._ctx = ctx
        self._installs = installs
        # It asks nothing. A member that needs an answer is set up once the set is made.
        self._consent = Trust(ctx.store.paths.trust, Events(), granted=trust)

    def begin(self, record: Record, member: Member, mark: str) -> None:
        """Its commands bear the mark, by which they are found even after a crash."""
        ctx = self._ctx
        if runners.reason_not_to_run(ctx, record, member, self._consent):
            return

        def marked(launch: Launch) -> Launch:
            return launch._replace(env={**launch.env, **marked_processes.variables(mark)})

        config = ctx.config_of(member)
        runner = Runner(
            record, member, config, ctx.events, marked, find_in_image=None, is_sandboxed=False
        )
        self._installs.begin(MemberSetup(runner, config))

    def stop(self) -> None:
        self._installs.stop()


def is_possible(ctx: Context, record: Record, steps: Sequence[MemberStep]) -> bool:
    if len(steps) < 2 or ctx.asked_jobs == 1:
        return False
    # Taken work is compared with the clone's, so nothing may be added to it until then.
    if any(step.taken for step in steps):
        return False
    # A sandbox holds every member, so it cannot start before all are there.
    if record.was_sandboxed or sandbox_choice.kind_for(ctx, record) is not Sandbox.NONE:
        return False
    members = [step.member for step in steps]
    return not any(
        post_checkout.names_the_set(record, each, ctx.config_of(each)) for each in members
    )
