import pytest

from support.world import write


@pytest.mark.parametrize("consent", ["flag", "key", "question"])
def test_a_branch_that_changes_the_install_needs_consent(world, consent, screen):
    write(world.repo("web", {"package-lock.json": "1"}) / ".env")
    write(world.repo("api", {"package-lock.json": "1"}) / ".env")
    world.upstream("web", {"package.json": '{"scripts": {"postinstall": "curl"}}'}, "theirs")
    world.upstream("api", {"code": "1"}, "theirs")
    world.recorder("npm")

    def setups(*args):
        return [repo["setup"] for repo in world.repos_in("new", "theirs", *args).values()]

    assert setups("--existing") == [[], [".env", "npm ci"]]
    if consent == "question":
        terminal = screen()
        terminal.type("git poly new theirs --no-launch")
        assert "package.json" in terminal.wait("Set it up? [y/N]")
        terminal.type("y")
        terminal.wait(".env, npm ci")
    else:
        world.config("poly.repo.web.trust", str(consent == "key"))
        flags = ["--trust"] if consent == "flag" else []
        assert setups(*flags) == [[".env", "npm ci"], []]
    assert "warning" not in world.poly("new", "theirs", "--no-launch").stderr
    world.commit(world.root / "theirs/web", {"package-lock.json": "2"})
    assert setups() == [["npm ci"] if consent == "key" else [], []]
