"""Consent to run code that is not the user's own. It is remembered by content."""

import os
from collections.abc import Sequence

from gitpolytree import files
from gitpolytree.events import Events
from gitpolytree.model import Member


class Trust:
    def __init__(self, folder: str, events: Events, granted: bool, remember: bool = True) -> None:
        """`granted` is --trust."""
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
        """With no question, only --trust says yes."""
        mark = os.path.join(self._folder, files.digest(member.source, *content))
        if os.path.exists(mark):
            return True
        if not (self._granted or (question and self._events.confirm(question, details))):
            return False
        if self._remember:
            files.write(mark, f"{member.source}\n", 0o600)
        return True

    def is_stranger(self, member: Member) -> bool:
        """Code from a fork, which the user has not vouched for."""
        return member.origin == "fork" and not self.allows(member, ("fork", member.start))
