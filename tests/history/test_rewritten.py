"""Rewrites by us, by a teammate and in the base. What one took out must not come back."""

import itertools

import pytest

from support.world import LINES, write


def on_remote(world):
    return world.git(world.remote("api"), "ls-tree", "--name-only", "f").split()


def ever_on_remote(world):
    return world.git(world.remote("api"), "log", "--format=", "--name-only", "f").split()


def amend(world, folder, files):
    for name, content in files.items():
        if content is None:
            (folder / name).unlink()
        else:
            write(folder / name, content)
    world.git(folder, "commit", "-qa", "--amend", "--no-edit")


def teammate_amends(world, files):
    seed = world.teammate("api", "f")
    amend(world, seed, files)
    world.git(seed, "push", "-qf", "origin", "f")


def merge_with_an_edit(world, member, base):
    world.git(member, "fetch", "-q")
    world.git(member, "merge", "-q", "--no-commit", f"origin/{base}")
    world.commit(member, {"adapted": "1"}, "merge")


@pytest.fixture(params=["in one second", "a minute apart"])
def clock(world, request):
    """Scripts and agents make several commits in one second, which then share their date."""

    def next_commit():
        if request.param == "a minute apart":
            world.env["GIT_AUTHOR_DATE"] = f"@{next(seconds)} +0000"

    seconds = itertools.count(1_700_000_060, 60)
    world.env["GIT_AUTHOR_DATE"] = "@1700000000 +0000"
    return next_commit


@pytest.fixture
def pushed(world, member):
    world.commit(member, {"code": "1", "key": "secret"}, "feature")
    world.poly("push", "f")
    return member


class TestAfterUndo:
    def test_next_takes_a_teammates_amend_in_again(self, world, pushed):
        teammate_amends(world, {"code": "fixed"})
        world.poly("pull", "f")
        world.poly("undo", "f")
        assert world.next_step("f") == "git poly pull f -r api"

    def test_next_does_not_force_an_older_form_over_a_newer(self, world, pushed):
        teammate_amends(world, {"code": "fixed"})
        world.poly("pull", "f")
        amend(world, pushed, {"key": None})
        world.poly("push", "f", "--force-with-lease")
        world.poly("undo", "f")
        assert world.next_step("f").endswith("--dry-run")

    def test_next_does_not_pick_the_commits_of_the_base_that_was_left(self, world, pushed):
        world.git(world.teammate("api"), "config", "user.email", "mate@example.invalid")
        world.upstream("api", {"release": "1"}, "rel")
        world.poly("sync", "f", "--onto", "rel")
        world.poly("push", "f")
        world.poly("undo", "f")
        assert world.next_step("f") == "git poly push f -r api --force-with-lease --dry-run"


class TestATeammatePurgesASecret:
    def test_after_our_sync_it_stays_out(self, world, clock, pushed, follow_next):
        world.upstream("api", {"other": "1"})
        world.poly("sync", "f")
        clock()
        world.commit(pushed, {"later": "1"}, "later")
        teammate_amends(world, {"key": None})
        follow_next(2)
        assert "key" not in ever_on_remote(world)
        assert {"code", "later", "other"} <= set(on_remote(world))

    def test_after_our_amend_the_user_has_to_choose(self, world, pushed, follow_next):
        amend(world, pushed, {"code": "2"})
        teammate_amends(world, {"key": None})
        assert "range-diff" in world.next_step("f", "--fetch")
        follow_next()
        assert "to keep theirs" in world.poly("pull", "f", code=5).stderr
        assert "to keep yours" in world.poly("push", "f", code=5).stderr

    def test_we_can_rewrite_again_once_we_have_pulled(self, world, pushed, follow_next):
        teammate_amends(world, {"key": None})
        world.poly("pull", "f")
        amend(world, pushed, {"code": "2"})
        follow_next()
        assert world.head(world.remote("api"), "f") == world.head(pushed)

    @pytest.mark.parametrize("synced", [False, True])
    def test_a_rewind_is_followed_and_not_pushed_over(self, world, pushed, synced):
        world.commit(pushed, {"leak": "secret"}, "leak")
        world.poly("push", "f")
        if synced:
            world.upstream("api", {"other": "1"})
            world.poly("sync", "f")
        world.rewind("api", "f")
        assert world.next_step("f", "--fetch") == "git poly pull f -r api --dry-run"
        world.poly("pull", "f")
        assert world.head(pushed) == world.head(world.remote("api"), "f")

    @pytest.mark.parametrize("fetched", [False, True])
    def test_push_needs_the_flag_to_undo_a_rewind(self, world, pushed, fetched):
        world.commit(pushed, {"leak": "secret"}, "leak")
        world.poly("push", "f")
        world.rewind("api", "f")
        if fetched:
            world.git(pushed, "fetch", "-q")
        assert "would put them back" in world.poly("push", "f", code=5).stderr
        world.poly("push", "f", "--force-with-lease")
        assert "leak" in on_remote(world)


