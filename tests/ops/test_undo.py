import os
import shutil

import pytest

from support.world import script, write

MEMBERS = ("api", "web")


def checkpoint(world):
    """Every launch takes one."""
    script(world.bin / "claude", "true")
    world.poly("link", "f", "--no-setup")


def checkpoints(world):
    return world.json("undo", "f", "--list")["sets"][0]["checkpoints"]


def states(world, folder):
    return [world.state(folder / name) for name in MEMBERS]


def destroy(world, member):
    world.git(member, "reset", "-q", "--hard", "origin/main")
    world.git(member, "clean", "-qfdx")


@pytest.fixture
def folder(world, ahead):
    """Each member has a commit, and every kind of uncommitted work."""
    for name in MEMBERS:
        member = ahead / name
        write(member / "staged", "in the index")
        world.git(member, "add", "staged")
        write(member / "staged", "edited again")
        write(member / "README", "edited\r\n")
        (member / "x").unlink()
        write(member / "new/deep/tool", "untracked", 0o750)
        (member / "link").symlink_to("README")
        write(member / "announced")
        world.git(member, "add", "-N", "announced")
        write(member / ".env", "secret", 0o600)
    return ahead


def test_work_that_was_reset_and_cleaned_comes_back_in_every_repo(world, folder):
    before = states(world, folder)
    checkpoint(world)
    for name in MEMBERS:
        destroy(world, folder / name)
    world.collect_garbage(world.code / "api", world.code / "web")
    world.poly("undo", "f")
    assert states(world, folder) == before


def test_the_clone_gains_no_uncommitted_content(world, folder):
    before = world.git(folder / "api", "count-objects", "-v")
    checkpoint(world)
    assert world.git(folder / "api", "count-objects", "-v") == before


def test_an_undo_can_be_taken_back(world, folder):
    checkpoint(world)
    world.commit(folder / "api", {"later": "1"})
    write(folder / "web/notes.log", "later")
    later = states(world, folder)
    redo = world.json("undo", "f")["sets"][0]["redo"]
    assert not (folder / "web/notes.log").exists()
    world.poly("undo", "f", "--to", redo)
    assert states(world, folder) == later


def test_again_goes_further(world, ahead):
    for version in "123":
        checkpoint(world)
        write(ahead / "api/x", f"version {version}")
    for expected in ("version 2", "version 1", "1"):
        world.poly("undo", "f")
        assert (ahead / "api/x").read_text() == expected
    world.poly("undo", "f", code=3)


def test_an_unchanged_set_gets_no_new_checkpoint(world, folder):
    checkpoint(world)
    checkpoint(world)
    assert [each["reason"] for each in checkpoints(world)] == ["launch"]


def test_one_member_alone(world, folder):
    checkpoint(world)
    for name in MEMBERS:
        destroy(world, folder / name)
    world.poly("undo", "f", "-r", "web")
    assert [(folder / name / ".env").exists() for name in MEMBERS] == [False, True]


def test_a_dry_run_changes_nothing(world, folder):
    checkpoint(world)
    destroy(world, folder / "api")
    before = states(world, folder)
    assert "Would go back" in world.poly("undo", "f", "-n").stdout
    assert states(world, folder) == before
    assert len(checkpoints(world)) == 1


@pytest.mark.parametrize("path", ["large.log", "node_modules/lib/index.js"])
@pytest.mark.parametrize("made", ["before", "after"])
def test_what_is_left_out_is_never_touched(world, ahead, path, made):
    file = ahead / "api" / path
    if made == "before":
        write(file, b"0" * (2 << 20))
    checkpoint(world)
    write(file, b"1" * (2 << 20))
    write(ahead / "api/x", "edited")
    world.poly("undo", "f")
    assert file.read_bytes() == b"1" * (2 << 20)


def test_a_file_that_has_grown_too_large_to_save_is_named_and_kept(world, ahead):
    file = write(ahead / "api/notes.log", "small")
    checkpoint(world)
    write(file, b"1" * (2 << 20))
    assert "notes.log" in world.poly("undo", "f").stderr
    assert file.stat().st_size == 2 << 20


def test_a_link_in_the_place_of_a_folder_is_not_written_through(world, ahead):
    write(ahead / "api/folder/file", "mine")
    checkpoint(world)
    outside = write(world.base / "outside/file", "not ours")
    world.run("rm", "-r", ahead / "api/folder")
    os.symlink(outside.parent, ahead / "api/folder")
    world.poly("undo", "f")
    assert outside.read_text() == "not ours"
    assert (ahead / "api/folder/file").read_text() == "mine"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_hidden_edit_comes_back(world, ahead, flag):
    world.git(ahead / "api", "update-index", flag, "README")
    write(ahead / "api/README", "hidden")
    before = world.state(ahead / "api")
    checkpoint(world)
    write(ahead / "api/README", "overwritten")
    world.poly("undo", "f")
    assert world.state(ahead / "api") == before


def test_a_deleted_branch_comes_back(world, ahead):
    before = world.state(ahead / "api")
    checkpoint(world)
    world.git(ahead / "api", "switch", "-q", "--detach", "origin/main")
    world.git(ahead / "api", "branch", "-qD", "f")
    world.poly("undo", "f")
    assert world.state(ahead / "api") == before


