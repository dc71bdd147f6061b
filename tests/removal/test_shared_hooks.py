"""A clone's git hooks that point into a member."""

import pytest

from support.world import script


@pytest.fixture(params=["link", "script", "setting"])
def hook(world, folder, request):
    """What the warning calls it."""
    api = world.code / "api"
    target = script(folder / "api/node_modules/hooks/pre-commit", "true")
    if request.param == "setting":
        world.git(api, "config", "core.hooksPath", target.parent)
        return "core.hooksPath"
    if request.param == "link":
        (api / ".git/hooks/pre-commit").symlink_to(target)
    else:
        script(api / ".git/hooks/pre-commit", f'exec "{target}"')
    return "~/code/api/.git/hooks/pre-commit"


@pytest.mark.parametrize(
    "command", [("rm", "f", "-y"), ("rm", "f", "-n"), ("prune", "--older-than", "0", "-y")]
)
def test_it_is_named_before_the_member_goes(world, hook, command):
    assert hook in world.poly(*command).stderr


def test_doctor_reports_it_once_it_dangles(world, hook):
    world.poly("doctor")
    world.poly("rm", "f", "-y")
    assert hook in world.poly("doctor", code=1).stdout


def test_a_path_that_only_begins_alike_is_not_named(world, folder):
    script(world.code / "api/.git/hooks/pre-commit", f"exec {folder}/api-tools/check")
    assert "hook" not in world.poly("rm", "f", "-n").stderr
