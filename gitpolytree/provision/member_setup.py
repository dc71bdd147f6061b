"""The steps that make one member ready to run. Each does what is due, and may be repeated."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gitpolytree import files, text
from gitpolytree.config.settings import Config
from gitpolytree.errors import PolyError
from gitpolytree.git import layout, submodules
from gitpolytree.provision import (
    advice,
    compose,
    copying,
    env_values,
    install,
    installers,
    post_checkout,
    reach,
)
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.installers import Project
from gitpolytree.sets import placed_files, running_agents, setup_state
from gitpolytree.sets.setup_state import SetupSteps

_MOST_FILES_NAMED = 2


class MemberSetup:
    """The public methods are in the order in which they are called."""

    def __init__(self, runner: Runner, config: Config) -> None:
        self.runner = runner
        self._record = runner.record
        self._member = runner.member
        self._events = runner.events
        self._config = config
        self._paths = runner.record.paths.member(runner.member.name)
        self._is_first_time = not self._steps().complete
        self._project_files: set[str] = set()
        self._projects: list[Project] = []
        self._left_out: list[str] = []
        self.name = runner.member.name
        self.is_retry = self._steps().failed
        self.done: list[str] = []  # what was done this time, in words
        self.listed: list[str] | None = None  # from `installers.list_files`, while that holds

    def prepare_files(self) -> None:
        with self._recording_failure():
            compose.choose_name(self._record, self._member, self._events)
            placed_files.keep_ignored(self._record, self._member)
            self._check_out_submodules()
            self._copy_ignored_files()
            self._save(self._steps()._replace(files_done=True))
            self.listed = installers.list_files(self._member.path)
            self._project_files = installers.project_files(self._member.path, self.listed)
            self._projects = installers.projects(self._member.path, self._project_files)
            self._write_env(
                env_values.wanted(self._record, self._member, self._config, self._events)
            )

    def has_commands(self) -> bool:
        """Whether it has an install or a hook, which may write new files in any member."""
        return bool(install.planned(self._config, self._projects) or self._config.all("postCreate"))

    def install_needs_the_set(self) -> bool:
        """Whether the install may use another member's files."""
        if self._steps().post_checkout:
            return True  # that hook has failed once, perhaps for want of a sibling
        if not self._is_install_due():
            return False
        command = install.own_command(self._config)
        return not reach.stays_in_its_member(self._record, self._member, command, self._manifests())

    def installs_after(self) -> list[str]:
        """The members whose installs this one's may build on."""
        if len(self._record.members) == 1 or not self._is_install_due():
            return []
        command = install.own_command(self._config)
        return reach.siblings_named(self._record, self._member, command, self._manifests())

    def install(self) -> None:
        with self._recording_failure():
            self.done += install.install(self.runner, self._config, self._projects)
            if post_checkout.run_if_owed(self._record, self._member, self._config, self._events):
                self.done.append("post-checkout hook")

    def run_post_create(self) -> None:
        finished = self._steps().post_create_done
        due = [
            each for each in dict.fromkeys(self._config.all("postCreate")) if each not in finished
        ]
        with self._recording_failure():
            for command in due:
                with self._keeping_env_values():
                    self.runner.shell("postCreate", command)
                finished = [*finished, command]
                self._save(self._steps()._replace(post_create_done=finished))
                self._report_once("postCreate")
        self._save(self._steps()._replace(complete=True, failed=False))

    def finish(self) -> None:
        """This also follows a failure, which the advice may explain."""
        with self._recording_failure():
            if self.listed is None:
                self.listed = installers.list_files(self._member.path)
            compose.write_name(self._record, self._member, self.listed, self._events)
        if not self._is_first_time:
            return
        remarks = advice.remarks(self._record, self._member, self._config, self._left_out)
        if install.is_auto(self._config):
            remarks += advice.not_installed(self._member, self._project_files, self._projects)
        for remark in remarks:
            self._events.note(f"{self.name}: {remark}")

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except (PolyError, OSError):
            self._save(self._steps()._replace(failed=True))
            raise

    def _is_install_due(self) -> bool:
        last = setup_state.read_installed(self._paths)
        return bool(install.due(self._member, last, self._config, self._projects))

    def _manifests(self) -> list[str]:
        return sorted({*self._project_files, *(self.listed or ())})

    def _steps(self) -> SetupSteps:
        """It is read anew each time, because placing a file also writes to it."""
        return setup_state.read_steps(self._paths)

    def _save(self, steps: SetupSteps) -> None:
        if steps != self._steps():
            setup_state.write_steps(self._paths, steps)

    def _report_once(self, what: str) -> None:
        if what not in self.done:
            self.done.append(what)

    def _check_out_submodules(self) -> None:
        member, steps = self._member, self._steps()
        declared = setup_state.file_digest(member, ".gitmodules")
        if steps.files_done and steps.submodules == declared:
            return
        if declared and os.path.exists(self._paths.sandbox):
            self._name_missing_submodules()
        elif declared:
            with self._events.step(self.name, "submodules"), layout.repo_lock(member.clone):
                original = layout.common_dir(member.clone)
                # After the first time, one that is there may have work in it.
                count = submodules.populate(
                    member.git, original, member.clone, only_new=steps.files_done
                )
            if count:
                self.done.append(text.count(count, "submodule"))
        self._save(steps._replace(submodules=declared))

    def _name_missing_submodules(self) -> None:
        if missing := submodules.not_checked_out(self._member.git):
            update = text.git_command(self._member.path, "submodule", "update", "--init")
            self._events.note(
                f"{self.name}: not checking out {text.listing(missing)}, because a sandbox may "
                f"have written .gitmodules; after reading it: {update}"
            )

    def _copy_ignored_files(self) -> None:
        member, steps = self._member, self._steps()
        if member.untrusted and steps.files_done and running_agents.running(self._record):
            return  # the agent could swap a folder for a link while we copy
        copied = steps.copied
        if setup_state.emptied_folders(member, setup_state.read_installed(self._paths)):
            # What `git clean` took along with the dependencies is brought back with them.
            copied = [path for path in copied if os.path.lexists(os.path.join(member.path, path))]

        with self._events.step(self.name, "copying"):
            brought = copying.bring(self._record, member, self._config, self._events, set(copied))
        self._left_out = brought.left_out
        self._save(self._steps()._replace(copied=[*copied, *brought.made]))
        self._forget_env_in(brought.made)
        if len(brought.made) <= _MOST_FILES_NAMED:
            self.done += brought.made
        else:
            self.done.append(text.count(len(brought.made), "ignored file"))

    def _forget_env_in(self, paths: list[str]) -> None:
        """These files were replaced, so they no longer hold what we wrote in them."""
        steps = self._steps()
        env = {path: values for path, values in steps.env.items() if path not in paths}
        self._save(steps._replace(env=env))

    def _write_env(self, values: dict[str, str]) -> None:
        if values:
            folders = [project.folder for project in self._projects]
            for path in env_values.write_all(
                self._record, self._member, values, folders, self._events
            ):
                self._report_once(path)

    @contextmanager
    def _keeping_env_values(self) -> Iterator[None]:
        """A hook may make or replace a dotenv file, as `cp .env.example .env` does."""

        def times() -> dict[str, float]:
            return {
                path: files.modified(os.path.join(self._member.path, path))
                for path in self._steps().env
            }

        before = times()
        try:
            yield
        finally:
            self._forget_env_in(
                [path for path, time in times().items() if time != before.get(path)]
            )
        self._write_env(env_values.usable(self._record, self._member, self._config))
