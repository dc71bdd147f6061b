"""Failures that users see: a cause, a next step and an exit code."""

from collections.abc import Iterable, Sequence
from typing import Self

_MOST_HINTS = 3


class PolyError(Exception):
    code = "failed"
    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.subject = ""

    def about(self, name: str) -> Self:
        """Name the repo or set that the failure belongs to."""
        self.subject = name
        if not self.message.startswith(f"{name}: "):
            self.message = f"{name}: {self.message}"
        return self

    def leaving(self, outcome: str) -> Self:
        """Say what was and was not changed."""
        self.message = f"{self.message}\n{outcome}"
        return self

    def __str__(self) -> str:
        return self.message


class UsageError(PolyError):
    code = "usage"
    exit_code = 2


class NotFoundError(PolyError):
    code = "not_found"
    exit_code = 3


class UnreachableError(PolyError):
    code = "unreachable"
    exit_code = 4


class RefusedError(PolyError):
    code = "refused"
    exit_code = 5


class InterruptError(PolyError):
    code = "interrupted"
    exit_code = 130


def explain(error: BaseException) -> PolyError:
    """The user's view of anything that stops a command. Our own bugs are raised again."""
    if isinstance(error, PolyError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return InterruptError("interrupted")
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return PolyError(f"{where}{error.strerror or error}", "mend that, then try again")
    raise error


def combine(errors: Sequence[PolyError]) -> PolyError:
    """One error that names every failure, of the first one's kind."""
    if len(errors) == 1:
        return errors[0]
    subjects: dict[str, list[str]] = {}
    for error in errors:
        cause = error.message.removeprefix(f"{error.subject}: ")
        subjects.setdefault(cause, []).extend(filter(None, [error.subject]))
    lines = [
        f"{', '.join(names)}: {cause}" if names else cause for cause, names in subjects.items()
    ]
    hints = [*dict.fromkeys(error.hint for error in errors if error.hint)]
    return type(errors[0])("\n".join(lines), "\n".join(hints[:_MOST_HINTS]))


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    import difflib

    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    known = list(known)
    containing = (name for name in known if len(word) > 1 and word.casefold() in name.casefold())
    close = nearest(word, known) or next(containing, None)
    return f"did you mean '{close}'?" if close else otherwise
