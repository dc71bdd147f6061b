"""A file that we copied is not published, wherever it has gone and whichever set has it now."""

import shutil

import pytest

from support.world import write

SECRET = "TOKEN=secret\n"


@pytest.fixture
def member(world):
    """Only its exact path is ignored."""
    api = world.repo("api", {".gitignore": "/svc/.env\n", "svc/code": "1"})
    write(api / "svc/.env", SECRET)
    return world.new("f") / "api"


@pytest.fixture(
    params=[
        "git mv svc service && echo PORT=1 >> service/.env",
        "cp -R svc service",
        "mv svc/.env saved",
    ]
)
def exposed(world, member, request):
    world.run("sh", "-c", request.param, cwd=member)
    return member


def test_commit_refuses_it_at_another_path(world, exposed):
    assert "may be secret" in world.poly("commit", "-Am", "m", cwd=exposed, code=5).stderr
    world.git(exposed, "add", "-A")
    assert "may be secret" in world.poly("commit", "-m", "m", cwd=exposed, code=5).stderr


@pytest.mark.parametrize("steps", ["git add -A", "git add -A && git commit -qm all"])
def test_status_names_it_once_git_has_it(world, exposed, steps):
    world.run("sh", "-c", steps, cwd=exposed)
    assert "may be secret, and is staged or committed" in world.poly("status", "f").stdout
    assert world.next_step("f") == "git poly doctor"
    assert "which git poly put there, is " in world.poly("doctor", code=1).stdout


def test_push_refuses_it_at_another_path(world, exposed):
    world.git(exposed, "add", "-A")
    world.git(exposed, "commit", "-qm", "all")
    assert "may be secret" in world.poly("push", "f", code=5).stderr
    assert "is in commit" in world.poly("doctor", "--no-fetch", code=1).stdout


def test_diff_does_not_show_it_at_another_path(world, exposed):
    assert SECRET not in world.poly("diff", "f").stdout


def test_the_next_step_ignores_it_in_its_moved_folder(world, member):
    world.git(member, "mv", "svc", "service")
    world.run("sh", "-c", world.next_step("f"))
    assert world.status(member) == "R  svc/code -> service/code"


def test_an_example_file_goes_in_once_the_secrets_are_out_of_it(world, member):
    shutil.copy(member / "svc/.env", member / ".env.example")
    assert "take the secrets out" in world.poly("doctor", "--fix", code=1).stdout
    write(member / ".env.example", "TOKEN=\n")
    world.poly("commit", "-Am", "m", cwd=member)
    world.poly("push", "f")


def test_content_that_the_base_has_is_no_secret(world):
    write(world.repo("api", {".env.example": "MODE=development"}) / ".env", "MODE=development")
    member = world.new("f") / "api"
    write(member / "other/.env.example", "MODE=development")
    world.poly("commit", "-Am", "m", cwd=member)


@pytest.fixture
def committed(world, member):
    world.commit(member, {"svc/.env": SECRET})
    return member


def test_push_refuses_it_in_a_new_set_on_that_branch(world, committed):
    world.poly("rm", "f", "-y")
    world.poly("prune", "--trash", "-y")
    world.new("f", "--existing")
    assert "may be secret" in world.poly("push", "f", code=5).stderr


def test_push_refuses_it_in_a_set_on_top(world, committed):
    world.commit(world.new("g", "--base", "f") / "api", {"x": "1"})
    assert "may be secret" in world.poly("push", "g", code=5).stderr


def test_a_base_that_was_published_on_purpose_is_no_obstacle(world, committed):
    world.git(committed, "push", "-q", "origin", "f")
    world.commit(world.new("g", "--base", "f") / "api", {"svc/.env": "TOKEN=other"})
    world.poly("push", "g")


def test_an_ignored_file_that_we_never_copy_may_be_pushed(world):
    write(world.repo("api") / "build.log", "the same output")
    world.commit(world.new("f") / "api", {"build.log": "the same output"})
    world.poly("push", "f")
