"""What the user asked of one launch. What is left open comes from the set, then the config."""

import os
from typing import NamedTuple

from gitpolytree.config.keys import Sandbox
from gitpolytree.errors import UsageError

LONGEST_PROMPT = 100_000  # bytes; Linux allows an argument 128 KiB


class LaunchOptions(NamedTuple):
    host: str | None = None
    agent: str | None = None
    prompt: str | None = None
    resume: bool = False
    fork: bool = False
    fork_from: str | None = None  # the folder whose conversation is forked
    terminal: str | None = None
    sandbox: Sandbox | None = None
    trust: bool = False
    subshell: bool | None = None
    args: tuple[str, ...] = ()  # for the agent
    headless: bool = False
    knows_of_others: bool = False  # the user has been told of any agent that is running
    only_if_first: bool = False  # start none if another is running

    def check(self) -> None:
        """Refuse what is wrong whatever the set and the agent are."""
        if self.resume and self.fork:
            hint = "--fork resumes too, in a copy"
            raise UsageError("--resume and --fork exclude each other", hint)
        if self.headless and (self.terminal or self.subshell is not None):
            flag = "--terminal" if self.terminal else "--subshell"
            if not self.terminal and not self.subshell:
                flag = "--no-subshell"
            message = f"{flag} has no effect with --headless, which needs no terminal"
            raise UsageError(message, "leave one of them out")
        if len(os.fsencode(self.prompt or "")) > LONGEST_PROMPT:
            hint = "put it in a file, and name that in the prompt"
            raise UsageError(f"the prompt is longer than {LONGEST_PROMPT} bytes", hint)

    def as_flags(self) -> list[str]:
        """The flags that ask `git poly link` for the same, apart from the terminal and `args`."""
        values = {
            "--host": self.host,
            "--agent": self.agent,
            "--prompt": self.prompt,
            "--sandbox": self.sandbox,
            "--fork-from": self.fork_from,
        }
        switches = {
            "--resume": self.resume,
            "--fork": self.fork,
            "--trust": self.trust,
            "--headless": self.headless,
            "--knows-of-others": self.knows_of_others,
            "--only-if-first": self.only_if_first,
            "--subshell": self.subshell is True,
            "--no-subshell": self.subshell is False,
        }
        flags = [f"{flag}={value}" for flag, value in values.items() if value]
        return flags + [flag for flag, is_on in switches.items() if is_on]
