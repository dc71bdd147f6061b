"""What someone took out of a base or a pushed branch does not return by a side door."""

import shlex

import pytest

from support.world import write


def files_in_main(world):
    return world.git(world.remote("api"), "ls-tree", "--name-only", "main").split()


def hinted_command(result):
    return shlex.split(result.stderr.splitlines()[-1].rpartition(": ")[2])


class TestOurOwnCommitThatTheBaseDropped:
    @pytest.fixture(autouse=True)
    def dropped(self, world, member):
        world.env["GIT_AUTHOR_DATE"] = "@1700000000 +0000"
        world.commit(member, {"code": "1"}, "feature")
        world.commit(member, {"key": "1"}, "add the key")
        del world.env["GIT_AUTHOR_DATE"]
        world.poly("merge", "f", "--direct", "-y")
        world.rewind("api")
        world.upstream("api", {"other": "1"})

    def test_sync_names_it(self, world):
        assert "add the key" in world.poly("sync", "f").stdout

    def test_push_names_it(self, world):
        world.poly("sync", "f")
        assert "add the key" in world.poly("push", "f").stderr

    def test_a_direct_merge_refuses_it(self, world):
        world.poly("sync", "f")
        world.poly("merge", "f", "--direct", "-y", code=5)
        assert "key" not in files_in_main(world)

    def test_it_can_land_on_purpose(self, world):
        world.poly("sync", "f")
        world.run(*hinted_command(world.poly("merge", "f", "--direct", "-y", code=5)))
        world.poly("merge", "f", "--direct", "-y")
        assert "key" in files_in_main(world)


class TestAReviewerWhoSquashesAndDeletesTheBranch:
    @pytest.fixture
    def reviewer(self, world, member):
        world.commit(member, {"code": "1"}, "feature")
        world.commit(member, {"key": "1"}, "add the key")
        world.poly("push", "f")
        return world.teammate("api", "f")

    def land(self, world, reviewer):
        world.git(reviewer, "push", "-qf", "origin", "f")
        world.poly("list", "--fetch")
        world.git(reviewer, "checkout", "-q", "main")
        world.git(reviewer, "merge", "-q", "--squash", "f")
        world.git(reviewer, "commit", "-qm", "squashed")
        world.git(reviewer, "push", "-q", "origin", "main", ":f")

    def test_a_commit_that_they_forced_away_does_not_land(self, world, reviewer):
        world.git(reviewer, "reset", "-q", "--hard", "HEAD~")
        self.land(world, reviewer)
        world.poly("sync", "f")
        assert "add the key" in world.poly("merge", "f", "--direct", "-y", code=5).stderr

    def test_a_file_that_they_deleted_is_no_open_work(self, world, reviewer):
        world.commit(reviewer, {"key": None})
        self.land(world, reviewer)
        assert world.next_step("f", "--fetch") == "git poly prune"


class TestAStack:
    @pytest.fixture
    def stack(self, world):
        """g is on f, which began on a commit of main that holds a key."""
        world.repo("api")
        world.upstream("api", {"key": "1"})
        parent = world.new("f") / "api"
        world.commit(parent, {"lower": "1"}, "lower")
        child = world.new("g", "--on", "f") / "api"
        world.commit(child, {"upper": "1"}, "upper")
        return parent, child

    def test_the_upper_set_does_not_push_what_main_dropped(self, world, stack):
        world.rewind("api")
        world.poly("list", "--fetch")
        assert "git poly sync f" in world.poly("push", "g", code=5).stderr

    def test_next_leads_from_the_bottom_to_a_clean_push(self, world, stack):
        world.rewind("api")
        for _ in range(3):
            world.run(*shlex.split(world.next_step("g", "--fetch")))
        assert "key" not in world.git(world.remote("api"), "log", "--name-only", "g").split()

    def test_the_upper_set_does_not_push_what_was_forced_off_the_lower(self, world, stack):
        world.poly("push", "f")
        world.rewind("api", "f")
        world.poly("list", "--fetch")
        assert "origin/f has dropped" in world.poly("push", "g", code=5).stderr

    def test_the_upper_set_is_not_synced_with_an_outdated_lower_one(self, world, stack):
        world.commit(stack[0], {"more": "1"})
        world.poly("push", "f")
        world.rewind("api", "f")
        assert "git poly sync f" in world.poly("sync", "g", code=5).stderr
        world.poly("sync", "--all")
        assert not (stack[1] / "more").exists()

    def test_next_lands_the_lower_set_first(self, world, stack):
        world.poly("push", "g")
        assert world.next_step("g") == "git poly merge f --direct --dry-run"

    @pytest.mark.parametrize("removal", [("prune", "-y"), ("rm", "f", "-y")])
    def test_it_follows_a_lower_set_that_was_amended_landed_and_removed(
        self, world, stack, removal
    ):
        write(stack[0] / "lower", "amended")
        world.poly("commit", "--set", "f", "-a", "--amend")
        world.poly("merge", "f", "--direct", "--squash", "-y")
        world.poly(*removal)
        world.poly("sync", "g")
        assert world.subjects(stack[1], "origin/main..") == ["upper"]

    def test_a_commit_that_the_lower_set_borrowed_stays_ours(self, world, stack):
        parent, child = stack
        world.git(parent, "merge", "-q", "g")
        world.poly("sync", "g")
        world.git(parent, "reset", "-q", "--hard", "HEAD~")
        world.upstream("api", {"other": "1"})
        world.poly("sync", "--all")
        assert (child / "upper").exists()


