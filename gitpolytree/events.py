"""How operations talk to whoever runs them. This base is silent and consents to nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Events:
    interactive = False

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def progress(self, repo: str, step: str, active: bool, log: str | None = None) -> None:
        pass

    def confirm(self, question: str, details: Sequence[str] = ()) -> bool:
        return False

    @contextmanager
    def terminal(self) -> Iterator[None]:
        """Lend the terminal to a child that may prompt."""
        yield

    @contextmanager
    def step(self, repo: str, step: str, log: str | None = None) -> Iterator[None]:
        self.progress(repo, step, True, log)
        try:
            yield
        finally:
            self.progress(repo, step, False)
