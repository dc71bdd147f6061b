"""When `push` may replace commits on the remote, and what `next:` advises about them."""

import shlex

import pytest

from support.world import script, write


@pytest.fixture
def pushed(world, member):
    world.commit(member, {"code": "1", "key": "secret"}, "feature")
    world.poly("push", "f")
    return member


def amend(world, member):
    world.git(member, "rm", "-q", "key")
    world.git(member, "commit", "-q", "--amend", "--no-edit")


def follow_next(world):
    world.run(*shlex.split(world.next_step("f", "--fetch")))


def files_on_remote(world):
    return world.git(world.remote("api"), "ls-tree", "--name-only", "f").split()


def test_an_amend_needs_the_flag(world, pushed):
    amend(world, pushed)
    assert "--force-with-lease" in world.poly("push", "f", code=5).stderr


def test_an_amend_after_a_sync_needs_the_flag(world, pushed):
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    amend(world, pushed)
    world.poly("push", "f", code=5)


def test_a_reset_after_a_sync_needs_the_flag(world, pushed):
    first = world.head(pushed)
    world.commit(pushed, {"second": "1"})
    world.poly("push", "f")
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    world.git(pushed, "reset", "-q", "--hard", first)
    world.commit(pushed, {"third": "1"})
    world.poly("push", "f", code=5)


def test_the_flag_lists_what_leaves_with_its_author(world, pushed):
    amend(world, pushed)
    assert "feature (Test)" in world.poly("push", "f", "--force-with-lease").stdout
    assert "key" not in files_on_remote(world)


def test_the_flag_does_not_replace_a_commit_that_nobody_has_seen(world, pushed):
    amend(world, pushed)
    world.upstream("api", {"theirs": "1"}, "f")
    assert "upstream (Test)" in world.poly("push", "f", "--force-with-lease", code=5).stderr


def test_next_publishes_an_amend(world, pushed):
    amend(world, pushed)
    follow_next(world)
    assert "key" not in files_on_remote(world)


def test_next_keeps_both_an_amend_and_a_teammates_commit(world, pushed):
    amend(world, pushed)
    world.upstream("api", {"theirs": "1"}, "f")
    for _ in range(2):
        follow_next(world)
    assert "theirs" in files_on_remote(world)
    assert "key" not in files_on_remote(world)


def test_next_does_not_force_away_a_commit_that_was_dropped_here(world, pushed):
    world.commit(pushed, {"second": "1"}, "second")
    world.poly("push", "f")
    world.git(pushed, "reset", "-q", "--hard", "HEAD^")
    follow_next(world)
    assert "second" in files_on_remote(world)


def test_status_says_that_a_rebased_branch_needs_a_push(world, pushed):
    world.upstream("api", {"other": "1"})
    world.poly("sync", "f")
    assert "rebased, needs push" in world.poly("status", "f").stdout
    assert world.next_step("f") == "git poly push f"


def test_a_pre_push_hook_runs_once_in_any_language(world, member):
    world.commit(member, {"code": "1"})
    script(world.code / "api/.git/hooks/pre-push", f"echo x >> {world.base}/ran; exit 1")
    world.poly("push", "f", code=1, env={"LANGUAGE": "de"})
    assert (world.base / "ran").read_text() == "x\n"


def test_a_submodule_commit_has_to_be_pushed_first(world, member):
    world.repo("lib", register=False)
    world.git(member, "submodule", "-q", "add", world.remote("lib"), "lib")
    world.commit(member / "lib", {"fix": "1"})
    world.poly("commit", "--set", "f", "-a", "-m", "use the fix")
    refusal = world.json("push", "f", code=5)["error"]
    assert "nobody else can fetch" in refusal["message"]
    world.run(*shlex.split(refusal["hint"].partition(": ")[2]))
    world.poly("push", "f")


def test_a_file_that_we_copied_is_not_committed(world):
    write(world.repo("api") / ".env", "secret")
    world.git(world.new("f") / "api", "add", "-f", ".env")
    assert "may be secret" in world.poly("commit", "--set", "f", "-m", "all", code=5).stderr


def test_a_file_that_we_copied_is_not_pushed_in_any_commit(world):
    write(world.repo("api") / ".env", "secret")
    member = world.new("f") / "api"
    world.commit(member, {".env": "secret", "code": "1"})
    world.commit(member, {".env": None})
    assert "may be secret" in world.poly("push", "f", code=5).stderr


def test_a_copy_that_the_base_comes_to_unignore_is_not_committed(world):
    write(world.repo("api") / ".env", "secret")
    world.new("f")
    world.upstream("api", {".gitignore": "!.env\n"})
    world.poly("sync", "f")
    assert "commit" not in world.next_step("f")
    assert "secret" not in world.poly("diff", "f").stdout
    world.poly("commit", "--set", "f", "-A", "-m", "all", code=5)


def test_with_no_forge_next_shows_a_direct_merge_once_all_is_pushed(world, pushed):
    assert world.next_step("f") == "git poly merge f --direct --dry-run"
    follow_next(world)
