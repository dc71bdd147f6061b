"""Making members ready to run, and running their hooks, with the user's consent where needed."""

from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError, combine
from gitpolytree.git import layout
from gitpolytree.git.run import attempt
from gitpolytree.model import Member, Record
from gitpolytree.ops import boxes
from gitpolytree.ops.context import Context
from gitpolytree.provision import installers
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.member import Setup
from gitpolytree.provision.trust import Trust


class Outcome(NamedTuple):
    done: dict[str, list[str]]  # by member
    failure: PolyError | None = None
    retried: frozenset[str] = frozenset()


def check_settings(config: Config) -> None:
    """Mistakes that should be found before anything is made."""
    from gitpolytree.provision import copying, dotenv

    copying.check_patterns(config)
    dotenv.entries(config)


def _may_run(ctx: Context, record: Record, member: Member, trust: Trust) -> bool:
    """Whether secrets may go into this member, and its installs and hooks may run."""
    consent = text.command("link", record.name, "--trust")
    if trust.is_stranger(member):
        ctx.warn_once(
            f"{member.name}: no secrets, install or hooks for code from a fork; "
            f"after reading it: {consent}"
        )
        return False
    if member.origin == "own" or (
        member.origin == "branch" and ctx.config_of(member).flag("trust")
    ):
        return True
    names = (*installers.LOCKFILES, *installers.MANIFESTS, *installers.INSTALL_SETTINGS)
    args = ("diff-tree", "-r", "-z", "--raw", "--merge-base", member.base_start, "HEAD", "--")
    result = attempt(member.path, *args, *(f":(glob)**/{name}" for name in names))
    paths = result.fields[1::2] if result.code == 0 else ["files that git could not compare"]
    content = ["install", result.out or member.start]
    question = f"{member.name}: this branch changes what would be installed or copied. Set it up?"
    if not paths or trust.allows(member, content, question, paths):
        return True
    ctx.warn_once(
        f"{member.name}: not set up, because its branch changes {text.listing(paths, 3)}; "
        f"after reading it: {consent}"
    )
    return False


def _runner(ctx: Context, record: Record, member: Member, box: boxes.Entry) -> Runner:
    return Runner(record, member, ctx.config_of(member).number("hookTimeout"), ctx.events, box.wrap)


def provision(ctx: Context, record: Record, granted: bool, sandbox: str | None = None) -> Outcome:
    """Do whatever is due in each writable member. The caller holds the set's lock."""
    trust = ctx.store.trust(ctx.events, granted)
    members = [m for m in record.writable if layout.health(m.path) == "ok"]
    ctx.configs_of(members)
    members = [member for member in members if _may_run(ctx, record, member, trust)]
    with boxes.Entry(ctx, record, boxes.kind_for(ctx, record, sandbox)) as box:
        setups = [
            Setup(_runner(ctx, record, m, box), ctx.config_of(m), box.is_container) for m in members
        ]
        results = parallel.attempt_all(Setup.prepare_files, setups, ctx.jobs)
        ready = [setup for setup, failure in zip(setups, results, strict=True) if not failure]
        results += parallel.attempt_all(Setup.run_commands, ready, ctx.command_jobs)
    failure = None
    if failures := [result for result in results if result]:
        failure = PolyError(combine(failures).message).leaving(
            "The set is kept, and nothing was launched."
        )
        again = text.command("link", record.name)
        failure.hint = (
            f"mend that, then try again: {again}\nor start without it: {again} --no-setup"
        )
    retried = frozenset(setup.name for setup in setups if setup.retried)
    return Outcome({setup.name: setup.done for setup in setups}, failure, retried)


def run_hooks(
    ctx: Context, record: Record, key: str, members: Sequence[Member], sandbox: str | None = None
) -> None:
    trust = ctx.store.trust(ctx.events, granted=False)
    hooked = [m for m, c in zip(members, ctx.configs_of(members), strict=True) if c.all(key)]
    if not (hooked := [member for member in hooked if _may_run(ctx, record, member, trust)]):
        return

    def run(member: Member) -> None:
        for command in ctx.config_of(member).all(key):
            _runner(ctx, record, member, box).shell(key, command)

    with boxes.Entry(ctx, record, boxes.kind_for(ctx, record, sandbox)) as box:
        parallel.run_all(run, hooked, ctx.jobs)
