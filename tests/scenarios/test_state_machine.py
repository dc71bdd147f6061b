"""Whatever the order of events, all work is in a worktree, on a ref or restorable.

Meanwhile no secret can be staged, and no clone is corrupt.
POLY_TEST_RUNS=300 runs it for longer, on fresh seeds.
"""

import itertools
import os
import tempfile
from typing import NamedTuple
from unittest import mock

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from gitpolytree.errors import RefusedError
from gitpolytree.ops.sync import SyncStep
from gitpolytree.removal.sweeper import sweep

from support.direct import Direct
from support.world import World, tree, write

FILES = {"top": "0\n", "src/a": "1\n", "src/deep/b": "2\n", "docs/c": "3\n"}
REPOS = ("api", "web")
SECRET = ".env.local"  # the clones ignore it, but the base does so only at times
RULES = ".env\n*.log\nnode_modules/\n"
NESTED = "node_modules/try"  # where an agent makes a worktree of its own

picks = st.integers(0, 11)
has_sets = precondition(lambda self: self.live)
has_trash = precondition(lambda self: self.trashed)
has_checkpoints = precondition(lambda self: self.saved.keys() & set(self.live))


class Saved(NamedTuple):
    id: str
    work: list


class Sets(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(self.folder.name)
        self.patches = [
            mock.patch.dict(os.environ, self.world.env, clear=True),
            mock.patch("gitpolytree.removal.sweeper.start"),
        ]
        for patch in self.patches:
            patch.start()

        ignoring = {".gitignore": f"{RULES}{SECRET}\n"}
        self.clones = [self.world.repo(name, FILES | ignoring) for name in REPOS]
        for clone in self.clones:
            write(clone / SECRET, "secret\n")
        self.direct = Direct(self.world)
        self.numbers = itertools.count()
        self.live, self.trashed, self.saved = [], {}, {}

    def members(self, name):
        return [self.world.root / name / repo for repo in REPOS]

    def member(self, pick):
        return self.members(self.live[pick // 2 % len(self.live)])[pick % 2]

    def a_set(self, pick):
        return self.live[pick % len(self.live)]

    def state(self, name):
        nested = [member / NESTED for member in self.members(name) if (member / NESTED).exists()]
        return [self.world.state(worktree) for worktree in (*self.members(name), *nested)]

    def work(self, name):
        """What a checkpoint holds. Git keeps no file's mode, and no empty folder."""
        found = []
        for member in self.members(name):
            files = {
                path: content
                for path, (_, content, _) in tree(member).items()
                if content and not path.startswith(NESTED)
            }
            index = self.world.git(member, "ls-files", "-s")
            found.append((files, index, self.world.head(member)))
        return found

    @initialize()
    def first(self):
        self.new()

    @rule()
    def new(self):
        name = f"s{next(self.numbers)}"
        self.live.append(name)
        self.direct.new(name)
        for member in self.members(name):
            seed = tree(self.world.base / "seeds" / member.name)
            tracked = {path: file for path, file in seed.items() if path.split("/")[0] != ".git"}
            checked_out = tree(member)
            assert checked_out.pop(SECRET)[1] == b"secret\n"
            assert checked_out == tracked
            assert self.world.status(member) == ""

    @rule(repo=st.sampled_from(REPOS), path=st.sampled_from([*FILES, "src/new"]))
    def upstream(self, repo, path):
        self.world.upstream(repo, {path: f"upstream {next(self.numbers)}\n"})

    @rule(repo=st.sampled_from(REPOS), rule=st.sampled_from(["", SECRET]))
    def upstream_changes_what_is_ignored(self, repo, rule):
        self.world.upstream(repo, {".gitignore": f"# {next(self.numbers)}\n{RULES}{rule}\n"})

    @has_sets
    @rule(
        pick=picks,
        path=st.sampled_from([*FILES, "src/deep/new", ".env", SECRET, "docs/notes.log"]),
        stage=st.booleans(),
    )
    def edit_or_ignore(self, pick, path, stage):
        write(self.member(pick) / path, f"work {next(self.numbers)}\n")
        if stage:
            self.world.git(self.member(pick), "add", "-A")
            write(self.member(pick) / path, f"more {next(self.numbers)}\n")

    @has_sets
    @rule(pick=picks, path=st.sampled_from([*FILES]))
    def chmod(self, pick, path):
        (self.member(pick) / path).chmod(0o600)

    @has_sets
    @rule(pick=picks, detach=st.booleans(), path=st.sampled_from(["top", "made"]))
    def commit(self, pick, detach, path):
        if detach:
            self.world.git(self.member(pick), "switch", "-q", "--detach")
        self.world.commit(self.member(pick), {path: f"commit {next(self.numbers)}\n"})

    @has_sets
    @rule(pick=picks)
    def rename(self, pick):
        self.world.git(self.member(pick), "branch", "-m", f"r{next(self.numbers)}", code=None)

    @has_sets
    @rule(pick=picks)
    def nest_a_worktree(self, pick):
        nested = self.member(pick) / NESTED
        if not nested.exists():
            self.world.git(self.member(pick), "worktree", "add", "-q", "--detach", nested)
            self.world.commit(nested, {"tried": f"{next(self.numbers)}"})
            write(nested / "draft")

    @has_sets
    @rule(pick=picks, merge=st.booleans())
    def sync(self, pick, merge):
        name = self.a_set(pick)
        before = self.work(name)
        try:
            result = self.direct.sync(name, merge=merge)
        except RefusedError:
            assert self.work(name) == before
            return
        if result.failure:
            self.direct.sync(name, step=SyncStep.ABORT)
            assert self.work(name) == before

    @has_sets
    @rule(pick=picks)
    def checkpoint(self, pick):
        name = self.a_set(pick)
        self.saved[name] = Saved(self.direct.checkpoint(name), self.work(name))

    @has_checkpoints
    @rule(pick=picks, destroy=st.booleans())
    def undo(self, pick, destroy):
        names = [name for name in self.live if name in self.saved]
        name = names[pick % len(names)]
        if destroy:
            for member in self.members(name):
                self.world.git(member, "reset", "-q", "--hard", "origin/main")
                self.world.git(member, "clean", "-qfdx")
        self.direct.undo(name, to=self.saved[name].id)
        assert self.work(name) == self.saved[name].work

    @rule(drop_branches=st.booleans())
    def gc(self, drop_branches):
        for clone in self.clones:
            if drop_branches:  # git refuses those that are checked out
                self.world.git(clone, "branch", "-D", *self.world.branches(clone), code=None)
            self.world.git(clone, "worktree", "prune")
        self.world.collect_garbage(*self.clones)

    @has_sets
    @rule(pick=picks, force=st.booleans(), delete_branch=st.booleans())
    def rm(self, pick, force, delete_branch):
        name = self.a_set(pick)
        before = self.state(name)
        dirty = any(self.world.status(member) for member in self.members(name))
        try:
            self.direct.rm(name, force=force, delete_branch=delete_branch)
        except RefusedError:
            assert not force
            assert self.state(name) == before
        else:
            assert force or not dirty
            assert force or len(before) == len(REPOS)
            self.live.remove(name)
            self.trashed[name] = before

    @has_sets
    @rule()
    def prune(self):
        before = {name: self.state(name) for name in self.live}
        for verdict in self.direct.prune(older_than="0"):
            if verdict.goes:
                self.live.remove(verdict.record.name)
                self.trashed[verdict.record.name] = before[verdict.record.name]

    @has_trash
    @rule()
    def expire(self):
        sweep(self.direct.ctx.store, 0)
        self.saved.clear()
        for name in set(self.trashed) - {entry.record.name for entry in self.direct.trash()}:
            # An entry may only vanish if the clone can give all of it again.
            states = self.trashed.pop(name)
            for clone, (files, (status, _, head)) in zip(self.clones, states, strict=True):
                assert all(line.startswith("#") for line in status.splitlines())
                assert self.world.git(clone, "for-each-ref", "--contains", head)
                if SECRET in files:
                    assert files.pop(SECRET)[1] == (clone / SECRET).read_bytes()
                tracked = self.world.git(clone, "ls-tree", "-rt", "--name-only", head).split()
                assert sorted(files) == sorted(tracked)
                assert all(mode & 0o044 for mode, _, _ in files.values())

    @has_trash
    @rule(pick=picks)
    def restore(self, pick):
        name = [*self.trashed][pick % len(self.trashed)]
        self.direct.restore(name)
        assert self.state(name) == self.trashed.pop(name)
        self.live.append(name)

    @invariant()
    def every_set_is_live_or_in_the_trash(self):
        assert sorted(self.direct.ctx.store.set_keys()) == sorted(self.live)
        assert {entry.record.name for entry in self.direct.trash()} == set(self.trashed)

    @invariant()
    def no_secret_can_be_staged(self):
        for name in self.live:
            for member in self.members(name):
                assert SECRET not in self.world.git(member, "add", "--all", "--dry-run")

    @invariant()
    def no_clone_is_corrupt(self):
        for clone in self.clones:
            self.world.git(clone, "fsck", "--no-dangling")

    def teardown(self):
        try:
            while self.trashed:
                self.restore(0)
            self.no_secret_can_be_staged()
            self.no_clone_is_corrupt()
        finally:
            for patch in self.patches:
                patch.stop()
            self.folder.cleanup()


RUNS = os.environ.get("POLY_TEST_RUNS")
TestSets = Sets.TestCase
TestSets.settings = settings(
    max_examples=int(RUNS or 8),
    stateful_step_count=30,
    derandomize=not RUNS,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
