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


def values(world, **options):
    return [(v["key"], v["value"]) for v in world.json("config", **options)["config"]]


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
    assert {("poly.terminal", "orca"), ("poly.subshell", "false")} <= set(values(world))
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


def test_config_as_people_type_it(world):
    world.repo("my api", register=False, remote=False)
    extra = (
        '[POLY]\r\n\tRepo = "../code/my api/ "\r\n\tROOT = ~/sets/\r\n\tSandbox = NONE\r\n'
        "\tsubshell = No\r\n\tagentcommits\r\n"
    )
    world.config("include.path", write(world.home / "conf/poly", extra))
    assert {
        ("poly.sandbox", "none"),
        ("poly.subshell", "false"),
        ("poly.agentCommits", "true"),
    } <= set(values(world))
    assert world.repos_in("new", "f")["my api"]["path"] == str(world.home / "sets/f/my api")


def test_config_names_the_file_of_each_value(world):
    api = world.repo("api")
    world.git(api, "config", "poly.install", "off")
    rows = [tuple(v.values()) for v in world.json("config")["config"]]
    assert ("poly.repo", str(api), str(world.home / ".gitconfig")) in rows
    assert ("poly.repo.api.install", "off", str(api / ".git/config")) in rows
    assert ("poly.trashDays", "30", "default") in rows


def test_include_if_applies_to_its_repo_wherever_the_user_stands(world):
    api, web = world.pair()
    world.config(
        f"includeIf.gitdir:{web}/.path", write(world.home / "web.conf", "[poly]\nreadOnly = yes\n")
    )
    for number, cwd in enumerate((world.home, api, web)):
        repos = world.repos_in("new", f"f{number}", cwd=cwd)
        assert [repo["reference"] for repo in repos.values()] == [False, True]


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("poly.sandbx", "os", "did you mean poly.sandbox?"),
        ("poly.repo.api.postCreat", "x", "did you mean poly.repo.api.postCreate?"),
        ("poly.repos.api.sandbox", "os", "did you mean poly.repo.api.sandbox?"),
        ("poly.api.sandbox", "os", "did you mean poly.repo.api.sandbox?"),
        ("poly.sandbox", "dokcer", "did you mean 'docker'?"),
        ("poly.subshell", "maybe", "true or false"),
        ("poly.jobs", "-1", "a whole number"),
        ("poly.remote", "orign", "did you mean 'origin'?"),
        ("poly.env", "no equals", "not KEY=value"),
        ("poly.branchTemplate", "{nam}", "unknown field {nam}"),
    ],
)
def test_mistakes_are_errors_that_name_the_cause(world, key, value, said):
    api = world.repo("api")
    world.git(world.home, "config", "--global", "--", key, value)
    assert said in world.poly("new", "f", "--no-launch", code=2).stderr
    assert world.worktrees(api) == []


def test_any_other_unknown_key_is_one_warning(world):
    world.pair()
    world.config("poly.colourScheme", "x")
    assert world.poly("new", "f", "--no-launch").stderr.count("poly.colourscheme") == 1


def test_a_tracked_file_cannot_set_our_commands(world):
    world.repo("api", {".gitconfig": "[poly]\npostCreate = touch ~/ran\n"})
    world.new("f")
    assert not (world.home / "ran").exists()
