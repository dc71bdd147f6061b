"""Failures that users see. Each has a cause, a next step and an exit code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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

    def with_outcome(self, outcome: str) -> Self:
        """Add a sentence that says what was and was not changed."""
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


# What the user or the machine can cause. Any other exception is a bug of ours.
EXPECTED = (PolyError, OSError, UnicodeEncodeError)


def explain(error: BaseException) -> PolyError:
    """Turn whatever stopped a command into a message for the user. Our bugs are raised again."""
    if isinstance(error, PolyError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return InterruptError("interrupted")
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return PolyError(f"{where}{error.strerror or error}", "fix that, then try again")
    if isinstance(error, UnicodeEncodeError):
        return UsageError(
            f"{error.object[:80]!a} cannot be written in your locale's encoding, {error.encoding}",
            "use a UTF-8 locale, such as LC_ALL=C.UTF-8",
        )
    raise error


@contextmanager
def on_failure(outcome: str) -> Iterator[None]:
    """Add a sentence such as "Nothing was pushed." to any failure in the block."""
    try:
        yield
    except PolyError as error:
        raise error.with_outcome(outcome) from None


def combine(errors: Sequence[PolyError]) -> PolyError:
    """Make one error, of the first one's kind, that names every failure."""
    if len(errors) == 1:
        return errors[0]

    subjects_by_cause: dict[str, list[str]] = {}
    for error in errors:
        cause = error.message.removeprefix(f"{error.subject}: ")
        subjects = subjects_by_cause.setdefault(cause, [])
        if error.subject and error.subject not in subjects:
            subjects.append(error.subject)

    lines = []
    for cause, subjects in subjects_by_cause.items():
        lines.append(f"{', '.join(subjects)}: {cause}" if subjects else cause)
    hints = list(dict.fromkeys(error.hint for error in errors if error.hint))
    return type(errors[0])("\n".join(lines), "\n".join(hints[:_MOST_HINTS]))


def refuse_empty(name: str, value: object) -> None:
    """An empty value is usually an unset shell variable, and must not count as no value."""
    values = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(each, str) and not each.strip() for each in values):
        raise UsageError(f"the value of {name} is empty", "give it a value, or leave it out")
