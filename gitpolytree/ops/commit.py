"""Commit with one message in each member that has changes."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gitpolytree import files, parallel, text
from gitpolytree.access import reading
from gitpolytree.access.changing import changing_set, require_no_sandboxed_agent
from gitpolytree.errors import PolyError, RefusedError, UsageError, on_failure
from gitpolytree.git import commit as git_commit
from gitpolytree.git import index, refs, status
from gitpolytree.git.status import Changes
from gitpolytree.history import amending, copied_secrets
from gitpolytree.launch import sandbox_hooks
from gitpolytree.sets import (
    describe,
    inner_repos,
    lookup,
    member_state,
    placed_files,
    sandbox_state,
)
from gitpolytree.sets.checkpoints import saving
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.stored import Json

# Given the set and the members that will commit, it returns the message.
AskForMessage = Callable[[Record, Sequence[Member]], str]


class CommitRequest(NamedTuple):
    set: str | None
    message: str | None  # None to ask for one, or to keep those of amended commits
    repos: Sequence[str] = ()
    all_tracked: bool = False  # -a
    all_files: bool = False  # -A
    amend: bool = False
    dry_run: bool = False


class CommitResult(NamedTuple):
    record: Record
    commits: Mapping[str, str | None]  # by member; None in a dry run
    failure: PolyError | None = None


def run(ctx: Context, request: CommitRequest, ask: AskForMessage | None = None) -> CommitResult:
    if request.message is None and ask and not request.amend and not request.dry_run:
        # The set is not locked while the user writes, so all is checked again afterwards.
        record = reading.open_set(ctx, request.set)
        lookup.require_healthy(record, record.members)
        request = request._replace(message=ask(record, _due_members(ctx, record, request)))
    needs_message = not request.amend and not request.dry_run
    if not (request.message or "").strip() and (needs_message or request.message is not None):
        raise UsageError("the commit message is empty", "give one with -m")

    with changing_set(ctx, request.set, dry_run=request.dry_run) as record:
        members = _due_members(ctx, record, request)
        if request.dry_run:
            return CommitResult(record, {member.name: None for member in members})
        if request.amend:
            with on_failure("Nothing was committed."):
                saving.take(ctx, record, "commit --amend")

        signs = any(config.git_flag("commit.gpgsign") for config in ctx.configs_of(members))
        jobs = 1 if signs else ctx.jobs  # a signing key may ask for its passphrase
        results = parallel.for_each(lambda m: _commit(ctx, record, m, request), members, jobs)

    failure = results.failure()
    if failure:
        failure.with_outcome(f"Committed in {text.listing(results.done) or 'no member'}.")
        failure.hint = "fix that, then run the same command to commit the rest"
    else:
        files.discard(record.paths.commit_message)
    return CommitResult(record, results.done, failure)


def _due_members(ctx: Context, record: Record, request: CommitRequest) -> list[Member]:
    named = lookup.writable_named(record, request.repos)
    with on_failure("Nothing was committed."):
        if request.amend or sandbox_state.has_agent(record):
            require_no_sandboxed_agent(record)
        checks = parallel.for_each(lambda m: _is_due(ctx, record, m, request), named, ctx.jobs)
        is_due = checks.require_all()
    members = [member for member in named if is_due[member.name]]
    if not members:
        hint = "stage changes with git add, or use -a (tracked files) or -A (all files)"
        if request.amend:
            hint += "\nto change only a message, give -m and name the member with -r"
        raise PolyError("nothing to commit in any member", hint)
    return members


def _is_due(ctx: Context, record: Record, member: Member, request: CommitRequest) -> bool:
    """Whether the member has something to commit. Raises if it must not be committed."""
    state = member_state.read(record, member)
    changes = state.changes
    only_rewords = request.amend and request.message and request.repos
    see_status = f"see what is needed: {text.git_command(member.path, 'status')}"
    if changes.dirty or only_rewords or state.sandbox_operation:
        state.require_no_operation(see_status)
    if changes.conflicted:
        raise RefusedError("it has conflicts", see_status)

    if changes.untracked and not request.all_files:
        left_out = text.listing(changes.untracked, 3)
        ctx.note_once(f"{member.name}: leaving out untracked {left_out}; -A includes them")
    for path in changes.edited_submodules:
        first = inner_repos.commit_inside(member.git, path)
        ctx.note_once(
            f"{member.name}: leaving out the changes inside {path}; commit them there: {first}"
        )
    takes_modified = (request.all_tracked or request.all_files) and changes.stageable
    takes_untracked = request.all_files and changes.untracked
    if not (changes.staged or takes_modified or takes_untracked or only_rewords):
        return False

    state.require_own_branch()
    if request.amend:
        amending.require_own_commit(record, member, changes.head or "")
    nested = status.nested_repos(member.git, changes) if request.all_files else changes.staged_repos
    inner_repos.refuse_undeclared(member, nested)
    _refuse_placed_files(ctx, record, member, changes, request)
    return True


def _refuse_placed_files(
    ctx: Context, record: Record, member: Member, changes: Changes, request: CommitRequest
) -> None:
    unstaged = changes.stageable if request.all_tracked or request.all_files else []
    problem = "{} may be secret, as git poly put it there, or the file that it was copied from"
    if staged := copied_secrets.among(ctx, record, member, changes.staged_entries, unstaged):
        words = ("--literal-pathspecs", "rm", "--cached", "-f", "--", *staged)
        unstage = text.git_command(member.path, *words)
        hint = f"take it out of the index: {unstage}\nor, if it is meant to go in, use plain git"
        raise RefusedError(problem.format(text.listing(staged)), hint)

    exposed = placed_files.exposed(record, member) if request.all_files else []
    if untracked := copied_secrets.among(ctx, record, member, [], exposed):
        hint = "it is not ignored on this branch, so -A would commit it; see: git poly doctor --fix"
        raise RefusedError(problem.format(text.listing(untracked)), hint)


def _commit(ctx: Context, record: Record, member: Member, request: CommitRequest) -> str:
    with (
        sandbox_hooks.git_running_hooks(ctx, record, member) as git,
        ctx.events.step(member.name, "committing"),
    ):
        if not git.hooks:
            ctx.events.warn(
                f"{member.name}: its hooks are not run, because its code comes from a fork"
            )
        if (request.all_tracked or request.all_files) and index.ignores_stat(git):
            index.stop_assuming_unchanged(git, among=set(status.changes(git).modified))
        if request.all_files:
            git_commit.stage_everything(git)
        git_commit.commit(
            git, request.message, all_tracked=request.all_tracked, amend=request.amend
        )
    if request.amend:
        amending.note_amended(record, member)
    return refs.commit_of(member.git, "HEAD") or ""


def as_json(result: CommitResult) -> Json:
    repos = {m.name: {"commit": result.commits.get(m.name)} for m in result.record.writable}
    return describe.one_set(result.record, repos)
