"""What every operation is given: the folder it runs in, the config, the store and the user."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from gitpolytree import files, parallel
from gitpolytree.config.repos import Repo
from gitpolytree.config.settings import Config
from gitpolytree.events import Events
from gitpolytree.git import layout, rare_settings
from gitpolytree.sets.model import Member, Record
from gitpolytree.sets.paths import enclosing_root, fold
from gitpolytree.sets.store import Store
from gitpolytree.sets.trust import Trust

_NETWORK_JOBS = 16


class Context:
    """It lasts for one command or one MCP call, and reads each config only once."""

    def __init__(self, cwd: str, events: Events, jobs: int | None = None) -> None:
        rare_settings.forget()
        self.cwd = cwd
        self.events = events
        self._jobs = jobs
        self._repo_configs: dict[Repo, Config] = {}
        self._said: set[str] = set()
        self._held_locks: set[str] = set()

    def warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.events.warn(text)

    def note_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.events.note(text)

    def _read_config(self, cwd: str, repo_name: str | None = None) -> Config:
        config = Config(cwd, repo_name)
        rare_settings.learn_from(config.git)
        for warning in config.warnings:
            self.warn_once(warning)
        return config

    @cached_property
    def config(self) -> Config:
        """The configuration as seen from the current folder."""
        for folder in files.ancestors(self.cwd):
            if os.path.lexists(f"{folder}/.git"):
                if layout.git_dir(folder):
                    break
                # Git will not read any config from inside a broken or removed worktree.
                return self._read_config(os.path.dirname(folder))
        return self._read_config(self.cwd)

    def config_of(self, owner: Repo | Member) -> Config:
        """The configuration as that repo's own clone sees it."""
        repo = owner.repo if isinstance(owner, Member) else owner
        if repo not in self._repo_configs:
            layout.require_git_dir(repo.path)
            self._repo_configs[repo] = self._read_config(repo.path, repo.name)
        return self._repo_configs[repo]

    def configs_of(self, owners: Sequence[Repo | Member]) -> list[Config]:
        return parallel.run_all(self.config_of, owners, self.jobs)

    @cached_property
    def store(self) -> Store:
        root = self.config.given("root") or enclosing_root(self.cwd)
        return Store(root or os.path.expanduser(self.config.get("root")))

    def trust(self, *, granted: bool = False, remember: bool = True) -> Trust:
        return Trust(self.store.paths.trust, self.events, granted=granted, remember=remember)

    @property
    def asked_jobs(self) -> int:
        """From --jobs or poly.jobs; 0 if the user has left it to us."""
        return self._jobs or self.config.number("jobs")

    @property
    def jobs(self) -> int:
        """How many repos at once, for work on this machine's disk."""
        return self.asked_jobs or min(2 * parallel.cores(), 32)

    @property
    def command_jobs(self) -> int:
        """For the user's own commands, which mostly wait."""
        return self.asked_jobs or max(self.jobs, 8)

    @property
    def network_jobs(self) -> int:
        return self.asked_jobs or _NETWORK_JOBS

    def is_called_by_agent_of(self, record: Record) -> bool:
        """Our subshell has the set's variables too, but a person types there."""
        return os.environ.get("POLY_SET") == record.name and not self.events.interactive

    def holds_lock(self, key: str) -> bool:
        return fold(key) in self._held_locks

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        """Hold a set's lock, unless this command has it already."""
        if self.holds_lock(key):
            yield
            return
        waiting = f"waiting for another git poly command that is changing '{key}'"
        with self.store.lock(key, lambda: self.events.note(waiting)):
            self._held_locks.add(fold(key))
            try:
                yield
            finally:
                self._held_locks.discard(fold(key))