class TestAnAmendAfterTheMerge:
    @pytest.mark.parametrize(
        ("how", "change"),
        [
            ("squash", {"debug": None}),
            ("no-ff", {"debug": None}),
            ("rebase", {"text": LINES + "end\n"}),
            ("squash", {"debug": None, "README": "more"}),
        ],
    )
    def test_what_it_took_out_is_open_work(self, world, member, follow_next, how, change):
        world.commit(member, {"text": f"debug\n{LINES}end\n", "debug": "1"})
        world.land("api", "f", how)
        amend(world, member, change)
        amended = world.head(member, "HEAD^{tree}")
        world.poly("prune", "-y")
        assert member.exists()
        assert "was amended after" in world.poly("sync", "f", code=5).stderr
        assert "was amended after" in world.poly("status", "f").stdout
        follow_next(2)
        world.poly("sync", "f")
        assert world.head(member, "HEAD^{tree}") == amended

    @pytest.mark.parametrize("flags", [(), ("--squash",)])
    def test_an_undone_sync_is_no_amend(self, world, member, flags):
        world.commit(member, {"code": "1"})
        world.upstream("api", {"theirs": "1"})
        world.poly("sync", "f")
        world.poly("merge", "f", "--direct", "-y", *flags)
        world.poly("undo", "f")
        assert not (member / "theirs").exists()
        assert world.next_step("f") == "git poly prune"

    def test_what_the_base_dropped_is_no_part_of_an_amend(self, world, member):
        world.commit(member, {"code": "1"}, "add")
        landed = world.commit(member, {"code": None}, "take back")
        world.upstream("api", {"key": "1"})
        world.poly("sync", "f")
        world.rewind("api")
        world.git(member, "push", "-q", "origin", f"{landed}:refs/heads/main")
        assert "reset" not in world.next_step("f", "--fetch")

    def test_a_fresh_start_on_an_older_base_is_no_amend(self, world):
        world.repo("api")
        world.upstream("api", {"theirs": "1"})
        member = world.new("f") / "api"
        world.commit(member, {"code": "1"})
        world.land("api", "f")
        world.git(member, "reset", "-q", "--hard", "main")
        world.commit(member, {"later": "1"})
        assert world.next_step("f", "--fetch") == "git poly push f"

    def test_an_amend_before_the_merge_is_merged(self, world, pushed):
        amend(world, pushed, {"key": None})
        world.land("api", "f")
        assert world.next_step("f", "--fetch") == "git poly prune"


