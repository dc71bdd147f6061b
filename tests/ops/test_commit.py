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


@pytest.mark.parametrize("staged", [False, True])
def test_a_nested_repo_is_refused(world, ahead, staged):
    world.git(ahead / "api", "init", "-q", "tools/ui")
    world.commit(ahead / "api/tools/ui", {"index.js": "1"})
    if staged:
        world.git(ahead / "api", "add", "-A")
    refusal = world.poly("commit", "--set", "f", "-A", "-m", "all", code=5).stderr
    assert "tools/ui is a nested repo" in refusal
