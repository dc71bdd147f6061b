"""The user's consent to run code that is not their own. It is remembered by that code's content."""

import os
from collections.abc import Sequence

from gitpolytree import files, hashing
from gitpolytree.events import Events
from gitpolytree.sets.model import Member, Origin


class Trust:
    def __init__(
        self, folder: str, events: Events, *, granted: bool = False, remember: bool = True
    ) -> None:
        """`granted` says that the user gave --trust."""
        self._folder = folder
        self._events = events
        self._granted = granted
        self._remember = remember

    def allows(
        self,
        member: Member,
        content: Sequence[str | bytes],
        question: str = "",
        details: Sequence[str] = (),
    ) -> bool:
        """Whether this content may run. With no question to ask, only --trust says yes."""
        mark = os.path.join(self._folder, hashing.digest(member.clone, *content))
        if os.path.exists(mark):
            return True
        agreed = self._granted or (bool(question) and self._events.confirm(question, details))
        if agreed and self._remember:
            files.write(mark, f"{member.clone}\n", mode=0o600)
        return agreed

    def is_stranger(self, member: Member) -> bool:
        """Whether it is code from a fork that the user has not vouched for."""
        if member.origin is not Origin.FORK:
            return False
        return not self.allows(member, ("fork", member.first_commit))
