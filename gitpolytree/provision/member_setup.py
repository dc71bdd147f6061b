"""The steps that make one member ready to run. Each is done once, and a failed one is retried."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gitpolytree import text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.git import layout, submodules
from gitpolytree.provision import advice, copying, dotenv
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.install import install
from gitpolytree.sets import placed_files, setup_state
from gitpolytree.sets.setup_state import SetupSteps

_MOST_FILES_NAMED = 2


class MemberSetup:
    def __init__(self, runner: Runner, config: Config) -> None:
        self._runner = runner
        self._record = runner.record
        self._member = runner.member
        self._events = runner.events
        self._config = config
        self._paths = runner.record.paths.member(runner.member.name)
        self.name = runner.member.name
        self.is_retry = self._steps().failed
        self.done: list[str] = []  # what was done this time, in words

    def prepare_files(self) -> None:
        """Every member's files come before any install, which may reach into a sibling."""
        with self._recording_failure():
            placed_files.keep_ignored(self._record, self._member)
            if not self._steps().files_done:
                self._check_out_submodules()
                self._copy_ignored_files()
                self._save(self._steps()._replace(files_done=True))
            self._write_env()

    def run_commands(self) -> None:
        is_first_time = not self._steps().complete
        try:
            with self._recording_failure():
                self.done += install(self._runner, self._config)
                if is_first_time:
                    self._run_post_create()
        finally:
            # The advice may explain a failure, and a hook may have made it needless.
            if is_first_time:
                for remark in advice.remarks(self._record, self._member, self._config):
                    self._events.note(f"{self.name}: {remark}")
        self._save(self._steps()._replace(complete=True, failed=False))

    def _steps(self) -> SetupSteps:
        """It is read anew each time, because placing a file also writes to it."""
        return setup_state.read_steps(self._paths)

    def _save(self, steps: SetupSteps) -> None:
        if steps != self._steps():
            setup_state.write_steps(self._paths, steps)

    def _report_once(self, what: str) -> None:
        if what not in self.done:
            self.done.append(what)

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except (PolyError, OSError):
            self._save(self._steps()._replace(failed=True))
            raise

    def _check_out_submodules(self) -> None:
        member = self._member
        if not os.path.exists(os.path.join(member.path, ".gitmodules")):
            return
        if os.path.exists(self._paths.sandbox):  # then an agent may have written .gitmodules
            return
        with self._events.step(self.name, "submodules"), layout.repo_lock(member.clone):
            count = submodules.populate(member.git, layout.common_dir(member.clone), member.clone)
        if count:
            self.done.append(text.count(count, "submodule"))

    def _copy_ignored_files(self) -> None:
        with self._events.step(self.name, "copying"):
            made = copying.bring(self._record, self._member, self._config, self._events)
        if len(made) <= _MOST_FILES_NAMED:
            self.done += made
        else:
            self.done.append(text.count(len(made), "ignored file"))

    def _write_env(self) -> None:
        steps = self._steps()
        if steps.complete and not self._config.all("env"):
            return
        values = dotenv.wanted_values(self._record, self._member, self._config, self._events)
        # Only what has changed since we last wrote, so that the user's own edits stay.
        changed = {key: value for key, value in values.items() if steps.env.get(key) != value}
        if changed and dotenv.write(self._record, self._member, changed, self._events):
            self._report_once(placed_files.ENV_FILE)
            self._save(self._steps()._replace(env=steps.env | values))

    def _run_post_create(self) -> None:
        for command in self._config.all("postCreate"):
            finished = self._steps().post_create_done
            if command in finished:
                continue
            self._runner.shell("postCreate", command)
            self._save(self._steps()._replace(post_create_done=[*finished, command]))
            self._report_once("postCreate")
