"""What one round of wiring has to work with, and what it finds."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from gitpolytree import text
from gitpolytree.errors import InterruptError, PolyError
from gitpolytree.provision.commands import Runner
from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import ranges
from gitpolytree.provision.wiring.matching import Need, Providers
from gitpolytree.provision.wiring.packages import Package, Purpose
from gitpolytree.sets import wires
from gitpolytree.sets.model import Member, Record

CHECKING = "checking wires"  # the label of the probes that ask where a package is found


class Findings:
    """About one member. The fields are those of `Wires`."""

    def __init__(self) -> None:
        self.used: list[Package] = []
        self.problems: list[str] = []
        self.needs: set[str] = set()
        self.needs_to_run: set[str] = set()
        self.watched: set[str] = set()
        self.try_again = False


class WiringRound:
    def __init__(
        self,
        record: Record,
        packages: Sequence[Package],
        runners: Mapping[str, Runner],
        left_alone: Iterable[str],
    ) -> None:
        """`packages` are those of all members. `left_alone` names those with poly.wire off."""
        self.record = record
        self.runners = runners
        self.packages = packages
        self._left_alone = set(left_alone)
        self.providers = Providers(each for each in packages if not each.member.reference)
        self.findings = {member.name: Findings() for member in record.members}

    def dependents(self, language: Language) -> list[Package]:
        writable = [each for each in self.packages if not each.member.reference]
        return [each for each in writable if each.language is language]

    def may_change(self, member: Member) -> bool:
        return member.name in self.runners and member.name not in self._left_alone

    def accepted(self, needs: Sequence[Need]) -> list[Need]:
        """Take note of one project's needs, and return those that may be wired."""
        accepted: list[Need] = []
        for need in needs:
            dependent, library = need.dependent, need.library
            if need.by not in (None, dependent, *(each.library for each in accepted)):
                continue  # only a library that is not wired asks for it
            found = self.findings[dependent.member.name]
            found.needs.add(library.member.name)
            if need.purpose in (Purpose.RUNNING, Purpose.PEER):
                found.needs_to_run.add(library.member.name)

            if library.member.name in self._left_alone or not self.may_change(dependent.member):
                continue
            if obstacle := self._obstacle(library):
                self.not_wired([need], obstacle)
                continue
            self.watch(dependent.member, dependent.file, library.file)
            accepted.append(need)
        return accepted

    def _obstacle(self, library: Package) -> str | None:
        if library.member.name not in self.runners:
            link = text.command("link", self.record.name, "--trust")
            return f"{library.member.name} is not trusted; after reading it: {link}"
        named = self.providers.all_named(library.language, library.name)
        rivals = [each.member.name for each in named if each.member.name not in self._left_alone]
        if len(rivals) > 1:
            return f"{text.listing(rivals)} each provide it; set poly.wire to off for all but one"
        return None

    def watch(self, member: Member, *paths: str | None) -> None:
        self.findings[member.name].watched.update(path for path in paths if path)

    def problem(self, member: Member, sentence: str) -> None:
        problems = self.findings[member.name].problems
        if sentence not in problems:
            problems.append(sentence)

    def not_wired(self, needs: Iterable[Need], reason: str) -> None:
        """One sentence for each dependent, however many libraries it needs."""
        by_dependent: dict[tuple[Member, str], dict[str, None]] = {}
        for dependent, library, *_ in needs:
            wanted = by_dependent.setdefault((dependent.member, dependent.shown), {})
            wanted[f"../{library.shown} for {library.name}"] = None
        for (member, shown), wanted in by_dependent.items():
            what = f"{shown} does not use {text.listing(wanted, len(wanted))}"
            self.problem(member, f"{what}: {reason}")

    def not_installed(self, needs: Iterable[Need]) -> None:
        catch_up = wires.catch_up_command(self.record)
        self.not_wired(needs, f"its dependencies are not installed; install them: {catch_up}")

    def resolved(self, need: Need, version: str) -> None:
        """The dependent was seen to get the library's code, which has this version."""
        dependent, library = need.dependent, need.library
        used = self.findings[dependent.member.name].used
        if library not in used:
            used.append(library)
        if need.by:
            self.check_range(need, need.by.shown, need.wanted, version)

    def check_range(self, need: Need, asker: str, wanted: str, version: str) -> None:
        library = need.library
        if ranges.excludes(library.language, wanted, version):
            asked = f"{asker} asks for {library.name} {wanted}"
            self.problem(need.dependent.member, f"{asked}, but ../{library.shown} is {version}")

    def check_supplied(self, need: Need, name: str, wanted: str, version: str) -> None:
        """For a package that the library gets from the dependent, in the version locked there."""
        dependent, library = need.dependent, need.library
        if ranges.excludes(library.language, wanted, version):
            asked = f"../{library.shown} asks for {name} {wanted}"
            self.problem(dependent.member, f"{asked}, but {dependent.shown} has {version}")

    @contextmanager
    def attempting(self, needs: Sequence[Need]) -> Iterator[None]:
        """A failure in here leaves these needs unwired until the next try, and stops no other."""
        try:
            yield
        except (PolyError, OSError) as error:
            reason = self._reason(error)
            for need in needs:
                self.findings[need.dependent.member.name].try_again = True
            self.not_wired(needs, reason)

    def failed(self, member: Member, what: str, error: PolyError) -> None:
        self.problem(member, f"{what}: {self._reason(error)}")
        self.findings[member.name].try_again = True

    def _reason(self, error: PolyError | OSError) -> str:
        """Show a failed command's output now. Returns the one line that is worth storing."""
        if isinstance(error, InterruptError):
            raise error
        message = error.message if isinstance(error, PolyError) else str(error)
        if "\n" in message:
            next(iter(self.runners.values())).events.note(message)
        return message.partition("\n")[0]

    def run(
        self, member: Member, label: str, argv: Sequence[str], folder: str, **env: str
    ) -> list[str]:
        """Run a program in a folder of the member, and return the lines that it logged."""
        runner = self.runners[member.name]
        program = argv[0] if "/" in argv[0] else runner.find(argv[0])
        if not program:
            raise PolyError(f"{argv[0]} is not installed")
        inside = folder.removeprefix(member.path).lstrip("/")
        log = self.record.paths.member(member.name).setup_log
        start = os.path.getsize(log) if os.path.exists(log) else 0
        runner.run(label, [program, *argv[1:]], env, folder=inside, is_probe=label == CHECKING)
        with open(log, "rb") as file:
            file.seek(start)
            return os.fsdecode(file.read()).splitlines()
