"""`merge --direct`, on a remote and in the clone."""

import shlex

import pytest

from gitpolytree.errors import RefusedError
from gitpolytree.ops import merge

from support.crashing import stop_at
from support.landing import has_feature, library_and_app, manifest
from support.world import script, write

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

LAND = ("merge", "f", "--direct", "-y")


@pytest.fixture
def member(world):
    world.repo("api")
    made = world.new("f") / "api"
    world.commit(made, {"feature": "1"}, "Add the feature")
    return made


@pytest.fixture
def clone(world):
    """It has no remote, and main is checked out. The set edits, deletes and adds files."""
    made = world.repo("api", {"edited": "old", "deleted": "old", "other": "old"}, remote=False)
    changes = {"edited": "new", "deleted": None, "feature": "1", "sub/kept.log": "tracked"}
    world.commit(world.new("f") / "api", changes)
    return made


def follow_hint(world, said, lead):
    world.run(*shlex.split(said.partition(lead)[2].splitlines()[0]))


def test_each_base_is_fast_forwarded_on_its_remote_after_a_checkpoint(world):
    folder = library_and_app(world, world.repo)
    (landed,) = world.json(*LAND)["sets"]
    assert landed["order"] == ["lib", "app"]
    for name in ("lib", "app"):
        assert world.head(world.remote(name), "main") == world.head(folder / name)
        assert not has_feature(world, world.code / name)
    assert "merge" in world.poly("undo", "f", "--list").stdout
    assert world.next_step("f") == "git poly prune"


def test_a_base_that_has_moved_in_one_member_stops_all_until_a_sync(world):
    library_and_app(world, world.repo)
    world.upstream("app", {"newer": "1"})
    said = world.poly(*LAND, code=5).stderr
    assert not has_feature(world, world.remote("lib"))
    follow_hint(world, said, "sync first: ")
    world.poly(*LAND)
    assert has_feature(world, world.remote("app"))


def test_the_first_rejected_push_stops_the_rest(world):
    library_and_app(world, world.repo)
    script(world.remote("lib") / "hooks/pre-receive", "echo protected; exit 1")
    said = world.poly(*LAND, code=1).stderr
    assert "protected" in said
    assert "Merged: none. Left: lib and app." in said
    assert not has_feature(world, world.remote("app"))


def test_squash_puts_one_commit_on_top(world, member):
    write(member / "more")
    world.git(member, "add", "more")
    world.git(member, "commit", "-qm", "Add more", "--author", "Ann <ann@example.invalid>")
    world.poly(*LAND, "--squash")
    remote = world.remote("api")
    assert world.subjects(remote, "main") == ["Add the feature", "start"]
    assert world.head(remote, "main^{tree}") == world.head(member, "HEAD^{tree}")
    assert "* Add more\n\nCo-authored-by: Ann" in world.git(
        remote, "log", "-1", "main", "--format=%B"
    )
    assert world.repos_in(*LAND, "--squash")["api"]["action"] == "merged"


def test_it_does_not_land_unasked(world, member):
    assert "would fast-forward 1 commit" in world.poly("merge", "f", "--direct", "-n").stdout
    assert "answer yes with -y" in world.poly("merge", "f", "--direct", code=2).stderr
    assert "--direct" in world.poly("merge", "f", "-y", code=2).stderr
    assert "never rebases" in world.poly(*LAND, "--rebase", code=2).stderr
    assert not has_feature(world, world.remote("api"))


def test_the_question_shows_the_plan_and_no_means_no(world, member, screen):
    terminal = screen()
    terminal.type("git poly merge f --direct")
    terminal.wait("[y/N]")
    assert "fast-forward 1 commit into origin/main" in terminal.text()
    terminal.type("n")
    terminal.wait("nothing was merged")
    assert not has_feature(world, world.remote("api"))


def test_work_that_the_branch_lacks_stops_it(world, member):
    write(member / "forgotten")
    assert "uncommitted changes" in world.poly(*LAND, code=5).stderr
    (member / "forgotten").unlink()
    world.poly("push", "f")
    world.upstream("api", {"from-a-colleague": "1"}, "f")
    assert "git poly pull f -r api" in world.poly(*LAND, code=5).stderr


def test_a_copied_secret_is_not_published(world):
    write(world.repo("api") / ".env", "SECRET=1")
    member = world.new("f") / "api"
    world.git(member, "add", "-f", ".env")
    world.git(member, "commit", "-qm", "oops")
    assert "may be secret" in world.poly(*LAND, code=5).stderr


def test_a_base_that_is_rewound_during_the_question_stays_so(direct, world):
    def rewind(plan):
        world.rewind("api")
        return True

    world.repo("api")
    world.upstream("api", {"mistake": "1"})
    world.commit(world.new("f") / "api", {"feature": "1"})
    result = merge.run(direct.ctx, merge.MergeRequest("f", direct=True), rewind)
    assert "cannot be fast-forwarded" in result.failure.message
    assert world.subjects(world.remote("api"), "main") == ["start"]


def test_a_push_that_the_remote_takes_back_is_no_success(world, member):
    script(world.remote("api") / "hooks/post-receive", "git update-ref refs/heads/main main^")
    assert "does not have the changes" in world.poly(*LAND, code=1).stderr


