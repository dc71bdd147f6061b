"""Whatever the order of events, all work is in a worktree, on a ref or restorable.

POLY_TEST_RUNS=300 runs it for longer, on fresh seeds.
"""

import itertools
import os
import tempfile
from unittest import mock

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from gitpolytree.errors import RefusedError
from gitpolytree.sets.trash.sweeper import sweep

from support.direct import Direct
from support.world import World, tree, write

FILES = {"top": "0\n", "src/a": "1\n", "src/deep/b": "2\n", "docs/c": "3\n"}
REPOS = ("api", "web")
picks = st.integers(0, 11)
has_sets = precondition(lambda self: self.live)
has_trash = precondition(lambda self: self.trashed)


class Sets(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(self.folder.name)
        self.patches = [
            mock.patch.dict(os.environ, self.world.env, clear=True),
            mock.patch("gitpolytree.git.run._program", lambda: str(self.world.bin / "git")),
            mock.patch("gitpolytree.ops.remove.start_sweeper"),
            mock.patch("gitpolytree.sets.pristine.SMALLEST_INDEX", 0),
        ]
        for patch in self.patches:
            patch.start()
        self.clones = [self.world.repo(name, FILES) for name in REPOS]
        self.direct = Direct(self.world)
        self.numbers = itertools.count()
        self.live, self.trashed = [], {}

    def member(self, pick):
        name = self.live[pick // 2 % len(self.live)]
        return self.world.root / name / REPOS[pick % 2]

    def state(self, name):
        return [self.world.state(self.world.root / name / repo) for repo in REPOS]

    @initialize()
    def first(self):
        self.new()

    @rule()
    def new(self):
        self.live.append(name := f"s{next(self.numbers)}")
        self.direct.new(name)
        for repo in REPOS:  # it is what a fresh checkout gives
            member = self.world.root / name / repo
            assert tree(member) == {
                k: v
                for k, v in tree(self.world.base / "seeds" / repo).items()
                if not k.startswith(".git/") and k != ".git"
            }
            assert self.world.status(member) == ""

    @rule(repo=st.sampled_from(REPOS), path=st.sampled_from([*FILES, "src/new"]))
    def upstream(self, repo, path):
        self.world.upstream(repo, {path: f"upstream {next(self.numbers)}\n"})

    @has_sets
    @rule(
        pick=picks,
        path=st.sampled_from([*FILES, "src/deep/new", ".env", "docs/notes.log"]),
        stage=st.booleans(),
    )
    def edit_or_ignore(self, pick, path, *, stage):
        write(self.member(pick) / path, f"work {next(self.numbers)}\n")
        if stage:
            self.world.git(self.member(pick), "add", "-A")
            write(self.member(pick) / path, f"more {next(self.numbers)}\n")

    @has_sets
    @rule(pick=picks, path=st.sampled_from([*FILES]))
    def chmod(self, pick, path):
        (self.member(pick) / path).chmod(0o600)

    @has_sets
    @rule(pick=picks, detach=st.booleans())
    def commit(self, pick, *, detach):
        if detach:
            self.world.git(self.member(pick), "switch", "-q", "--detach")
        self.world.commit(self.member(pick), {f"made{next(self.numbers)}": "1"})

    @has_sets
    @rule(pick=picks)
    def rename(self, pick):
        self.world.git(self.member(pick), "branch", "-m", f"r{next(self.numbers)}", code=None)

    @rule(drop_branches=st.booleans())
    def gc(self, *, drop_branches):
        for clone in self.clones:
            if drop_branches:  # git refuses those that are checked out
                self.world.git(clone, "branch", "-D", *self.world.branches(clone), code=None)
        self.world.collect_garbage(*self.clones)

    @has_sets
    @rule(pick=picks, force=st.booleans())
    def rm(self, pick, *, force):
        name = self.live[pick % len(self.live)]
        before = self.state(name)
        dirty = any(self.world.status(self.world.root / name / repo) for repo in REPOS)
        try:
            self.direct.rm(name, force=force)
        except RefusedError:
            assert not force
            assert self.state(name) == before
        else:
            assert force or not dirty
            self.live.remove(name)
            self.trashed[name] = before

    @has_sets
    @rule()
    def prune(self):
        before = {name: self.state(name) for name in self.live}
        for verdict in self.direct.prune(older_than=0):
            if verdict.goes:
                self.live.remove(verdict.record.name)
                self.trashed[verdict.record.name] = before[verdict.record.name]

    @has_trash
    @rule()
    def expire(self):
        sweep(self.direct.ctx.store, 0)
        for name in set(self.trashed) - {entry.record.name for entry in self.direct.trash()}:
            # An entry may only vanish if a ref of the clone can give all of it again.
            for clone, (files, (status, _, head)) in zip(
                self.clones, self.trashed.pop(name), strict=True
            ):
                assert all(line.startswith("#") for line in status.splitlines())
                assert self.world.git(clone, "for-each-ref", "--contains", head)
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
        assert sorted(self.direct.ctx.store.folders()) == sorted(self.live)
        assert {entry.record.name for entry in self.direct.trash()} == set(self.trashed)

    def teardown(self):
        try:
            while self.trashed:
                self.restore(0)
            for clone in self.clones:
                self.world.git(clone, "fsck", "--no-dangling")
        finally:
            for patch in self.patches:
                patch.stop()
            self.folder.cleanup()


RUNS = os.environ.get("POLY_TEST_RUNS")
TestSets = Sets.TestCase
TestSets.settings = settings(
    max_examples=int(RUNS or 12),
    stateful_step_count=25,
    derandomize=not RUNS,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
