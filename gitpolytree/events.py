"""How an operation talks to whoever runs it, be that a terminal or an MCP client."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Events:
    """This base class shows nothing, and answers no to every question."""

    interactive = False
    is_agent = False  # the request comes from an agent, through the MCP server

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def confirm(self, question: str, details: Sequence[str] = ()) -> bool:
        return False

    @contextmanager
    def terminal(self) -> Iterator[None]:
        """Lend the terminal to a child process that may prompt."""
        yield

    @contextmanager
    def step(self, repo: str, step: str, log: str | None = None) -> Iterator[None]:
        """Show that a step is running. `log` is a file to which it writes its output."""
        yield
