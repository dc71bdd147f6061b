"""What a check gives."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from gitpolytree.errors import EXPECTED, InterruptError, explain


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"
    FIXED = "fixed"


class Finding(NamedTuple):
    level: Level
    subject: str
    message: str
    fix: str = ""


Findings = Iterator[Finding]


def fixable(subject: str, message: str, *, fixed: bool) -> Finding:
    """A problem that `--fix` repairs."""
    if fixed:
        return Finding(Level.FIXED, subject, message)
    return Finding(Level.PROBLEM, subject, message, "git poly doctor --fix")


def guarded(subject: str, findings: Findings) -> Findings:
    """A check that fails is itself a finding, and the other checks still run."""
    try:
        yield from findings
    except InterruptError:
        raise
    except EXPECTED as failure:
        error = explain(failure)
        message = error.message.removeprefix(f"{subject}: ")
        yield Finding(Level.PROBLEM, subject, message, error.hint)
