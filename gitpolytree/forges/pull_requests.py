"""A set's pull requests: finding, opening and linking them."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.errors import PolyError, combine
from gitpolytree.forges import links, wording
from gitpolytree.forges.base import (
    DEFAULT_TIMEOUT,
    Forge,
    ForgeProject,
    NewPull,
    Pull,
    PullEdit,
    PullState,
)
from gitpolytree.forges.remotes import forge_of, project_of
from gitpolytree.git import refs
from gitpolytree.parallel import Results
from gitpolytree.sets import wires
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.text import tail

FORGE_JOBS = 8


class PullText(NamedTuple):
    """What the user asked for. A title or body that is None comes from the commits."""

    title: str | None = None
    body: str | None = None
    draft: bool = False


class Arrangement(NamedTuple):
    """How a set's pull requests stand to each other, and to those of the sets below it."""

    order: Sequence[str]  # the members' names, libraries first
    bases: Mapping[str, str]  # the branch that each targets, if that is not simply its base


def look_up(
    ctx: Context,
    members: Sequence[Member],
    *,
    checks: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Results[Pull | None]:
    """Each member's open pull request, or else its latest. This also proves the login."""

    def find_own(member: Member) -> Pull | None:
        if member.reference or not member.remote:
            return None
        return find(ctx, member, _branch(member), checks=checks, timeout=timeout)

    return parallel.for_each(find_own, members, FORGE_JOBS)


def find(
    ctx: Context,
    member: Member,
    branch: str,
    *,
    checks: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Pull | None:
    """The open pull request of a branch that is pushed where the member's is, or its latest."""
    with ctx.events.step(member.name, "asking for pull requests"):
        found = forge_for(ctx, member, timeout).for_branch(branch, checks=checks)
    fork = fork_of(ctx, member)
    ours = [pull for pull in found if _comes_from(pull, fork)]
    preferred = [pull for pull in ours if pull.is_open] or ours
    return preferred[0] if preferred else None


def open_linked(
    ctx: Context,
    record: Record,
    members: Sequence[Member],
    known: dict[str, Pull],
    text: PullText,
    messages: dict[str, list[str]],
    arrangement: Arrangement | None = None,
) -> tuple[dict[str, str], PolyError | None]:
    """Open those that are missing, then make each list the others.

    `messages` has each member's own commit messages, oldest first. Returns the URLs by member,
    and what failed.
    """
    record = record.with_members(*members)
    order, bases = arrangement or Arrangement([m.name for m in wires.libraries_first(record)], {})
    members = sorted(members, key=lambda member: order.index(member.name))
    targets = {member.name: _base_branch(member) for member in members} | dict(bases)
    still_open = {name: known[name] for name in order if name in known and known[name].is_open}
    title = text.title or _title(members, still_open, messages)

    missing = [member for member in members if member.name not in still_open]

    def open_one(member: Member) -> Pull:
        forge = forge_for(ctx, member)
        body = text.body
        if body is None:
            body = wording.from_commits(title, messages.get(member.name, []))
        body = wording.with_template(body, wording.template_of(member, forge.template_path))
        base = targets[member.name]
        body = links.with_links(body, {}, _issue(ctx, record, member), base)
        new = NewPull(_branch(member), fork_of(ctx, member), base, title, body, draft=text.draft)
        with ctx.events.step(member.name, "opening a pull request"):
            if member is not missing[0]:
                time.sleep(forge.seconds_between_creations)
            return _create(forge, new)

    # One at a time, as GitHub asks of anything that writes.
    opened = parallel.for_each(open_one, missing, 1)
    merged = {name: pull for name, pull in known.items() if pull.state is PullState.MERGED}
    pulls = merged | still_open | opened.done
    urls = {name: pulls[name].url for name in order if name in pulls}

    def link(member: Member) -> None:
        pull = pulls[member.name]
        noted = links.noted_base(pull.body)
        base = targets.get(member.name, noted)  # one that was not pushed now keeps its base
        in_order = urls | {member.name: links.THIS_ONE}
        body = links.with_links(pull.body, in_order, _issue(ctx, record, member), base)
        edit = PullEdit(
            title=text.title if text.title != pull.title else None,
            body=body if body != pull.body else None,
            base=base if base not in (pull.base, noted) else None,
        )
        _edit(ctx, member, pull, edit)

    with_pulls = [each for each in record.writable if each.name in still_open | opened.done]
    linked = parallel.for_each(link, with_pulls, 1)
    failures = [*opened.failed.values(), *linked.failed.values()]
    if not failures:
        return urls, None
    outcome = "The branches were pushed; a rerun opens and links the rest."
    return urls, combine(failures).with_outcome(outcome)


def _title(
    members: Sequence[Member], still_open: Mapping[str, Pull], messages: Mapping[str, list[str]]
) -> str:
    """One that joins later takes the title that the others have by then."""
    for pull in still_open.values():
        if pull.title:
            return pull.title
    branch = _branch(members[0]) if members else ""
    return wording.shared_title(branch, (each for own in messages.values() for each in own))


def _create(forge: Forge, new: NewPull) -> Pull:
    printed = forge.create(new)
    addresses = re.findall(r"(https?://\S+/(\d+))", printed)
    if not addresses:
        raise PolyError(f"no pull request's address in the answer:{tail(printed)}")
    url, number = addresses[-1]
    state = PullState.DRAFT if new.draft else PullState.OPEN
    fork = new.fork.path if new.fork else None
    return Pull(int(number), url, state, new.branch, new.base, fork, new.body, title=new.title)


def _edit(ctx: Context, member: Member, pull: Pull, edit: PullEdit) -> None:
    if edit == PullEdit():
        return
    with ctx.events.step(member.name, "updating its pull request"):
        forge_for(ctx, member).edit(pull, edit)
    if edit.base:
        ctx.events.note(f"{member.name}: #{pull.number} now targets {edit.base}, not {pull.base}")


def forge_for(ctx: Context, member: Member, timeout: float = DEFAULT_TIMEOUT) -> Forge:
    """The forge, set to the project in which the member's pull request is."""
    forge = forge_of(ctx.config_of(member), member.remote, timeout)
    if forge.project and (project := _project(ctx, member)):
        forge.project = ForgeProject(forge.project.host, project.path)
    return forge


def _project(ctx: Context, member: Member) -> ForgeProject | None:
    """That of the member's remote, unless gh was told of a parent project that is no remote."""
    config = ctx.config_of(member)
    project = project_of(config, member.remote)
    mark = config.forge_mark(member.remote) or ""
    if project and re.fullmatch(r"[\w.-]+/[\w.-]+", mark):
        return project._replace(path=mark)
    return project


def is_elsewhere(ctx: Context, member: Member) -> bool:
    """Whether its pull request is in another project than the one that its base comes from."""
    return _project(ctx, member) != project_of(ctx.config_of(member), member.remote)


def _branch(member: Member) -> str:
    return member.push_branch or member.branch or ""


def _base_branch(member: Member) -> str:
    base_ref = member.base if member.base.startswith("refs/") else member.default_branch
    return refs.branch_of(base_ref, member.remote)


def fork_of(ctx: Context, member: Member) -> ForgeProject | None:
    """The project that we push to, if it is not the one that takes the pull request."""
    pushed_to = project_of(ctx.config_of(member), member.push_remote)
    project = _project(ctx, member)
    if pushed_to and project and pushed_to.path.lower() != project.path.lower():
        return pushed_to
    return None


def _comes_from(pull: Pull, fork: ForgeProject | None) -> bool:
    if not fork:
        return not pull.fork
    return (pull.fork or "").lower() == fork.path.lower()


def _issue(ctx: Context, record: Record, member: Member) -> str | None:
    """A bare number is an issue of the host's repo, which the other members must spell out."""
    if not record.issue or not record.issue.isdecimal():
        return record.issue
    host = record.member(record.host)
    if host and host.name != member.name:
        project = _project(ctx, host)
        if project:
            return f"{project.path}#{record.issue}"
    return f"#{record.issue}"
