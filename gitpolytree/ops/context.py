"""What every operation is given."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial

from gitpolytree import files, parallel, process
from gitpolytree.config.settings import Config
from gitpolytree.errors import RefusedError
from gitpolytree.events import Events
from gitpolytree.git import layout
from gitpolytree.model import Member, Repo
from gitpolytree.sets.store import Journal, Store, enclosing_root, fold

_NETWORK_JOBS = 16


class Context:
    def __init__(self, cwd: str, events: Events, jobs: int | None = None) -> None:
        self.cwd = cwd
        self.events = events
        self._jobs = jobs
        self._repo_configs: dict[tuple[str, str], Config] = {}
        self._warned: set[str] = set()
        self._held: set[str] = set()

    def warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self.events.warn(text)

    def _read_config(self, cwd: str, repo: str | None = None) -> Config:
        config = Config(cwd, repo)
        for warning in config.warnings:
            self.warn_once(warning)
        return config

    @cached_property
    def config(self) -> Config:
        # Git will not read any config from inside a broken or removed worktree.
        top = next((p for p in files.ancestors(self.cwd) if os.path.lexists(f"{p}/.git")), None)
        return self._read_config(
            os.path.dirname(top) if top and not layout.git_dir(top) else self.cwd
        )

    def config_of(self, repo: Repo | Member) -> Config:
        """The configuration as that repo's own clone sees it."""
        key = (repo.source if isinstance(repo, Member) else repo.path, repo.name)
        if key not in self._repo_configs:
            layout.require_git_dir(key[0])
            self._repo_configs[key] = self._read_config(*key)
        return self._repo_configs[key]

    def configs_of(self, repos: Sequence[Repo | Member]) -> list[Config]:
        return parallel.run_all(self.config_of, repos, self.jobs)

    @cached_property
    def store(self) -> Store:
        default = enclosing_root(self.cwd) or os.path.expanduser(self.config.get("root"))
        return Store(self.config.given("root") or default)

    @property
    def asked_jobs(self) -> int:
        return self._jobs or self.config.number("jobs")

    @property
    def jobs(self) -> int:
        """For work on this machine's disk."""
        return self.asked_jobs or min(2 * process.cores(), 32)

    @property
    def command_jobs(self) -> int:
        """For the user's commands, which mostly wait."""
        return self.asked_jobs or max(self.jobs, 8)

    @property
    def network_jobs(self) -> int:
        return self.asked_jobs or _NETWORK_JOBS

    @contextmanager
    def changing(self, *folders: str, dry_run: bool = False) -> Iterator[list[Journal]]:
        """Lock sets, and first settle what a crash left of them. Yields those journals."""
        keys = [] if dry_run else sorted({fold(folder) for folder in folders} - self._held)
        with ExitStack() as locks:
            for key in keys:
                locks.enter_context(self.store.lock(key, partial(self._busy, key)))
                self._held.add(key)
                locks.callback(self._held.discard, key)
            fresh = [folder for folder in dict.fromkeys(folders) if fold(folder) in keys]
            journals = [journal for folder in fresh if (journal := self.store.journal(folder))]
            for journal in journals:
                from gitpolytree.sets.recovery import recover

                recover(self.store, journal, self.jobs, self.events)
            yield journals

    def _busy(self, key: str) -> None:
        if (
            "POLY_REPO" in os.environ
            and fold(os.path.basename(os.environ.get("POLY_SET_DIR", ""))) == key
        ):
            raise RefusedError(
                f"'{key}' is locked by the command that is running this hook",
                "change the set before or after that command",
            )
        self.events.note(f"waiting for another git poly command that is changing '{key}'")
