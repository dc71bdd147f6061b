"""A set's pull requests: finding, opening and linking them."""

import re
from collections.abc import Sequence

from gitpolytree import parallel, text
from gitpolytree.errors import PolyError, combine
from gitpolytree.forges import links
from gitpolytree.forges.base import Forge, Project, Pull
from gitpolytree.forges.table import forge_of, project_of
from gitpolytree.git import layout, refs
from gitpolytree.git.run import git
from gitpolytree.model import Member, Record
from gitpolytree.ops.context import Context
from gitpolytree.sets import progress

_FORGE_JOBS = 8


def _forge(ctx: Context, member: Member, timeout: float = 120) -> Forge:
    return forge_of(ctx.config_of(member), member.remote, timeout)


def _fork(ctx: Context, member: Member) -> Project | None:
    """The project that we push to, if it is not the one that we fetch from."""
    pushed, fetched = (
        project_of(ctx.config_of(member), r) for r in (member.push_remote, member.remote)
    )
    return pushed if pushed and fetched and pushed.path.lower() != fetched.path.lower() else None


def _branch(member: Member) -> str:
    return member.push_branch or layout.current_branch(member.path) or member.branch or ""


def _ours(ctx: Context, member: Member, checks: bool = False, timeout: float = 120) -> Pull | None:
    fork = _fork(ctx, member)
    with ctx.events.step(member.name, "asking for pull requests"):
        found = _forge(ctx, member, timeout).for_branch(_branch(member), checks)
    ours = [
        pull for pull in found if (pull.fork or "").lower() == (fork.path.lower() if fork else "")
    ]
    return next((pull for pull in ours if _is_open(pull)), ours[0] if ours else None)


def _is_open(pull: Pull | None) -> bool:
    return pull is not None and pull.state in ("open", "draft")


def states(
    ctx: Context, members: Sequence[Member], checks: bool = False, timeout: float = 120
) -> tuple[dict[str, Pull], PolyError | None]:
    members = [member for member in members if member.remote and not member.reference]
    results = parallel.attempt_all(lambda m: _ours(ctx, m, checks, timeout), members, _FORGE_JOBS)
    failures = [result for result in results if isinstance(result, PolyError)]
    found = {m.name: r for m, r in zip(members, results, strict=True) if isinstance(r, Pull)}
    return found, combine(failures) if failures else None


def look_up(ctx: Context, members: Sequence[Member]) -> dict[str, Pull]:
    """Before any push, this also proves the login."""
    found, failure = states(ctx, members)
    if failure:
        raise failure
    return found


def _issue(ctx: Context, record: Record, member: Member) -> str | None:
    """A bare number is an issue of the host's repo, which the others must spell out."""
    if not record.issue or not record.issue.isdecimal():
        return record.issue
    host = record.member(record.host) or member
    project = project_of(ctx.config_of(host), host.remote) if host.name != member.name else None
    return f"{project.path if project else ''}#{record.issue}"


def _default_text(member: Member) -> tuple[str, str]:
    """Like the forges: one commit speaks for itself, and several go by the branch's name."""
    span = f"{progress.base_commit(member)}..HEAD"
    log = git(
        member.path,
        "rev-list",
        "--no-merges",
        "--reverse",
        "--no-commit-header",
        "--format=%B%x00",
        span,
        "--",
    )
    messages = [message.strip() for message in log.fields]
    if len(messages) == 1:
        subject, _, rest = messages[0].partition("\n")
        return subject, rest.strip()
    subjects = (message.partition("\n")[0] for message in messages)
    return _branch(member), "\n".join(f"- {subject}" for subject in subjects)


def open_linked(
    ctx: Context,
    record: Record,
    members: Sequence[Member],
    known: dict[str, Pull],
    title: str | None,
    body: str | None,
    draft: bool,
) -> tuple[dict[str, str], PolyError | None]:
    """Open what is missing, then make each list the others. Returns URLs by member."""

    def ensure(member: Member) -> Pull:
        if _is_open(known.get(member.name)):
            return known[member.name]
        default_title, default_body = _default_text(member)
        content = links.with_links(
            default_body if body is None else body, {}, _issue(ctx, record, member)
        )
        base = refs.branch_of(
            member.base if member.base.startswith("refs/") else member.trunk, member.remote
        )
        with ctx.events.step(member.name, "opening a pull request"):
            printed = _forge(ctx, member).create(
                _branch(member), _fork(ctx, member), base, title or default_title, content, draft
            )
        if not (urls := re.findall(r"(https?://\S+/(\d+))", printed)):
            raise PolyError(f"no pull request's address in the answer:{text.tail(printed)}")
        return Pull(int(urls[-1][1]), urls[-1][0], "open", _branch(member), base, None, content)

    def link(member: Member) -> None:
        siblings = {name: url for name, url in urls.items() if name != member.name}
        pull = pulls[member.name]
        if (
            linked := links.with_links(pull.body, siblings, _issue(ctx, record, member))
        ) != pull.body:
            _forge(ctx, member).set_body(pull.number, linked)

    opened = parallel.attempt_all(ensure, members, _FORGE_JOBS)
    pulls = {name: pull for name, pull in known.items() if pull.state == "merged"}
    pulls |= {
        m.name: pull for m, pull in zip(members, opened, strict=True) if isinstance(pull, Pull)
    }
    urls = {
        member.name: pulls[member.name].url for member in record.members if member.name in pulls
    }
    linked = parallel.attempt_all(
        link, [m for m in members if _is_open(pulls.get(m.name))], _FORGE_JOBS
    )
    if failures := [result for result in (*opened, *linked) if isinstance(result, PolyError)]:
        return urls, combine(failures).leaving(
            "The branches were pushed; a rerun opens and links the rest."
        )
    return urls, None
