import pytest

from support.world import script, write


@pytest.fixture
def edited(folder):
    """Nothing is staged. Both repos have an edit, and web has a new file."""
    write(folder / "api/README", "1")
    write(folder / "web/README", "1")
    write(folder / "web/new")
    return folder


def test_with_nothing_staged_it_suggests_a_flag(world, edited):
    assert "-a" in world.poly("commit", "-m", "m", cwd=edited, code=1).stderr


def test_a_rejected_commit_is_named_and_a_rerun_finishes(world, edited):
    hook = script(world.code / "web/.git/hooks/pre-commit", "echo not yet; exit 1")
    error = world.poly("commit", "-a", "-m", "-dash $(x)", "-m", "Body.", cwd=edited, code=1).stderr
    assert "not yet" in error
    assert "Committed in api." in error
    assert world.git(edited / "api", "log", "-1", "--format=%B") == "-dash $(x)\n\nBody."

    hook.unlink()
    assert world.poly("commit", "-Am", "m", cwd=edited).stdout.split()[:2] == ["web", "committed"]
    assert world.status(edited / "web") == ""


def test_core_ignorestat_hides_no_edit(world):
    world.repo("api")
    world.config("core.ignoreStat", "true")
    member = world.new("f") / "api"
    for content in ("first edit", "second, longer edit"):
        write(member / "README", content)
        assert "commit" in world.next_step("f")
        world.poly("commit", "-a", "-m", "m", cwd=member)
        assert world.git(member, "show", "HEAD:README") == content


def test_a_file_that_the_user_marked_as_unchanged_stays_out(world, edited):
    world.git(edited / "api", "update-index", "--assume-unchanged", "README")
    assert world.repos_in("commit", "-a", "-m", "m", cwd=edited)["api"]["commit"] is None


def test_amend_changes_only_members_with_something_to_add(world, ahead):
    untouched = world.head(ahead / "web")
    write(ahead / "api/x", "2")
    world.poly("commit", "--amend", "-a", cwd=ahead)
    assert world.subjects(ahead / "api", "origin/main..") == ["change"]
    assert world.git(ahead / "api", "show", "HEAD:x") == "2"
    assert world.head(ahead / "web") == untouched


def test_push_needs_no_flag_after_amends(world, ahead):
    world.poly("push", "f")
    for content in ("2", "33"):
        write(ahead / "api/x", content)
        world.poly("commit", "--amend", "-a", cwd=ahead)
    world.poly("push", "f")
    assert world.head(world.remote("api"), "f") == world.head(ahead / "api")


def test_an_amend_gives_no_right_to_overwrite_a_teammate(world, ahead):
    world.poly("push", "f")
    theirs = world.upstream("api", {"theirs": "1"}, branch="f")
    write(ahead / "api/x", "2")
    world.poly("commit", "--amend", "-a", cwd=ahead)
    world.poly("push", "f", code=5)
    assert world.head(world.remote("api"), "f") == theirs


def test_nothing_is_amended_if_a_member_has_no_commit_of_its_own(world, ahead):
    before = world.head(ahead / "api")
    write(ahead / "api/x", "2")
    write(ahead / "docs/README", "2")
    assert "of its own" in world.poly("commit", "--amend", "-a", cwd=ahead, code=5).stderr
    assert world.head(ahead / "api") == before


def test_a_teammates_commit_is_not_amended(world, ahead):
    world.poly("push", "f")
    seed = world.teammate("api", "f")
    world.git(seed, "config", "user.email", "other@example.invalid")
    world.upstream("api", {"theirs": "1"}, branch="f")
    world.poly("pull", "f")
    write(ahead / "api/x", "2")
    world.poly("commit", "--amend", "-a", cwd=ahead, code=5)


def test_a_merged_commit_is_not_amended(world, ahead):
    world.land("api", "f")
    world.git(ahead / "api", "fetch", "-q")
    write(ahead / "api/x", "2")
    assert "merged" in world.poly("commit", "--amend", "-a", cwd=ahead, code=5).stderr


def test_amend_rewords_only_a_member_that_is_named(world, ahead):
    world.poly("commit", "--amend", "-m", "better", cwd=ahead, code=1)
    world.poly("commit", "--amend", "-m", "better", "-r", "api", cwd=ahead)
    assert world.subjects(ahead / "api", "origin/main..") == ["better"]


def test_undo_takes_an_amend_back(world, ahead):
    write(ahead / "api/x", "2")
    before = world.state(ahead / "api")
    world.poly("commit", "--amend", "-a", cwd=ahead)
    world.poly("undo", "f")
    assert world.state(ahead / "api") == before


def typing(world, line):
    """The environment of a user whose editor puts this line at the top."""
    body = f"""{{ echo '{line}'; cat "$1"; }} > "$1.new"; mv "$1.new" "$1\""""
    return {"GIT_EDITOR": f"'{script(world.base / 'my editor', body)}'"}


def test_one_edited_message_serves_every_member(world, edited):
    world.poly("commit", "-a", cwd=edited, env=typing(world, "Typed"))
    for name in ("api", "web"):
        assert world.git(edited / name, "log", "-1", "--format=%B") == "Typed"


def test_the_editor_follows_core_commentchar(world, edited):
    world.config("core.commentChar", ";")
    world.poly("commit", "-a", cwd=edited, env=typing(world, "#12 Typed"))
    assert world.git(edited / "api", "log", "-1", "--format=%B") == "#12 Typed"


@pytest.mark.parametrize(("editor", "code"), [("true", 2), ("false", 1), ("", 2)])
def test_without_a_message_nothing_is_committed(world, edited, editor, code):
    world.poly("commit", "-a", cwd=edited, env={"GIT_EDITOR": editor}, code=code)
    assert world.subjects(edited / "api", "origin/main..") == []


def test_a_typed_message_is_offered_again_after_a_failure(world, edited):
    hook = script(world.code / "web/.git/hooks/pre-commit", "exit 1")
    world.poly("commit", "-a", cwd=edited, env=typing(world, "Typed"), code=1)
    hook.unlink()
    world.poly("commit", "-a", cwd=edited)
    assert world.subjects(edited / "web", "origin/main..") == ["Typed"]
