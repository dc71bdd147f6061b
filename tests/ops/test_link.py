import pytest

from support.world import write


def test_a_set_remembers_its_agent_and_a_flag_lasts_one_launch(world):
    world.pair()
    codex = world.recorder("codex", "sys.exit(7)")
    world.poly("new", "f", code=7)
    claude = world.recorder("claude")
    world.poly("link", "f", "--agent", "Claude", "--host", "web")
    world.poly("link", cwd=world.root / "f/web", code=7)
    assert [call["cwd"][-3:] for call in (*codex(), *claude())] == ["api", "api", "web"]


@pytest.mark.parametrize("install", ["auto", "npm run setup"])
def test_link_installs_only_what_is_due(world, install):
    world.repo("web", {"package-lock.json": "1"})
    world.config("poly.install", install)
    broken = write(world.base / "broken")
    calls = world.recorder("npm", f"print('the cause'); sys.exit(os.path.exists({str(broken)!r}))")
    agent = world.recorder("claude")
    error = world.poly("new", "f", code=1).stderr
    assert "the cause" in error
    assert "setup.log" in error
    assert not agent()
    assert world.repos_in("list")["web"]["stale"]
    world.poly("link", "f", "--no-setup")
    broken.unlink()
    assert world.repos_in("new", "f")["web"]["action"] == "retried"
    world.poly("link", "f")
    assert len(calls()) == 2
    assert not world.repos_in("status", "f")["web"]["stale"]
    write(world.root / "f/web/package-lock.json", "2")
    assert "stale" in world.poly("list").stdout
    world.poly("link", "f")
    assert len(calls()) == 3
    assert len(agent()) == 3
