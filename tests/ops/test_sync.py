import json
import os
import shutil

import pytest

from support.world import script, write


@pytest.fixture
def folder(world):
    """api will conflict, web will not, and docs is a reference."""
    for name in ("api", "web", "docs"):
        world.repo(name)
    made = world.new("f", "--ref", "docs")
    for name in ("api", "web"):
        world.commit(made / name, {"README": "mine\n"})
    world.upstream("api", {"README": "theirs\n"})
    world.upstream("web", {"x": "1"})
    world.upstream("docs", {"x": "1"})
    return made


def heads(world, folder):
    return [world.head(folder / name) for name in ("api", "web", "docs")]


def test_dirty_members_are_refused_up_front(world, folder):
    before = heads(world, folder)
    world.config("rebase.autoStash", "true")
    write(folder / "web/README", "edited")
    assert "web: uncommitted changes in README" in world.poly("sync", "f", code=5).stderr
    assert heads(world, folder) == before
    assert world.git(folder / "web", "stash", "list") == ""


def test_an_ignored_file_that_the_base_now_tracks_is_not_overwritten(world, folder):
    world.upstream("web", {".env": "theirs"})
    mine = write(folder / "web/.env", "mine")
    assert ".env" in world.poly("sync", "f", code=5).stderr
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("how", [[], ["--merge"]])
def test_a_conflict_then_continue(world, folder, how):
    before = heads(world, folder)
    assert "would" in world.poly("sync", "f", "-n", *how).stdout
    assert heads(world, folder) == before
    assert world.repos_in("sync", "f", *how, code=5)["api"]["conflicts"] == ["README"]
    assert world.json("status", "f")["sets"][0]["next"] == "git poly sync f --continue"
    assert "--continue" in world.poly("sync", "f", code=5).stderr
    world.poly("sync", "f", "--continue", code=5)
    write(folder / "api/README", "both\n")
    world.git(folder / "api", "add", "README")
    world.poly("sync", "f", "--continue")
    assert [repo["behind"] for repo in world.repos_in("status", "f").values()] == [0, 0, 0]
    assert bool(world.git(folder / "api", "rev-list", "--merges", "HEAD")) == bool(how)
    assert not (folder / "docs/x").stat().st_mode & 0o222
    world.poly("sync", "f", "--continue", code=2)


@pytest.mark.parametrize("how", [[], ["--merge"]])
def test_abort_returns_every_member_and_keeps_edits(world, folder, how):
    before = [world.state(folder / name) for name in ("api", "web", "docs")]
    world.poly("sync", "f", *how, code=5)
    write(folder / "api/README", "an hour of resolving\n")
    os.utime(folder / "docs/x", (1, 1))
    world.poly("sync", "f", "--abort")
    assert [world.state(folder / name) for name in ("api", "web", "docs")] == before
    (rescued,) = world.root.glob(".poly/sets/f/members/api/rescued/*/README")
    assert rescued.read_text() == "an hour of resolving\n"


def test_abort_does_not_drop_later_commits(world, folder):
    world.poly("sync", "f", code=5)
    later = world.commit(folder / "web", {"later": "1"})
    assert "new work" in world.poly("sync", "f", "--abort", code=5).stderr
    assert world.head(folder / "web") == later


def test_a_rebase_that_was_finished_by_hand(world, folder):
    world.poly("push", "f")
    world.poly("sync", "f", code=5)
    write(folder / "api/README", "both\n")
    world.git(folder / "api", "add", "README")
    world.git(folder / "api", "rebase", "--continue")
    assert world.repos_in("push", "f")["api"]["action"] == "force"
    world.poly("sync", "f")


@pytest.mark.parametrize("more_work", [False, True])
def test_abort_after_a_rebase_that_was_finished_by_hand(world, folder, more_work):
    before = heads(world, folder)
    world.poly("sync", "f", code=5)
    world.git(folder / "api", "commit", "-qam", "resolved")
    world.git(folder / "api", "rebase", "--continue")
    if more_work:
        world.commit(folder / "api", {"later": "1"})
        before = heads(world, folder)
    world.poly("sync", "f", "--abort", code=5 if more_work else 0)
    assert heads(world, folder) == before


