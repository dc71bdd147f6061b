"""How each member came out of a sync, and what to tell the user if one did not finish."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gitpolytree import text
from gitpolytree.errors import PolyError, RefusedError, combine
from gitpolytree.git import refs
from gitpolytree.history.stopped_sync import Move
from gitpolytree.process import Completed
from gitpolytree.sets.model import Member, Record


class Ending(Enum):
    DONE = auto()
    CONFLICT = auto()
    PUT_BACK = auto()


class Settled(NamedTuple):
    """How one member ended, and how to put it back if that is due."""

    member: Member
    move: Move
    ending: Ending
    conflicts: Sequence[str] = ()
    back_to: str | None = None  # the commit that its branch returns to
    flaw: str | None = None

    @property
    def name(self) -> str:
        return self.member.name


def failure(
    record: Record,
    settled: Sequence[Settled],
    outcomes: Mapping[str, Completed],
    stop: PolyError | None,
) -> PolyError | None:
    problems = [stop] if stop else []
    for each in settled:
        outcome = outcomes.get(each.name)
        if each.conflicts:
            problem: PolyError = RefusedError(f"conflicts in {text.listing(each.conflicts)}")
        elif each.flaw:
            problem = RefusedError(each.flaw)
        elif each.ending is Ending.PUT_BACK and outcome and not outcome.code and not stop:
            problem = PolyError(f"git left the branch without {refs.short(each.move.onto_ref)}")
        elif each.ending is Ending.PUT_BACK and outcome and not stop:
            said = text.tail(outcome.err or outcome.text) or f" exit code {outcome.code}"
            problem = PolyError(f"git {each.move.action} failed:{said}")
        else:
            continue
        problems.append(problem.about(each.name))
    if not problems:
        return None

    combined = combine(problems)
    if put_back := [each.name for each in settled if each.back_to]:
        combined.with_outcome(f"Put back as before: {text.listing(put_back, 20)}.")
    combined.hint = _hint(record, settled)
    return combined


def _hint(record: Record, settled: Sequence[Settled]) -> str:
    if all(each.ending is Ending.DONE for each in settled):
        return "every member had finished already"
    go_on = text.command("sync", record.name, "--continue")
    if any(each.conflicts for each in settled):
        first = f"resolve them and `git add` the files, then: {go_on}"
    elif any(each.move.failed_proof for each in settled):
        first = f"merge instead: {text.command('sync', record.name, '--merge')}"
    else:
        first = f"try the rest again: {go_on}"
    return f"{first}\nor put every member back: {text.command('sync', record.name, '--abort')}"
