import pytest

from support.world import write

POLYTREE = """\
root = "~/features/"
agent = "acme"
base = "origin/main"
subshell = false
backend = "Orca"

[[repos]]
path = "~/code/api/"
name = "backend"
base = "origin/dev"

[[repos]]
path = "~/code/web"
host = true

[agents.acme]
cmd = "acme --model fast"
attach = "--root {dir}"
env = { QUIET = "1" }
attach_if_exists = { README = "--doc {dir}/README" }
"""


def test_init_finds_repos_and_is_safe_to_repeat(world):
    api = world.repo("api", register=False)
    twin = world.repo("client work/api", register=False, remote=False)
    world.git(api, "worktree", "add", "-q", world.code / "api-hotfix")
    world.poly("init", "~/code/")
    once = (world.home / ".gitconfig").read_text()
    world.poly("init", cwd=world.code)
    assert (world.home / ".gitconfig").read_text() == once
    sources = {name: repo["source"] for name, repo in world.repos_in("new", "f").items()}
    assert sources == {"api": str(api), "client-work-api": str(twin)}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_init_imports_polytree(world, saved):
    world.repo("api", register=False)
    world.repo("web", register=False)
    world.upstream("api", {"x": "1"}, "dev")
    write(world.home / ".config/polytree/config.toml", saved(POLYTREE))
    world.poly("init", "--from-polytree")
    assert world.json("init", "--from-polytree")["config"] == []
    assert {("poly.terminal", "orca"), ("poly.subshell", "false")} <= set(world.settings())
    calls = world.recorder("acme")
    world.poly("new", "f", "--terminal", "inline")
    sibling = world.home / "features/f/backend"
    assert calls()[0]["argv"] == [
        "--model",
        "fast",
        "--root",
        str(sibling),
        "--doc",
        f"{sibling}/README",
    ]
    assert calls()[0]["env"]["QUIET"] == "1"
    assert calls()[0]["cwd"].endswith("/f/web")
    assert (sibling / "x").exists()


@pytest.mark.parametrize("content", ["root = [", "root = 3", "[[repos]]\nname = 'x'", b"\xff\xfe"])
def test_a_bad_polytree_file_writes_nothing(world, content):
    before = (world.home / ".gitconfig").read_text()
    write(world.home / ".config/polytree/config.toml", content)
    assert "config.toml" in world.poly("init", "--from-polytree", code=2).stderr
    assert (world.home / ".gitconfig").read_text() == before