def test_a_rewritten_base_is_not_replayed(world):
    world.repo("api")
    world.upstream("api", {"first": "draft"}, "stacked")
    member = world.new("f", "--base", "stacked") / "api"
    world.commit(member, {"second": "1"})
    seed = world.teammate("api", "stacked")
    write(seed / "first", "final")
    world.git(seed, "commit", "-qa", "--amend", "--no-edit")
    world.git(seed, "push", "-qf", "origin", "stacked")
    world.poly("sync", "f")
    assert (member / "first").read_text() == "final"
    assert world.repos_in("status", "f")["api"]["ahead"] == 1


def test_a_member_that_was_squash_merged_is_left_alone(world):
    world.repo("api")
    member = world.new("f") / "api"
    world.commit(member, {"README": "one\n"})
    tip = world.commit(member, {"README": "two\n"})
    world.land("api", "f")
    assert "already merged" in world.poly("sync", "f").stdout
    assert world.head(member) == tip


class TestAll:
    @pytest.fixture
    def members(self, world):
        world.repo("api")
        made = {name: world.new(name) / "api" for name in ("one", "two")}
        world.upstream("api", {"README": "theirs\n"})
        return made

    def skipped(self, world, *args, **options):
        sets = world.json("sync", *args, **options)["sets"]
        return {each["name"]: each["skipped"] for each in sets}

    def test_it_syncs_the_clean_sets_and_names_the_rest(self, world, members):
        write(members["one"] / "draft")
        output = world.poly("sync", "--all").stdout
        assert "one is left alone: api has uncommitted changes" in output
        assert (members["one"] / "README").read_text() == "api\n"
        assert (members["two"] / "README").read_text() == "theirs\n"

    def test_a_set_with_an_agent_at_work_is_left_alone(self, world, members):
        script(world.bin / "claude", f"git poly sync --all --json > {world.base}/answer")
        world.poly("link", "one", "--no-setup")
        sets = json.loads((world.base / "answer").read_text())["sets"]
        assert {each["name"]: each["skipped"] for each in sets} == {
            "one": "claude is running there",
            "two": None,
        }

    def test_a_conflict_in_one_set_does_not_stop_the_next(self, world, members):
        world.commit(members["one"], {"README": "mine\n"})
        assert "git poly sync one --continue" in world.poly("sync", "--all", code=5).stderr
        assert (members["two"] / "README").read_text() == "theirs\n"

    def test_a_stack_is_synced_from_the_bottom(self, world, members):
        world.commit(members["one"], {"lower": "1"}, "lower")
        upper = world.new("upper", "--on", "one") / "api"
        world.commit(upper, {"upper": "1"}, "upper")
        world.poly("sync", "--all")
        assert world.subjects(upper, "HEAD") == ["upper", "lower", "upstream", "start"]

    def test_a_base_that_is_gone_gives_way_as_in_one_set(self, world, members):
        world.upstream("api", {"first": "1"}, "parent")
        child = world.new("child", "--base", "parent") / "api"
        world.commit(child, {"mine": "1"}, "mine")
        world.upstream("api", {"first": "1", "more": "1"})
        world.git(world.remote("api"), "branch", "-D", "parent")
        world.poly("sync", "--all")
        assert world.subjects(child, "origin/main..") == ["mine"]

    def test_a_dry_run_changes_nothing(self, world, members):
        assert "would" in world.poly("sync", "--all", "-n").stdout
        assert (members["two"] / "README").read_text() == "api\n"

    def test_an_unreachable_remote_changes_nothing(self, world, members):
        shutil.rmtree(world.remote("api"))
        assert "Nothing was changed" in world.poly("sync", "--all", code=4).stderr

    @pytest.mark.parametrize("words", [["one"], ["--continue"], ["--onto", "main"]])
    def test_it_takes_nothing_that_is_for_one_set(self, world, members, words):
        world.poly("sync", "--all", *words, code=2)

    def test_team_syncs_only_that_teams_sets(self, world, members):
        world.new("three", "--team", "crew")
        assert self.skipped(world, "--team", "crew") == {"three": None}