def test_a_branch_that_was_switched_to_is_not_moved(world, ahead):
    checkpoint(world)
    world.git(ahead / "api", "switch", "-qc", "other")
    tip = world.commit(ahead / "api", {"other": "1"})
    world.poly("undo", "f")
    assert world.head(ahead / "api", "other") == tip
    assert world.git(ahead / "api", "branch", "--show-current") == "f"


def test_a_sync_is_taken_back_with_its_base(world, ahead):
    world.upstream("api", {"dev": "1"}, "dev")
    before = world.state(ahead / "api")
    world.poly("sync", "f", "-r", "api", "--onto", "dev")
    assert world.repos_in("undo", "f")["api"]["base"] == "origin/main"
    assert world.state(ahead / "api") == before


def test_a_sync_with_a_conflict_is_taken_back_whole(world, ahead):
    before = states(world, ahead)
    world.upstream("api", {"x": "theirs"})
    world.upstream("web", {"other": "1"})
    world.poly("sync", "f", code=5)
    world.git(ahead / "api", "add", "x")
    world.poly("sync", "f", "--continue")
    world.poly("undo", "f")
    assert states(world, ahead) == before


def test_an_abort_is_taken_back_to_the_conflict(world, ahead):
    world.upstream("api", {"x": "theirs"})
    world.poly("sync", "f", code=5)
    write(ahead / "api/x", "half resolved")
    before = states(world, ahead)
    world.poly("sync", "f", "--abort")
    world.poly("undo", "f")
    assert states(world, ahead) == before
    world.git(ahead / "api", "add", "x")
    world.poly("sync", "f", "--continue")


def test_it_says_when_the_remote_keeps_what_it_takes_back(world, ahead):
    checkpoint(world)
    world.commit(ahead / "api", {"later": "1"})
    world.poly("push", "f")
    assert "the remote keeps 1 pushed commit" in world.poly("undo", "f").stderr


def test_a_checkpoint_outlives_a_purge_of_the_base(world):
    clone = world.repo("api")
    world.upstream("api", {"purged": "1"})
    member = world.new("f") / "api"
    world.commit(member, {"mine": "1"})
    checkpoint(world)
    before = world.state(member)
    world.rewind("api")
    world.poly("sync", "f")
    world.git(member, "update-ref", "-d", "ORIG_HEAD")
    world.collect_garbage(clone)
    world.poly("undo", "f")
    assert world.state(member) == before


def test_checkpoints_go_to_the_trash_and_back(world, folder):
    checkpoint(world)
    destroy(world, folder / "api")
    world.poly("rm", "f", "-fy")
    world.poly("restore", "f")
    world.poly("undo", "f")
    assert (folder / "api/.env").read_text() == "secret"


def test_checkpoints_expire_with_their_content(world, folder):
    checkpoint(world)
    world.config("poly.trashDays", "0")
    for name in MEMBERS:
        destroy(world, folder / name)
    checkpoint(world)
    assert [each["id"] for each in checkpoints(world)] == ["2"]
    assert list(world.root.glob(".poly/sets/f/members/*/checkpoints/files/*")) == []


def test_an_unknown_checkpoint_is_not_found(world, ahead):
    world.poly("undo", "f", "--to", "../record", code=3)


def test_diff_since_shows_only_what_came_after(world, folder):
    checkpoint(world)
    write(folder / "api/new/deep/tool", "changed")
    write(folder / "api/.env", "another secret")
    world.commit(folder / "web", {"later": "1"})
    listed = world.poly("diff", "f", "--since", "1", "--name-only").stdout
    assert listed.split() == ["api/new/deep/tool", "web/later"]


def test_a_member_that_was_deleted_and_made_again_gets_its_work_back(world, folder):
    before = states(world, folder)
    checkpoint(world)
    shutil.rmtree(folder / "api")
    world.new("f")
    assert "api/new/deep/tool" in world.poly("diff", "f", "--since", "1", "--name-only").stdout
    world.poly("undo", "f")
    assert states(world, folder) == before


def test_it_names_a_member_that_the_checkpoint_lacks(world, folder):
    checkpoint(world)
    world.repo("extra")
    world.poly("add", "extra", "--set", "f")
    assert "has nothing of extra" in world.poly("undo", "f", "--to", "1").stderr


def test_the_list_counts_the_files_changed_since_the_checkpoint_before(world, folder):
    checkpoint(world)
    write(folder / "api/one")
    write(folder / "web/two")
    checkpoint(world)
    assert checkpoints(world)[0]["changes"] == 2


def test_a_tracked_folder_that_became_a_loop_of_links(world, ahead):
    world.commit(ahead / "api", {"src/file": "1"})
    shutil.rmtree(ahead / "api/src")
    (ahead / "api/src").symlink_to("src")
    checkpoint(world)
    assert len(checkpoints(world)) == 1


@pytest.mark.parametrize("how", ["attribute", "autocrlf"])
def test_line_ends_that_a_checkout_would_change_come_back(world, how):
    attributes = {".gitattributes": "run.sh eol=crlf\n"} if how == "attribute" else {}
    api = world.repo("api", {"run.sh": "a\n"} | attributes)
    world.git(api, "config", "core.autocrlf", str(how == "autocrlf"))
    member = world.new("f") / "api"
    write(member / "run.sh", "a\n")
    world.git(member, "add", "run.sh")
    checkpoint(world)
    (member / "run.sh").unlink()
    destroy(world, member)
    assert (member / "run.sh").read_bytes() == b"a\r\n"
    world.poly("undo", "f")
    assert (member / "run.sh").read_bytes() == b"a\n"