class TestACommitThatTheBasePurged:
    @pytest.fixture
    def member(self, world):
        world.repo("api")
        world.upstream("api", {"leak": "secret"})
        made = world.new("f") / "api"
        world.commit(made, {"mine": "1"}, "mine")
        self.purge(world, made)
        return made

    def purge(self, world, member):
        world.rewind("api")
        world.commit(world.teammate("api"), {"other": "1"}, "other")
        world.git(world.base / "seeds/api", "push", "-q", "origin", "main")
        world.git(member, "fetch", "-q")

    @pytest.mark.parametrize("verb", ["rebase", "merge"])
    def test_it_is_not_ours_after_plain_git(self, world, member, follow_next, verb):
        world.git(member, verb, "-q", "origin/main")
        assert "has dropped commits" in world.poly("push", "f", code=5).stderr
        follow_next(2)
        assert world.subjects(world.remote("api"), "f") == ["mine", "other", "start"]

    def test_a_merge_of_what_the_base_has_since_reverted_is_not_replayed(self, world, member):
        world.git(member, "merge", "-q", "origin/main")
        world.upstream("api", {"other": None})
        world.poly("sync", "f")
        assert not (member / "other").exists()

    def test_it_is_ours_if_we_pick_it(self, world, member):
        purged = world.head(member, "HEAD^")
        world.poly("sync", "f")
        world.git(member, "cherry-pick", purged)
        world.poly("push", "f")

    @pytest.fixture
    def with_a_copy_among_ours(self, world, member):
        world.poly("sync", "f")
        world.commit(world.teammate("api"), {"second-leak": "1"}, "second leak")
        world.git(world.base / "seeds/api", "push", "-q", "origin", "main")
        world.git(member, "pull", "-q", "--no-rebase", "origin", "main")
        world.commit(member, {"later": "1"}, "later")
        world.rewind("api")
        world.upstream("api", {"third": "1"})
        world.git(member, "fetch", "-q")
        world.git(member, "rebase", "-q", "origin/main")

    def test_a_copy_among_ours_is_taken_out(self, world, with_a_copy_among_ours, follow_next):
        world.poly("push", "f", code=5)
        follow_next(2)
        assert world.subjects(world.remote("api"), "main..f") == ["later", "mine"]

    def test_taking_out_a_copy_among_ours_keeps_an_edit_in_a_later_merge(
        self, world, member, with_a_copy_among_ours, follow_next
    ):
        world.upstream("api", {"fourth": "1"})
        merge_with_an_edit(world, member, "main")
        follow_next(2)
        assert "adapted" in on_remote(world)
        assert "second-leak" not in on_remote(world)

    def test_taking_out_a_copy_below_ours_keeps_an_edit_in_a_later_merge(
        self, world, member, follow_next
    ):
        world.git(member, "rebase", "-q", "origin/main")
        world.upstream("api", {"fourth": "1"})
        merge_with_an_edit(world, member, "main")
        follow_next(2)
        assert "adapted" in on_remote(world)
        assert "leak" not in on_remote(world)


class TestACommitThatAParentPurgedBeforeItWasSquashed:
    @pytest.fixture
    def member(self, world):
        world.repo("api")
        world.upstream("api", {"leak": "secret"}, "parent")
        made = world.new("f", "--base", "parent") / "api"
        world.commit(made, {"mine": "1"}, "mine")
        world.rewind("api", "parent")
        world.upstream("api", {"second": "1"}, "parent")
        return made

    def squash_parent(self, world):
        world.poly("status", "f", "--fetch")
        seed = world.teammate("api")
        world.git(seed, "merge", "-q", "--squash", "origin/parent")
        world.git(seed, "commit", "-qm", "squashed")
        world.git(seed, "push", "-q", "origin", "main", ":parent")

    def test_it_stays_out_after_we_merged_the_rewritten_parent(self, world, member):
        merge_with_an_edit(world, member, "parent")
        self.squash_parent(world)
        world.poly("sync", "f")
        world.poly("push", "f")
        assert on_remote(world) == [".gitignore", "README", "adapted", "mine", "second"]

    def test_it_stays_out_after_we_rebased_and_it_was_rewritten_again(self, world, member):
        world.git(member, "fetch", "-q")
        world.git(member, "rebase", "-q", "origin/parent")
        world.rewind("api", "parent")
        world.upstream("api", {"third": "1"}, "parent")
        self.squash_parent(world)
        world.poly("sync", "f")
        world.poly("push", "f")
        assert on_remote(world) == [".gitignore", "README", "mine", "third"]


def test_a_rebase_that_makes_an_earlier_commit_again_is_no_undo(world, member, follow_next):
    world.env["GIT_COMMITTER_DATE"] = "@1700000000 +0000"
    world.commit(member, {"mine": "1"}, "mine")
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    world.poly("push", "f")
    world.rewind("api")
    world.poly("sync", "f")
    amend(world, member, {"mine": "2"})
    follow_next()
    assert world.head(world.remote("api"), "f") == world.head(member)