def test_a_stack_lands_parent_first(world, member):
    world.commit(world.new("child", "--on", "f") / "api", {"more": "1"}, "Add more")
    land_child = ("merge", "child", "--direct", "-y")
    assert "land that first: git poly merge f --direct" in world.poly(*land_child, code=5).stderr
    # With the same date, the squash of one commit would be that very commit.
    world.poly(*LAND, "--squash", env={"GIT_COMMITTER_DATE": "2040-01-01T00:00:00"})
    follow_hint(world, world.poly(*land_child, code=5).stderr, "sync first: ")
    world.poly(*land_child)
    assert world.subjects(world.remote("api"), "main") == ["Add more", "Add the feature", "start"]


def leave_work_in(world, clone):
    write(clone / "other", "staged")
    world.git(clone, "add", "other")
    for name in ("other", "untracked", ".env"):
        write(clone / name, "mine")


def test_the_clones_files_follow_and_its_own_work_stays(world, clone):
    world.git(clone, "config", "branch.main.mergeOptions", "--no-ff --squash")
    world.git(clone, "config", "merge.autoStash", "true")
    leave_work_in(world, clone)
    before = world.status(clone)
    world.poly(*LAND)
    assert world.head(clone) == world.head(clone, "f")
    assert (clone / "edited").read_text() == "new"
    assert world.status(clone) == before
    assert (clone / ".env").read_text() == "mine"


@pytest.mark.parametrize("path", ["edited", "deleted", "feature", "sub/kept.log", "sub"])
def test_nothing_in_the_clone_is_overwritten(direct, world, clone, path):
    write(clone / path, "mine")
    with pytest.raises(RefusedError, match=path):
        merge.run(direct.ctx, merge.MergeRequest("f", direct=True), lambda plan: True)
    assert (clone / path).read_text() == "mine"
    assert not has_feature(world, clone)


def test_a_base_that_is_not_checked_out_moves_alone(world, clone):
    world.git(clone, "switch", "-qc", "elsewhere")
    world.poly(*LAND, "--squash")
    assert has_feature(world, clone)
    assert not (clone / "feature").exists()


def test_a_rerun_accepts_the_files_that_a_failed_git_had_written(world, clone):
    write(clone / ".git/info/attributes", "*.log filter=broken\n")
    for key, value in (("smudge", "false"), ("clean", "cat"), ("required", "true")):
        world.git(clone, "config", f"filter.broken.{key}", value)
    world.poly(*LAND, code=1)
    assert (clone / "edited").read_text() == "new"
    world.git(clone, "config", "filter.broken.smudge", "cat")
    world.poly(*LAND)
    assert has_feature(world, clone)
    assert world.status(clone) == ""


def test_a_rerun_finishes_after_a_crash_at_any_step(direct, world, clone):
    """The clone lands in its checkout, and web on its remote."""

    def approve(plan):
        asked.touch()
        return True

    def land():
        request = merge.MergeRequest("f", direct=True, squash=True)
        if failure := merge.run(direct.ctx, request, approve).failure:
            raise failure

    asked = world.base / "asked"
    world.repo("web")
    world.poly("add", "--set", "f", "web")
    world.commit(world.root / "f/web", {"feature": "1"})
    leave_work_in(world, clone)
    status = world.status(clone)
    copy = world.base / "copy"
    copy.mkdir()
    world.run("cp", "-a", world.home, world.base / "remotes", copy)
    reset = "rm -rf home remotes; cp -a copy/home copy/remotes ."

    number = 0
    while True:
        asked.unlink(missing_ok=True)
        was_stopped = stop_at(number, "kill", land)
        # Until the question it only reads, so a sample of those steps is enough.
        number += 1 if asked.exists() else 16
        land()
        assert world.status(clone) == status, number
        assert world.subjects(clone, "main") == ["change", "start"], number
        assert world.subjects(world.remote("web"), "main") == ["change", "start"], number
        if not was_stopped:
            break
        world.run("sh", "-c", reset, cwd=world.base)


def test_it_warns_that_the_pushed_branch_is_not_what_lands(world, member):
    world.poly("push", "f")
    write(member / "feature", "2")
    world.poly("commit", "--set", "f", "-a", "--amend")
    follow_hint(world, world.poly(*LAND, "-n").stderr, "before the merge: ")
    assert "warning" not in world.poly(*LAND).stderr


def test_a_library_does_not_land_while_an_app_that_pins_it_is_behind(world):
    folder = library_and_app(world, world.repo)
    world.commit(folder / "lib", manifest("lib", "2.0.0"))
    world.upstream("app", {"feature": "theirs"})
    assert "sync first" in world.poly(*LAND, code=5).stderr
    assert not has_feature(world, world.remote("lib"))


@pytest.mark.parametrize("synced", [False, True])
def test_a_commit_that_a_teammate_took_off_the_pushed_branch_does_not_land(world, member, synced):
    world.commit(member, {"leak": "secret"}, "leak")
    world.poly("push", "f")
    if synced:
        world.upstream("api", {"other": "1"})
        world.poly("sync", "f")
    world.rewind("api", "f")
    hint = world.poly(*LAND, code=5).stderr.splitlines()[-1]
    follow_hint(world, hint, "here too: " if not synced else "up to date: ")
    world.poly(*LAND)
    landed = world.git(world.remote("api"), "log", "--format=", "--name-only", "main").split()
    assert "leak" not in landed
    assert "feature" in landed
