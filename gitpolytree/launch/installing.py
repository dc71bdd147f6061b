"""Each member's files and its install, begun as soon as that member is checked out.

The other members may still be fetching or checking out, and may yet fail. So all of this runs in
the background, and can be stopped.
"""

import threading
from collections.abc import Mapping, Sequence

from gitpolytree import parallel, text
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.provision.member_setup import MemberSetup
from gitpolytree.sets.context import Context


class Installs:
    """Call `begin` for any members that are ready early, then `finish`, and `stop` in any case."""

    def __init__(self, ctx: Context) -> None:
        self.begun: dict[str, MemberSetup] = {}
        self._ctx = ctx
        self._background = parallel.Background()
        self._file_slots = threading.Semaphore(ctx.jobs)
        self._install_slots = threading.Semaphore(ctx.command_jobs)
        self._files_ended: dict[str, threading.Event] = {}
        self._install_ended: dict[str, threading.Event] = {}
        self._all_begun = threading.Event()
        self._names: list[str] = []  # in the set's order, once all have begun
        self._installed: set[str] = set()
        # For each member whose files are prepared, the members that its install has a path to.
        self._after: dict[str, list[str]] = {}
        self._is_stopped = False

    def begin(self, setup: MemberSetup) -> None:
        self.begun[setup.name] = setup
        self._files_ended[setup.name] = threading.Event()
        self._install_ended[setup.name] = threading.Event()
        self._background.start(self._prepare_and_install, setup)

    def finish(
        self, setups: Sequence[MemberSetup]
    ) -> tuple[list[MemberSetup], dict[str, PolyError]]:
        """Returns the members whose files were prepared, and the failures of both steps."""
        self._names = [setup.name for setup in setups]
        if not self.begun and (self._ctx.asked_jobs == 1 or len(setups) == 1):
            failed = parallel.for_each(self._prepare, setups, 1).failed
            ready = self._prepared_among(setups)
            order = install_order(self._names, self._after)
            in_turn = sorted(ready, key=lambda setup: order.index(setup.name))
            return ready, failed | parallel.for_each(self._install, in_turn, 1).failed

        for setup in setups:
            if setup.name not in self.begun:
                self.begin(setup)
        self._all_begun.set()
        failed = self._background.wait()
        in_order = {setup.name: failed[setup.name] for setup in setups if setup.name in failed}
        return self._prepared_among(setups), in_order

    def stop(self) -> None:
        """Returns once nothing of ours is at work in any member."""
        self._is_stopped = True
        self._all_begun.set()
        self._background.stop()

    def _prepared_among(self, setups: Sequence[MemberSetup]) -> list[MemberSetup]:
        return [setup for setup in setups if setup.name in self._after]

    def _prepare_and_install(self, setup: MemberSetup) -> None:
        try:
            try:
                self._prepare(setup)
            finally:
                self._files_ended[setup.name].set()
            self._wait_for_its_turn(setup)
            self._install(setup)
        finally:
            self._install_ended[setup.name].set()

    def _prepare(self, setup: MemberSetup) -> None:
        with self._file_slots:
            self._check_not_stopped()
            setup.prepare_files()
            self._after[setup.name] = setup.installs_after()

    def _install(self, setup: MemberSetup) -> None:
        with self._install_slots:
            self._check_not_stopped()
            # What it made without them would count as done, and would never be made again.
            if failed := [name for name in self._before(setup) if name not in self._installed]:
                raise PolyError(f"not installed, because it has a path to {text.listing(failed)}")
            setup.install()
        self._installed.add(setup.name)

    def _before(self, setup: MemberSetup) -> list[str]:
        """The members whose installs must end first."""
        named = self._after[setup.name]
        if not named:
            return []
        order = install_order([*self._names, setup.name], self._after)
        return [name for name in order[: order.index(setup.name)] if name in named]

    def _wait_for_its_turn(self, setup: MemberSetup) -> None:
        if self._after[setup.name]:
            self._wait_for_the_set()
            self._check_not_stopped()
            for name in self._before(setup):
                self._install_ended[name].wait()
        # A sandbox holds every member, so none is written to once it has started.
        elif not self._is_set_ready() and (
            setup.runner.is_sandboxed or setup.install_needs_the_set()
        ):
            self._wait_for_the_set()

    def _is_set_ready(self) -> bool:
        """Whether the set is made, and every member has its submodules and ignored files."""
        if not self._all_begun.is_set():
            return False
        return all(ended.is_set() for ended in list(self._files_ended.values()))

    def _wait_for_the_set(self) -> None:
        self._all_begun.wait()
        for ended in list(self._files_ended.values()):
            ended.wait()

    def _check_not_stopped(self) -> None:
        if self._is_stopped:
            raise InterruptError("interrupted")


def install_order(names: Sequence[str], after: Mapping[str, Sequence[str]]) -> list[str]:
    """Each member comes after those that it names. In a circle, the first member comes last."""
    order = []
    unseen = set(names)

    def place(name: str) -> None:
        if name in unseen:
            unseen.remove(name)
            for other in after.get(name, ()):
                place(other)
            order.append(name)

    for name in names:
        place(name)
    return order
