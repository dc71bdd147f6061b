import json

import pytest

from support.world import script, write


def test_the_editor_workspace_follows_the_members_and_keeps_the_users_settings(world, agent_set):
    path = agent_set / "f.code-workspace"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"settings": {"a": 1}}))
    world.repo("tools")
    world.poly("add", "tools", cwd=agent_set)
    world.poly("rm", "-r", "web", "-y", cwd=agent_set)
    assert json.loads(path.read_text()) == {
        "folders": [{"path": name} for name in ("api", "docs", "tools")],
        "settings": {"a": 1},
    }


@pytest.fixture
def api(world):
    """A clone that has the root inside it."""
    clone = world.repo("api")
    world.root = clone / "my sets"
    world.config("poly.root", world.root)
    return clone


def test_a_root_inside_a_clone_stays_out_of_its_status(world, api):
    world.new("f")
    assert world.status(api) == ""


def test_the_users_own_files_in_that_root_still_show(world, api):
    world.new("f")
    write(world.root / "notes")
    assert world.status(api) == '?? "my sets/notes"'


def test_a_root_inside_a_checkout_of_dotfiles_stays_out_of_its_status(world):
    world.repo("api")
    world.git(world.home, "init", "-q")
    before = world.status(world.home)
    world.new("f")
    assert world.status(world.home) == before


def test_a_refused_set_leaves_the_clones_status_clean(world, api):
    world.poly("new", "f", "--base", "nowhere", "--no-launch", code=3)
    assert world.status(api) == ""


def test_an_undone_set_takes_its_entry_with_it(world, api):
    script(api / ".git/hooks/post-checkout", "exit 1")
    world.poly("new", "f", "--no-launch", code=1)
    assert world.status(api) == ""
    assert "sets/f/" not in (api / ".git/info/exclude").read_text()


def test_files_of_other_sets_and_of_the_trash_are_not_taken_for_the_clones(world, api):
    write(api / ".env")
    write(world.new("live") / ".env")
    world.new("removed")
    world.poly("rm", "removed", "-y")
    assert world.repos_in("new", "f")["api"]["setup"] == [".env"]