class TestAPurgedCommitThatAMergeHasKept:
    @pytest.fixture(autouse=True)
    def kept(self, world, member):
        world.commit(member, {"code": "1"})
        world.upstream("api", {"key": "1"})
        world.git(member, "fetch", "-q")
        world.git(member, "merge", "-q", "--no-commit", "origin/main")
        world.commit(member, {"adapted": "1"}, "merge")
        world.rewind("api")
        world.poly("sync", "f")

    def test_it_does_not_return_to_the_bases_history(self, world):
        world.run(*hinted_command(world.poly("merge", "f", "--direct", "-y", code=5)), "-y")
        assert "key" not in world.git(world.remote("api"), "log", "--name-only", "main").split()

    def test_next_advises_a_squash(self, world):
        world.poly("push", "f")
        assert world.next_step("f") == "git poly merge f --direct --squash --dry-run"


def test_next_pushes_a_sync_that_only_took_a_merge_out(world, member):
    world.commit(member, {"code": "1"})
    world.upstream("api", {"key": "1"})
    world.poly("sync", "f", "--merge")
    world.poly("push", "f")
    world.rewind("api")
    world.poly("sync", "f")
    assert world.next_step("f") == "git poly push f"


def test_next_does_not_pick_what_a_former_base_dropped(world):
    world.env["GIT_AUTHOR_DATE"] = "@1700000000 +0000"  # so the teammate's commits look alike
    world.repo("api")
    world.git(world.teammate("api"), "config", "user.email", "mate@example.invalid")
    key = world.upstream("api", {"key": "1"}, "parent")
    member = world.new("f", "--base", "parent") / "api"
    world.commit(member, {"code": "1"})
    world.poly("push", "f")
    world.rewind("api", "parent")
    world.upstream("api", {"lower": "1"}, "parent")
    world.poly("sync", "f")
    review = world.upstream("api", {"review": "1"}, "f")
    world.land("api", "origin/parent")
    world.git(world.remote("api"), "branch", "-D", "parent")

    step = world.next_step("f", "--fetch")
    assert review[:12] in step
    assert key[:12] not in step


def test_a_squash_that_the_base_dropped_does_not_land_again(world, member):
    world.commit(member, {"key": "1"}, "add the key")
    world.land("api", "f")
    world.poly("list", "--fetch")
    world.rewind("api")
    assert "add the key" in world.poly("sync", "f").stdout
    world.poly("merge", "f", "--direct", "-y", code=5)


def test_our_commits_are_not_taken_for_a_squash_after_a_merge(world):
    world.repo("api")
    world.upstream("api", {"key": "1"})
    member = world.new("f") / "api"
    world.commit(member, {"code": "1"})
    world.commit(member, {"code": None})
    world.upstream("api", {"more": "1"})
    world.poly("list", "--fetch")
    world.rewind("api")
    world.rewind("api")
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f", "--merge")
    assert "someone took" not in world.poly("push", "f").stderr


class TestUndoingTheSyncThatFollowedAForcePush:
    @pytest.fixture(autouse=True)
    def undone(self, world, member):
        world.commit(member, {"code": "1"}, "first")
        world.poly("push", "f")
        world.upstream("api", {"key": "1"}, "f")
        world.poly("pull", "f")
        world.commit(member, {"more": "1"}, "second")
        world.rewind("api", "f")
        world.poly("sync", "f")
        world.poly("push", "f")
        world.poly("undo", "f")

    def test_next_only_rehearses_the_push(self, world):
        assert world.next_step("f").endswith("--force-with-lease --dry-run")

    def test_a_forced_push_says_what_it_puts_back(self, world):
        assert "puts them back" in world.poly("push", "f", "--force-with-lease").stderr


class TestThePushedBranchWasMovedToAnotherBase:
    @pytest.fixture
    def member(self, world):
        world.repo("api")
        world.upstream("api", {"of-dev": "1"}, "dev")
        member = world.new("f", "--base", "dev") / "api"
        world.commit(member, {"code": "1"}, "feature")
        world.poly("push", "f")
        elsewhere = world.teammate("api", "f")
        world.git(elsewhere, "rebase", "-q", "--onto", "origin/main", "origin/dev")
        world.git(elsewhere, "push", "-qf", "origin", "f")
        return member

    def test_next_pushes_after_a_sync(self, world, member):
        world.poly("sync", "f")
        assert world.next_step("f") == "git poly push f"

    def test_a_pull_that_merges_does_not_undo_the_bases_work(self, world, member):
        world.upstream("api", {"more-of-dev": "1"}, "dev")
        world.git(member, "pull", "-q", "--no-rebase", "origin", "dev")
        assert "would undo" in world.poly("pull", "f", code=5).stderr


def test_a_pull_does_not_adopt_a_dropped_commit_once_the_reflogs_are_gone(world):
    api = world.repo("api")
    world.upstream("api", {"key": "1"})
    member = world.new("f") / "api"
    world.commit(member, {"code": "1"})
    world.poly("push", "f")
    world.rewind("api")
    for command in ("sync", "push", "undo"):
        world.poly(command, "f")
    world.collect_garbage(api)
    world.poly("pull", "f")
    assert not (member / "key").exists()


def test_a_merged_member_pulls_the_work_that_went_on_elsewhere(world, member):
    world.commit(member, {"code": "1"})
    world.poly("push", "f")
    world.land("api", "f")
    world.upstream("api", {"later": "1"}, "f")
    assert world.next_step("f", "--fetch") == "git poly pull f -r api"
    world.poly("sync", "f")
    assert (member / "later").exists()
