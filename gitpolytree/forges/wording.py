"""The title and description of new pull requests."""

import re
from collections.abc import Iterable, Sequence

from gitpolytree.git import objects, refs, trees
from gitpolytree.sets.model import Member


def subject_of(message: str) -> str:
    return message.strip().partition("\n")[0]


def shared_title(branch: str, messages: Iterable[str]) -> str:
    """As on the forges, one subject speaks for itself, and several go by the branch's name."""
    subjects = {subject_of(message) for message in messages} - {""}
    return subjects.pop() if len(subjects) == 1 else branch


def from_commits(title: str, messages: Sequence[str]) -> str:
    """What the commits say, without repeating the title."""
    if len(messages) != 1:
        return "\n".join(f"- {subject_of(message)}" for message in messages)
    subject, _, rest = messages[0].strip().partition("\n")
    return rest.strip() if subject == title else messages[0].strip()


def with_template(body: str, template: str) -> str:
    """A body that has one of the template's headings is the template, filled in."""
    if not template or template in body:
        return body
    lines = [line.strip() for line in body.splitlines()]
    if any(line.startswith("#") and line.strip() in lines for line in template.splitlines()):
        return body
    return f"{body}\n\n{template}" if body else template


def template_of(member: Member, path_pattern: str) -> str:
    """gh and glab leave the template out when they are given a description.

    Like the forges, this reads it from the default branch.
    """
    git = member.clone_git
    commit = refs.commit_of(git, member.default_branch or member.base)
    if not commit:
        return ""
    found = {
        path: entry.object_id
        for path, entry in trees.each_entry(git, commit)
        if re.fullmatch(path_pattern, path, re.I) and entry.mode in trees.FILE_MODES
    }
    if not found:
        return ""
    # GitHub looks in .github, then at the top, then in docs.
    first = min(found, key=lambda path: (path.lower().startswith("docs/"), path))
    content = dict(objects.contents(git, [found[first]])).get(found[first], b"")
    return content.decode("utf-8-sig", errors="replace").replace("\0", "").strip()
