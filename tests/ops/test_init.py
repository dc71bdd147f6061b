import pytest

from support.world import linux_only, write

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


TWO_REPOS = '[[repos]]\npath = "~/code/api"\n{api}\n[[repos]]\npath = "~/code/web"\n{web}\n'


@pytest.fixture
def imported(world):
    """Imports a config.toml with the repos api and web, and with the given lines."""
    for name in ("api", "web"):
        world.repo(name, register=False, remote=False)

    def run(top="", api="", web="", **options):
        content = f"{top}\n{TWO_REPOS.format(api=api, web=web)}"
        write(world.home / ".config/polytree/config.toml", content)
        return world.poly("init", "--from-polytree", **options)

    return run


@pytest.mark.parametrize(
    ("backend", "terminal"),
    [("", "orca"), ('backend = "auto"', "orca"), ('backend = "git"', "inline")],
)
def test_with_orca_installed_the_auto_backend_is_orca(world, imported, backend, terminal):
    world.recorder("orca-ide")
    world.recorder("orca")
    imported(backend)
    assert ("poly.terminal", terminal) in world.settings()


def test_without_orca_the_auto_backend_sets_no_terminal(world, imported):
    imported('backend = "auto"')
    assert ("poly.terminal", "inline") in world.settings()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ({"top": 'backend = "orka"'}, "backend is 'orka'"),
        ({"top": 'root = "$NOWHERE/sets"'}, "$NOWHERE is not set"),
        ({"top": 'agent = "a\\u0000b"'}, "NUL"),
        ({"top": 'agents.acme.env = { "MY NAME" = "1" }'}, "cannot name a variable"),
        ({"web": 'host = "false"'}, "host is not true or false"),
        ({"web": 'name = "a/b"'}, "cannot name a member"),
    ],
)
def test_a_setting_that_makes_no_sense_stops_the_import(world, imported, lines, cause):
    before = (world.home / ".gitconfig").read_text()
    assert cause in imported(**lines, code=2).stderr
    assert (world.home / ".gitconfig").read_text() == before


def test_of_several_hosts_the_first_is_used_with_a_warning(world, imported):
    assert "warning: api and web" in imported(api="host = true", web="host = true").stderr
    assert ("poly.host", "api") in world.settings()


def test_the_first_repo_stays_the_host_when_another_is_configured_before_it(world, imported):
    world.config("poly.repo", world.code / "web")
    imported()
    assert world.json("new", "f")["sets"][0]["host"] == "api"


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ({"top": "subshel = false"}, "did you mean 'subshell'?"),
        ({"web": "root = '~/sets'"}, "'root' for the repo web"),
        ({"web": "orca = 'id:1'"}, "web: orca is left out"),
        ({"top": "agents.acme.model = 'fast'"}, "'model' for the agent acme"),
    ],
)
def test_a_setting_that_is_left_out_is_named(imported, lines, named):
    assert named in imported(**lines).stderr


def test_a_value_that_is_replaced_is_named(world, imported):
    world.config("poly.agent", "codex")
    assert "poly.agent changes from 'codex' to 'claude'" in imported('agent = "claude"').stderr


def test_a_base_follows_its_repo_to_the_name_that_it_has_already(world, imported):
    world.config("poly.repo.backend.path", world.code / "api")
    imported(api='base = "dev"')
    assert ("poly.repo.backend.base", "dev") in world.settings()


@linux_only
def test_a_name_that_the_locale_cannot_encode_writes_nothing(world, imported):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    before = (world.home / ".gitconfig").read_text()
    assert "UTF-8 locale" in imported(web='name = "café"', env=ascii_only, code=2).stderr
    assert (world.home / ".gitconfig").read_text() == before


def test_a_file_gets_the_repos_that_git_config_has_already(world):
    api = world.repo("api")
    file = world.home / "new folder/repos"
    for _ in range(2):
        done = world.poly("init", world.code, "--file", file)
    assert world.git(world.home, "config", "-f", file, "--get-all", "poly.repo") == str(api)
    assert "include.path" in done.stderr
