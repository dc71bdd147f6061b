"""A set's pull requests: finding, opening and linking them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import parallel
from gitpolytree.errors import PolyError, combine
from gitpolytree.forges import links
from gitpolytree.forges.base import DEFAULT_TIMEOUT, Forge, NewPull, Project, Pull, PullState
from gitpolytree.forges.remotes import forge_of, project_of
from gitpolytree.git import refs
from gitpolytree.parallel import Results
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record
from gitpolytree.text import tail

_FORGE_JOBS = 8


class PullText(NamedTuple):
    """What the user asked for. A title or body that is None comes from the commits."""

    title: str | None = None
    body: str | None = None
    draft: bool = False


def look_up(
    ctx: Context,
    members: Sequence[Member],
    *,
    checks: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Results[Pull | None]:
    """Each member's open pull request, or else its latest. This also proves the login."""

    def find(member: Member) -> Pull | None:
        if member.reference or not member.remote:
            return None
        with ctx.events.step(member.name, "asking for pull requests"):
            found = _forge(ctx, member, timeout).for_branch(_branch(member), checks=checks)
        fork = _fork(ctx, member)
        ours = [pull for pull in found if _comes_from(pull, fork)]
        preferred = [pull for pull in ours if pull.is_open] or ours
        return preferred[0] if preferred else None

    return parallel.for_each(find, members, _FORGE_JOBS)


def open_linked(
    ctx: Context,
    record: Record,
    members: Sequence[Member],
    known: dict[str, Pull],
    text: PullText,
    messages: dict[str, list[str]],
) -> tuple[dict[str, str], PolyError | None]:
    """Open those that are missing, then make each list the others.

    `messages` has each member's own commit messages, oldest first. Returns the URLs by member,
    and what failed.
    """

    def find_or_open(member: Member) -> Pull:
        pull = known.get(member.name)
        if pull and pull.is_open:
            return pull
        return _open(ctx, record, member, text, messages.get(member.name, []))

    opened = parallel.for_each(find_or_open, members, _FORGE_JOBS)
    merged = {name: pull for name, pull in known.items() if pull.state is PullState.MERGED}
    pulls = merged | opened.done
    urls = {each.name: pulls[each.name].url for each in record.members if each.name in pulls}

    def link(member: Member) -> None:
        pull = opened.done[member.name]
        siblings = {name: url for name, url in urls.items() if name != member.name}
        body = links.with_links(pull.body, siblings, _issue(ctx, record, member))
        if body != pull.body:
            _forge(ctx, member).set_body(pull.number, body)

    with_pulls = [member for member in members if member.name in opened.done]
    linked = parallel.for_each(link, with_pulls, _FORGE_JOBS)
    failures = [*opened.failed.values(), *linked.failed.values()]
    if not failures:
        return urls, None
    outcome = "The branches were pushed; a rerun opens and links the rest."
    return urls, combine(failures).with_outcome(outcome)


def _open(
    ctx: Context, record: Record, member: Member, text: PullText, messages: list[str]
) -> Pull:
    body = _default_body(messages) if text.body is None else text.body
    base_ref = member.base if member.base.startswith("refs/") else member.default_branch
    new = NewPull(
        branch=_branch(member),
        fork=_fork(ctx, member),
        base=refs.branch_of(base_ref, member.remote),
        title=text.title or _default_title(member, messages),
        body=links.with_links(body, {}, _issue(ctx, record, member)),
        draft=text.draft,
    )
    with ctx.events.step(member.name, "opening a pull request"):
        printed = _forge(ctx, member).create(new)

    addresses = re.findall(r"(https?://\S+/(\d+))", printed)
    if not addresses:
        raise PolyError(f"no pull request's address in the answer:{tail(printed)}")
    url, number = addresses[-1]
    state = PullState.DRAFT if new.draft else PullState.OPEN
    fork = new.fork.path if new.fork else None
    return Pull(int(number), url, state, new.branch, new.base, fork, new.body)


def _default_title(member: Member, messages: list[str]) -> str:
    """As on the forges, one commit speaks for itself, and several go by the branch's name."""
    if len(messages) == 1 and (subject := _subject(messages[0])):
        return subject
    return _branch(member)


def _default_body(messages: list[str]) -> str:
    if len(messages) == 1:
        return messages[0].strip().partition("\n")[2].strip()
    return "\n".join(f"- {_subject(message)}" for message in messages)


def _subject(message: str) -> str:
    return message.strip().partition("\n")[0]


def _forge(ctx: Context, member: Member, timeout: float = DEFAULT_TIMEOUT) -> Forge:
    return forge_of(ctx.config_of(member), member.remote, timeout)


def _branch(member: Member) -> str:
    return member.push_branch or member.branch or ""


def _fork(ctx: Context, member: Member) -> Project | None:
    """The project that we push to, if it is not the one that we fetch from."""
    config = ctx.config_of(member)
    pushed_to = project_of(config, member.push_remote)
    fetched_from = project_of(config, member.remote)
    if pushed_to and fetched_from and pushed_to.path.lower() != fetched_from.path.lower():
        return pushed_to
    return None


def _comes_from(pull: Pull, fork: Project | None) -> bool:
    if not fork:
        return not pull.fork
    return (pull.fork or "").lower() == fork.path.lower()


def _issue(ctx: Context, record: Record, member: Member) -> str | None:
    """A bare number is an issue of the host's repo, which the other members must spell out."""
    if not record.issue or not record.issue.isdecimal():
        return record.issue
    host = record.member(record.host)
    if host and host.name != member.name:
        project = project_of(ctx.config_of(host), host.remote)
        if project:
            return f"{project.path}#{record.issue}"
    return f"#{record.issue}"
