"""A random history of one member, its base and a teammate, in which the truth is known.

Every change is a unique word, so whether it was lost or has come back is a search for that word.
"""

import itertools
import re
import shlex

from gitpolytree.cli import main

from support.world import write

SLOTS = 12  # places in a shared file that are far enough apart to merge
SHARED = "".join(f"slot {slot}\n" + "-\n" * 7 for slot in range(SLOTS))
WORD = re.compile(r"\bw\d+\b")


class Story:
    def __init__(self, direct, random):
        self.direct, self.world, self.random = direct, direct.world, random
        self.numbers = itertools.count(1)
        self.free_slots = list(range(SLOTS))
        self.steps = []  # for the message of a failure

        self.work = set()  # the feature's words, ours and the teammate's
        self.withdrawn = set()  # those that we amended away or reverted
        self.in_base = set()
        self.purged = set()  # those that were taken out of the base
        self.ignored = {}
        self.last_own = None  # our latest commit and its word, while it can be amended
        self.last_in_base = None
        self.has_landed = False

        self.world.repo("api", {"shared": SHARED, "hot": "hot\n"})
        self.remote = self.world.remote("api")
        self.mate = self.world.base / "seeds/api"
        if random.random() < 0.5:  # otherwise it is our own second machine
            self.git(self.mate, "config", "user.email", "mate@example.invalid")
        self.base = random.choice(["main", "main", "parent"])
        self.base_moves()
        direct.new("f", base=self.base)
        self.member = self.world.root / "f/api"

    def git(self, folder, *args, code=0):
        # Each commit gets a second of its own, as it would from a person.
        env = {"GIT_AUTHOR_DATE": f"@{1_700_000_000 + next(self.numbers)} +0000"}
        return self.world.run("git", *args, cwd=folder, code=code, env=env)

    def words(self, folder, revision):
        found = self.git(folder, "grep", "-hE", "w[0-9]+", revision, code=None).stdout
        return set(WORD.findall(found))

    def edit(self, folder, *, may_conflict=True):
        word = f"w{next(self.numbers)}"
        kind = self.random.choice(["file", "slot", "hot"] if may_conflict else ["file", "slot"])
        if kind == "slot" and self.free_slots:
            slot = self.free_slots.pop(self.random.randrange(len(self.free_slots)))
            content = (folder / "shared").read_text()
            write(folder / "shared", content.replace(f"slot {slot}\n", f"slot {slot} {word}\n"))
        elif kind == "hot":
            write(folder / "hot", f"{(folder / 'hot').read_text().strip()} {word}\n")
        else:
            write(folder / f"file{word[1:]}", f"{word}\n")
        self.git(folder, "add", "-A")
        return word, kind == "hot"

    def commit(self, folder, **options):
        word, is_hot = self.edit(folder, **options)
        self.git(folder, "commit", "-qm", f"add {word}")
        return word, None if is_hot else (self.world.head(folder), word)

    def is_pushed(self):
        return "f" in self.world.branches(self.remote)

    def on_base(self):
        return self.world.teammate("api", self.base)

    # What we do.

    def we_commit(self):
        word, self.last_own = self.commit(self.member)
        self.work.add(word)

    def _last_own_word(self):
        if self.last_own and self.last_own[0] == self.world.head(self.member):
            return self.last_own[1]
        return None

    def we_amend(self):
        word = self._last_own_word()
        if word and word not in self.words(self.remote, self.base):
            self.git(self.member, "revert", "-n", "HEAD")
            self.work.add(self.edit(self.member, may_conflict=False)[0])
            self.git(self.member, "commit", "-q", "--amend", "-m", "amended")
            self._withdraw(word)

    def we_amend_with_poly(self):
        if not self._last_own_word():
            return
        word = self.edit(self.member, may_conflict=False)[0]
        if self.run("git poly commit --set f --amend") == 0:
            self.work.add(word)
        else:  # it is merged, or the remote has commits on top of it
            self.git(self.member, "reset", "-q", "--hard")

    def we_revert(self):
        if word := self._last_own_word():
            self.git(self.member, "revert", "--no-edit", "HEAD")
            self._withdraw(word)

    def _withdraw(self, word):
        self.work.discard(word)
        self.in_base.discard(word)
        self.withdrawn.add(word)

    def _fetch_by_hand(self):
        self.git(self.member, "fetch", "-q")
        if self.base not in self.world.branches(self.remote):
            return False
        return not self.withdrawn

    def we_merge_and_adapt(self):
        if not self._fetch_by_hand():
            return
        args = ("merge", "-q", "--no-ff", "--no-commit", f"origin/{self.base}")
        if self.git(self.member, *args, code=None).returncode:
            self.git(self.member, "merge", "--abort")
        else:
            self.work.add(self.commit(self.member, may_conflict=False)[0])

    def we_rebase_by_hand(self):
        if not self._fetch_by_hand():
            return
        if self.git(self.member, "rev-list", "--merges", "HEAD").stdout or self.has_landed:
            return
        args = ("rebase", "-q", "--reapply-cherry-picks", f"origin/{self.base}")
        if self.git(self.member, *args, code=None).returncode:
            self.git(self.member, "rebase", "--abort")

    def we_keep_notes(self):
        name = f"notes{self.random.randrange(3)}.log"
        self.ignored[name] = f"notes {next(self.numbers)}"
        write(self.member / name, self.ignored[name])

    def we_sync(self):
        self.run(self.random.choice(["git poly sync f", "git poly sync f --merge"]))
        self._settle_conflicts()

    def we_pull(self):
        self.run("git poly pull f")
        self._settle_conflicts()

    def _settle_conflicts(self):
        while self.world.git(self.member, "ls-files", "--unmerged"):
            if self.random.random() < 0.2:
                assert self.run("git poly sync f --abort") == 0
            else:
                self.run("git poly sync f --continue")

    def we_sync_and_undo(self):
        before = self.world.head(self.member)
        self.we_sync()
        if self.world.head(self.member) == before:
            return
        if self.random.random() < 0.5:
            self.we_land()
        assert self.run("git poly undo f") == 0
        assert self.world.head(self.member) == before

    def we_land(self):
        squash = self.random.choice(["", "--squash"])
        before = self.world.head(self.remote, self.base)
        self.run(f"git poly merge f --direct --yes {squash}")
        if self.world.head(self.remote, self.base) != before:
            self.has_landed = True

    def we_follow_next(self):
        self.follow_next(most=self.random.randint(1, 4))

    # What the teammate does.

    def base_moves(self):
        if self.base == "parent" and self.has_landed:
            return
        word, self.last_in_base = self.commit(self.on_base())
        self.git(self.mate, "push", "-q", "origin", self.base)
        self.in_base.add(word)

    def base_is_rewritten(self):
        if not self.last_in_base or self.last_in_base[0] != self.world.head(self.on_base()):
            return
        word = self.last_in_base[1]
        self.git(self.mate, "reset", "-q", "--hard", "HEAD^")
        self.git(self.mate, "push", "-qf", "origin", self.base)
        self.in_base.remove(word)
        self.purged.add(word)
        if self.random.random() < 0.5:
            self.base_moves()

    def parent_is_squashed(self):
        if self.base != "parent":
            return
        self.direct.status("f", fetch=True)
        mate = self.world.teammate("api")
        self.git(mate, "merge", "-q", "--squash", "origin/parent")
        self.git(mate, "commit", "-q", "--allow-empty", "-m", "squashed parent")
        self.git(mate, "push", "-q", "origin", "main", ":parent")
        self.base = "main"

    def mate_pushes(self):
        if self.is_pushed() and not self.has_landed:
            self.work.add(self.commit(self.world.teammate("api", "f"), may_conflict=False)[0])
            self.git(self.mate, "push", "-q", "origin", "f")

    def mate_picks(self):
        word = self._last_own_word()
        if not word or word in self.words(self.remote, self.base):
            return
        self.git(self.on_base(), "fetch", "-q", self.member, "f")
        self.git(self.mate, "cherry-pick", "-x", "FETCH_HEAD", code=None)
        if self.git(self.mate, "status", "--porcelain").stdout:
            self.git(self.mate, "reset", "-q", "--hard")
            return
        self.git(self.mate, "cherry-pick", "--quit")
        if self.random.random() < 0.5:
            self.git(self.mate, "revert", "--no-edit", "HEAD")
        self.git(self.mate, "push", "-q", "origin", self.base)
        self.last_own = None

    def feature_is_squashed(self):
        if not self.is_pushed() or self.words(self.member, "HEAD") & self.purged:
            return
        if self.world.head(self.remote, "f") != self.world.head(self.member):
            return
        merging = self.git(self.on_base(), "merge", "-q", "--squash", "origin/f", code=None)
        if merging.returncode or not self.git(self.mate, "status", "--porcelain").stdout:
            self.git(self.mate, "reset", "-q", "--hard")
            return
        self.git(self.mate, "commit", "-qm", "squashed")
        self.git(self.mate, "push", "-q", "origin", self.base)
        self.has_landed = True
        if self.random.random() < 0.5:
            self.git(self.mate, "push", "-q", "origin", ":f")

    # Following the advice, and checking.

    def run(self, line):
        self.steps.append(line)
        words = shlex.split(line.replace("BASE", self.base))
        if "--continue" in words:
            self.resolve()
        if words[1] == "poly":
            return main.run(words[2:])
        return self.git(self.member, *words[1:], code=None).returncode

    def resolve(self):
        """Keep the words of both sides, except those that one side has taken out."""
        for path in self.world.git(self.member, "diff", "--name-only", "--diff-filter=U").split():
            assert path == "hot", f"a false conflict in {path}"
            base, ours, theirs = (self.words(self.member, f":{stage}:hot") for stage in "123")
            kept = (ours | theirs) - (base - ours) - (base - theirs)
            write(self.member / "hot", " ".join(["hot", *sorted(kept)]) + "\n")
            self.git(self.member, "add", "hot")

    def follow_next(self, most):
        """Returns whether nothing is left to do."""
        for _ in range(most):
            step = self.direct.status("f", fetch=True).next_step
            if step.split()[2] in ("list", "link", "merge", "prune"):
                return True
            code = self.run(step)
            while self.world.git(self.member, "ls-files", "--unmerged"):
                code = self.run(self.direct.status("f").next_step)
            assert code == 0 or step == "git poly sync f", f"`{step}` exited with {code}"
        return False

    def check(self):
        """What has to hold at every moment."""
        local = self.words(self.member, "HEAD")
        pushed = self.words(self.remote, "f") if self.is_pushed() else set()
        base = self.words(self.remote, self.base)
        assert self.work - local - pushed - base == set(), "work was lost"
        assert self.in_base - base == set(), "the base has lost a change"
        assert self.purged & base == set(), "a purged change is back in the base"
        for name, content in self.ignored.items():
            assert (self.member / name).read_text() == content

        if self.direct.status("f", fetch=True).members[0].work.progress == "merged":
            assert (self.work & local) - base == set(), "unmerged work is called merged"
            assert self.withdrawn & base == set(), "a revert that is not merged is called merged"

    def check_the_end(self):
        assert self.follow_next(most=12), "following next: does not end"
        self.check()
        progress = self.direct.status("f").members[0].work.progress
        if progress != "open":
            return
        assert self.world.head(self.remote, "f") == self.world.head(self.member)
        words = self.words(self.member, "HEAD")
        assert (self.work | self.in_base) - words == set(), "a change is missing"
        assert self.purged & words == set(), "a purged change is back"
        assert self.withdrawn & words == set(), "a withdrawn change is back"

        if words == self.words(self.remote, self.base):
            return  # there is nothing to land
        landing = self.direct.status("f").next_step
        assert self.run(landing.replace("--dry-run", "--yes")) == 0
        self.check()
        assert self.work - self.words(self.remote, self.base) == set(), "work has not landed"
