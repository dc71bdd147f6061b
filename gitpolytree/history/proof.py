"""Checking what a rebase or a merge did. Git's exit code is not taken as proof."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.git import commits, index, merging, reflog, refs, status, trees
from gitpolytree.git.commits import Commit
from gitpolytree.history.right_to_force import Rewrite
from gitpolytree.history.stopped_sync import Move, SyncAction
from gitpolytree.sets.model import Member

_FINISHED = {
    SyncAction.REBASE: re.compile(r".*\(finish\): "),
    SyncAction.MERGE: re.compile(r"merge |commit \(merge\)"),
}


class Judgement(NamedTuple):
    flaw: str | None = None  # what is wrong with the result
    remarks: Sequence[str] = ()


def find_result(member: Member, move: Move) -> Rewrite | None:
    """What git made of the branch, if it got to the end, whether for us or by hand.

    The reflog has the last word, since someone may have committed just before or after.
    """
    git = member.git
    if not member.branch:
        return Rewrite(move.before, move.onto) if refs.commit_of(git, "HEAD") == move.onto else None

    log = reflog.read(git, f"refs/heads/{member.branch}")
    since = max((at for at, entry in enumerate(log) if entry.new == move.before), default=-1)
    for entry in log[since + 1 :]:
        finished = _FINISHED[move.action].match(entry.message)
        if finished and entry.old and commits.is_ancestor(git, move.onto, entry.new):
            return Rewrite(entry.old, entry.new)

    tip = refs.branch_tip(git, member.branch)
    if since < 0 and tip and tip != move.before and commits.is_ancestor(git, move.onto, tip):
        return Rewrite(move.before, tip)  # there is no reflog to ask
    return None


def judge(member: Member, move: Move, result: Rewrite) -> Judgement:
    verdict = Judgement()
    if move.action is SyncAction.REBASE:
        verdict = _account_for_commits(member, move, result)
    elif move.action is SyncAction.MERGE and not commits.is_ancestor(member.git, *result):
        verdict = Judgement("the merge lacks the branch's own commits")
    if verdict.flaw or move.met_conflict or move.action is SyncAction.CHECKOUT:
        return verdict

    expected = merging.trial(
        member.git,
        start=move.start,
        tip=result.before,
        onto=move.onto,
        expected=result.after,
        without_shared=True,
    )
    if expected.differences:
        paths = text.listing(expected.differences, 3)
        return Judgement(f"the result is not the three-way merge in {paths}")
    return verdict


def _replayed(member: Member, move: Move, before: str) -> list[Commit]:
    own = commits.between(member.git, [before], [move.start, move.onto])
    return [commit for commit in own if not commit.is_merge]


def commits_made_meanwhile(member: Member, move: Move, before: str, head: str) -> list[Commit]:
    """The commits on top of the new base that are not copies of the member's own."""
    if move.action is not SyncAction.REBASE:
        return []
    copies = [commit.identity for commit in _replayed(member, move, before)]
    others = []
    for commit in commits.between(member.git, [head], [move.onto, before]):
        if commit.identity in copies:
            copies.remove(commit.identity)
        else:
            others.append(commit)
    return others


def _account_for_commits(member: Member, move: Move, result: Rewrite) -> Judgement:
    """Each commit has a copy, or adds nothing, or met a conflict that the user settled."""
    old = _replayed(member, move, result.before)
    new = commits.between(member.git, [result.after], [move.onto])
    old_identities = {commit.identity for commit in old}
    remarks = []
    position = 0  # the new commits before this one are accounted for
    for commit in old:
        later = [each.identity for each in new[position:]]
        if commit.identity in later:
            position += later.index(commit.identity) + 1
            continue

        # It was to be applied here. The user, or a hook, may have given it another message.
        places = [new[position - 1].id if position else move.onto]
        for each in new[position:]:
            if each.identity in old_identities:
                break
            places.append(each.id)
        fate = _fate_of_missing(member, move, commit, places)
        if not fate:
            return Judgement(f"the commit {commit} was lost")
        remarks.append(f"{commit} {fate}")
    return Judgement(remarks=remarks)


def _fate_of_missing(member: Member, move: Move, commit: Commit, places: list[str]) -> str | None:
    if not commit.parents:
        return None
    if move.met_conflict and (amended := _amended_with(member, commit, places)):
        return f"is part of {amended[:7]} now, which you amended at its conflict"
    for place in places:
        trial = merging.trial(
            member.git, start=commit.parents[0], tip=commit.id, onto=place, expected=place
        )
        if trial.conflicts and move.met_conflict:
            if len(places) > 1:
                return "was replaced by your own commit of its resolution"
            return "was dropped, because your resolution left it empty"
        if not trial.conflicts and not trial.differences:
            if place != places[0]:
                return f"is now {place[:7]}, with another message"
            return f"was dropped, because {refs.short(move.onto_ref)} has its change already"
    return None


def _amended_with(member: Member, commit: Commit, places: list[str]) -> str | None:
    """At a conflict, `git commit --amend` puts the resolution into the commit before."""
    git, place = member.git, places[0]
    amends = [move for move in reflog.read(git, "HEAD") if move.message.startswith(reflog.AMENDED)]
    old_forms = {move.new: move.old for move in amends if move.old}
    first_form = place
    while first_form in old_forms:
        first_form = old_forms.pop(first_form)
    if first_form == place or len(places) > 1:
        return None
    ours = trees.changes(git, commit.parents[0], commit.id)
    return None if ours.keys().isdisjoint(trees.changes(git, first_form, place)) else place


def unwritten_files(member: Member, result: Rewrite) -> list[str]:
    """In a folder that it cannot write, git warns, leaves the old files and exits 0."""
    modified = status.changes(member.git).modified
    changes = trees.changes(member.git, *result) if modified else {}
    paths = [path for path in modified if path in changes]
    missing = [path for path in paths if not os.path.lexists(os.path.join(member.path, path))]

    present = [path for path in paths if os.path.isfile(os.path.join(member.path, path))]
    still_old = []
    for path, blob in zip(present, index.blobs_of(member.git, present), strict=True):
        old, new = changes[path]
        if old and new and old.object_id == blob != new.object_id:
            still_old.append(path)
    return missing + still_old
