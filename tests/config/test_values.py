"""Values as people type them do what was meant, or are refused with the cause."""

import json

import pytest

from support.world import write


def read_as(world, key, typed, **options):
    """The value that git poly makes of `git -c KEY=TYPED`."""
    answer = world.git(world.home, "-c", f"{key}={typed}", "poly", "config", "--json", **options)
    return next(row["value"] for row in json.loads(answer)["config"] if row["key"] == key)


@pytest.mark.parametrize("quoted", ["'{}'", '"{}"', "\u201c{}\u201d"])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("poly.root", "/srv/my sets"),
        ("poly.copy", "*.pem"),
        ("poly.network", "allow"),
        ("poly.jobs", "3"),
        ("poly.install", "off"),
    ],
)
def test_quotes_around_a_whole_value_are_taken_off(world, quoted, key, value):
    assert read_as(world, key, quoted.format(value)) == value


def test_single_quotes_in_a_file_are_taken_off(world):
    world.repo("api")
    world.config("include.path", write(world.home / "more", "[poly]\nroot = '~/my sets'\n"))
    assert world.repos_in("new", "f")["api"]["path"] == str(world.home / "my sets/f/api")


@pytest.mark.parametrize("command", ["'/my tools/setup'", "'a' && 'b'"])
def test_a_shell_command_keeps_its_quotes(world, command):
    assert read_as(world, "poly.postCreate", command) == command


@pytest.mark.parametrize("typed", ['NAME="My shop"', "NAME='My shop'", "'NAME=My shop'"])
def test_a_quoted_variable_reaches_the_env_file_without_its_quotes(world, typed):
    world.repo("api")
    world.config("poly.env", typed)
    member = world.new("f") / "api"
    assert world.run("sh", "-c", '. ./.env; echo "$NAME"', cwd=member).stdout == "My shop\n"


@pytest.mark.parametrize("typed", ["$HOME/sets", "${HOME}/sets", '"$HOME/sets"', "~/$KIND"])
def test_variables_in_a_path_are_expanded(world, typed):
    assert read_as(world, "poly.root", typed, env={"KIND": "sets"}) == str(world.home / "sets")


def test_a_dollar_in_the_name_of_a_real_folder_is_kept(world):
    folder = world.home / "a$HOME"
    folder.mkdir()
    assert read_as(world, "poly.root", folder / "sets") == str(folder / "sets")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("$NOWHERE/sets", "$NOWHERE is not set"),
        ("$(pwd)/sets", "only $NAME and ${NAME}"),
        ('"$HOME"/sets', "has a quote"),
        ("~/sets\rjobs = 4", "has a carriage return"),
        ("~no-such-user/sets", "there is no user"),
    ],
)
def test_a_path_that_cannot_be_expanded_makes_no_folder(world, typed, cause):
    world.repo("api")
    world.config("poly.root", typed)
    before = sorted(world.home.iterdir())
    assert cause in world.poly("new", "f", "--no-launch", code=2).stderr
    assert sorted(world.home.iterdir()) == before


@pytest.mark.parametrize(
    ("key", "entry"),
    [("poly.env", "MY NAME=x"), ("poly.env", "1ST=x"), ("poly.agent.claude.env", "MY-NAME=x")],
)
def test_a_name_that_no_variable_can_have_is_refused(world, key, entry):
    world.repo("api")
    world.recorder("claude")
    world.config(key, entry)
    assert "cannot name a variable" in world.poly("new", "f", code=2).stderr


@pytest.mark.parametrize("start", ["~", "$HOME", "!${HOME}", None])
def test_a_pattern_that_is_a_path_on_the_machine_is_refused(world, start):
    world.config("poly.exclude", f"{start or world.home}/code/api/.env")
    assert "such as '.env'" in world.poly("config", code=2).stderr


@pytest.mark.parametrize("pattern", ["~$*.docx", "$RECYCLE.BIN/", "/config/.env"])
def test_a_pattern_may_begin_like_a_path(world, pattern):
    assert read_as(world, "poly.exclude", pattern) == pattern


def test_a_variable_in_the_branch_template_is_refused(world):
    world.repo("api")
    world.config("poly.branchTemplate", "$USER/{name}")
    assert "{user}" in world.poly("new", "f", "--no-launch", code=2).stderr
