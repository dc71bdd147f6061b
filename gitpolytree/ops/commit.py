"""Commit with one message in each member that has changes."""

from typing import NamedTuple

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError, RefusedError, UsageError, combine
from gitpolytree.git.run import git, skips_hooks
from gitpolytree.model import Member, Record
from gitpolytree.ops import lookup
from gitpolytree.ops.context import Context
from gitpolytree.sets import assess


class Committed(NamedTuple):
    record: Record
    commits: dict[str, str | None]  # by member; None in a dry run
    failure: PolyError | None = None


def commit(
    ctx: Context,
    word: str | None,
    message: str,
    tracked: bool,
    untracked: bool,
    dry_run: bool = False,
) -> Committed:
    """What is staged; or also every `tracked` change; or `untracked` files too."""
    if not message.strip():
        raise UsageError("the commit message is empty", "give one with -m")

    def has_changes(member: Member) -> bool:
        seen = assess.glance(member)
        changes = seen.changes
        if changes.dirty and (seen.operation or changes.conflicted or not changes.branch):
            state = (
                f"a {seen.operation} is in progress"
                if seen.operation
                else "it has conflicts"
                if changes.conflicted
                else "HEAD is detached"
            )
            raise RefusedError(
                state, f"see what is needed: {text.git_command(member.path, 'status')}"
            )
        if changes.untracked and not untracked:
            ctx.events.note(
                f"{member.name}: leaving out untracked {text.listing(changes.untracked, 3)}; "
                "-A includes them"
            )
        return bool(
            changes.staged or (tracked and changes.modified) or (untracked and changes.dirty)
        )

    def make(member: Member) -> str:
        if skips_hooks(member.path):
            ctx.events.warn(
                f"{member.name}: its hooks are not run, because a sandbox or a fork could edit them"
            )
        with ctx.events.step(member.name, "committing"):
            if untracked:
                git(member.path, "add", "--all")
            options = ("--quiet", "--file=-", *(["--all"] if tracked else []))
            git(member.path, "commit", *options, stdin=message.encode(errors="surrogateescape"))
        return git(member.path, "rev-parse", "HEAD").text

    with lookup.changing_set(ctx, word) as record:
        try:
            wanted = parallel.run_all(has_changes, record.writable, ctx.jobs)
        except PolyError as error:
            raise error.leaving("Nothing was committed.") from None
        members = [member for member, yes in zip(record.writable, wanted, strict=True) if yes]
        if not members:
            hint = "stage changes with git add, or use -a (tracked files) or -A (all files)"
            raise PolyError("nothing to commit in any member", hint)
        if dry_run:
            return Committed(record, dict.fromkeys(member.name for member in members))
        # A signing key may ask for its passphrase.
        signs = any(config.git_flag("commit.gpgsign") for config in ctx.configs_of(members))
        results = parallel.attempt_all(make, members, 1 if signs else ctx.jobs)
    commits = {m.name: r for m, r in zip(members, results, strict=True) if isinstance(r, str)}
    failure = None
    if failures := [result for result in results if isinstance(result, PolyError)]:
        failure = combine(failures).leaving(f"Committed in {text.listing(commits) or 'no member'}.")
        failure.hint = "mend that, then run the same command to commit the rest"
    return Committed(record, dict(commits), failure)
