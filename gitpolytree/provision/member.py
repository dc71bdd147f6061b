"""The steps that make one member ready to run. Each is done once; a failed one is retried."""

import os

from gitpolytree import text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.git import layout
from gitpolytree.provision import state
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.install import install


class Setup:
    def __init__(self, runner: Runner, config: Config, in_container: bool) -> None:
        self.record, self.member, self.events = runner.record, runner.member, runner.events
        self.runner = runner
        self.config = config
        self.in_container = in_container
        self.steps = state.read(self.record, self.member, state.STEPS)
        self.retried = bool(self.steps.get("failed"))
        # Half a copy of a secret must not be left where git could commit it.
        self._drafts = self.record.generated_dir
        self.done: list[str] = []

    @property
    def name(self) -> str:
        return self.member.name

    def _mark(self, **steps: object) -> None:
        self.steps |= steps
        state.write(self.record, self.member, state.STEPS, self.steps)

    def prepare_files(self) -> None:
        """Every member's files come before any install, which may reach into a sibling."""
        try:
            if not self.steps.get("files"):
                self._submodules()
                self._copy()
            self._env()
        except (PolyError, OSError):
            self._mark(failed=True)
            raise

    def run_commands(self) -> None:
        try:
            self.done += install(self.runner, self.config, self.in_container)
            for command in self.config.all("postCreate") if not self.steps.get("complete") else ():
                if command not in self.steps.get("hooks", ()):
                    self.runner.shell("postCreate", command)
                    self._mark(hooks=[*self.steps.get("hooks", ()), command])
                    self.done += [] if "postCreate" in self.done else ["postCreate"]
        except (PolyError, OSError):
            self._mark(failed=True)
            raise
        finally:
            if not self.steps.get("complete"):
                from gitpolytree.provision.advice import advice

                for remark in advice(self.record, self.member, self.config):
                    self.events.note(f"{self.name}: {remark}")
        self._mark(complete=True, failed=False)

    def _submodules(self) -> None:
        member = self.member
        # Once a sandbox has had the worktree, .gitmodules is not ours to act on.
        if os.path.exists(f"{member.path}/.gitmodules") and not os.path.exists(
            self.record.member_state(self.name, "box")
        ):
            from gitpolytree.provision.submodules import populate

            with self.events.step(self.name, "submodules"), layout.repo_lock(member.source):
                if count := populate(member.path, layout.common_dir(member.source), member.source):
                    self.done.append(text.count(count, "submodule"))

    def _copy(self) -> None:
        from gitpolytree.provision.copying import bring

        with self.events.step(self.name, "copying"):
            made = bring(self.member, self.config, self.events, self._drafts)
        self._mark(
            files=True,
            brought=made,
            links=[p for p in made if os.path.islink(f"{self.member.path}/{p}")],
        )
        self.done += made if len(made) <= 2 else [text.count(len(made), "ignored file")]

    def _env(self) -> None:
        if self.steps.get("complete") and not self.config.all("env"):
            return
        from gitpolytree.provision import dotenv

        values = dotenv.wanted_values(self.record, self.member, self.config, self.events)
        # Only what has changed since we last wrote, so that the user's own edits stay.
        written = self.steps.get("env", {})
        changed = {key: value for key, value in values.items() if written.get(key) != value}
        if changed and dotenv.apply(self.member, changed, self.events, self._drafts):
            if ".env" not in self.done:
                self.done.append(".env")
            self._mark(env=written | values)
