import pytest

from support.world import write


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
    } <= set(world.settings())
    assert world.repos_in("new", "f")["my api"]["path"] == str(world.home / "sets/f/my api")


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
