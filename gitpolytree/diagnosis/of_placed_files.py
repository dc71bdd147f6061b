"""Checks that the files we put in a member, which are often secrets, cannot be published."""

from os.path import basename

from gitpolytree import files, text
from gitpolytree.diagnosis.finding import Finding, Findings, Level, fixable
from gitpolytree.git import ignore, index, refs, status, trees
from gitpolytree.history import copied_secrets, own_work
from gitpolytree.sets import placed_files
from gitpolytree.sets.context import Context
from gitpolytree.sets.model import Member, Record


def check(ctx: Context, record: Record, member: Member, *, fix: bool) -> Findings:
    placed = placed_files.listed(record.paths.member(member.name))
    if not placed:
        return
    subject = f"{record.name}/{member.name}"
    exposed = placed_files.exposed(record, member)
    # A copy under another name may be meant for git, as .env.example is, once it has been edited.
    names = {basename(path) for path in placed}
    renamed = [path for path in exposed if basename(path) not in names]
    exposed = [path for path in exposed if path not in renamed]
    overridden = ignore.overriding_excludes(member.git, exposed)
    if fix:
        placed_files.follow_moved_files(record, member, exposed)
        placed_files.keep_ignored(record, member)

    if unignored := [path for path in exposed if path not in overridden]:
        message = f"git does not ignore {text.listing(unignored)}, which git poly put there"
        yield fixable(subject, message, fixed=fix)
    for path, rule in overridden.items():
        message = f"the rule '{rule.pattern}' exposes {path}, which git poly put there"
        way_out = (
            f"delete line {rule.line} of {files.shorten(rule.file)}, then: git poly doctor --fix"
        )
        yield Finding(Level.PROBLEM, subject, message, way_out)
    for path in renamed:
        message = f"{path} has the content of a file that git poly put there, and is not ignored"
        way_out = "take the secrets out of it, or add it to .gitignore"
        yield Finding(Level.PROBLEM, subject, message, way_out)
    yield from _taken_by_git(ctx, record, member)


def _taken_by_git(ctx: Context, record: Record, member: Member) -> Findings:
    """Those that are staged or committed, although the base does not track them."""
    subject = f"{record.name}/{member.name}"
    tip = refs.commit_of(member.git, "HEAD")
    if not tip:
        return
    work = own_work.measure(record, member, tip)
    own = [commit for commit in work.commits if len(commit.parents) == 1]  # oldest first
    changes = trees.changes_of_each(member.git, [(each.parents[0], each.id) for each in own])
    entries = [(path, each.new) for group in changes for path, each in group.items() if each.new]
    uncommitted = status.changes(member.git)
    entries += uncommitted.staged_entries
    suspects = set(copied_secrets.among(ctx, record, member, entries, uncommitted.intended))

    if committed := sorted({path for changed in changes for path in changed} & suspects):
        first = next(each for each, paths in zip(own, changes, strict=True) if suspects & {*paths})
        message = f"{text.listing(committed)}, which git poly put there, is in commit {first}"
        uncommit = text.git_command(member.path, "reset", "--soft", first.parents[0])
        way_out = (
            f"take back the commits from there on; their changes stay staged: {uncommit}\n"
            f"unstage it, before you commit again: {_unstage(member, committed)}\n"
            "if it was pushed, treat the secrets in it as leaked"
        )
        yield Finding(Level.PROBLEM, subject, message, way_out)
        return

    staged = suspects.intersection(index.tracked_paths(member.git))
    if staged := staged - set(trees.entries(member.git, tip, staged)):
        message = f"{text.listing(sorted(staged))}, which git poly put there, is staged"
        yield Finding(Level.PROBLEM, subject, message, _unstage(member, sorted(staged)))


def _unstage(member: Member, paths: list[str]) -> str:
    unstage = text.git_command(member.path, "--literal-pathspecs", "reset", "-q", "--", *paths)
    return f"{unstage} && git poly doctor --fix"
