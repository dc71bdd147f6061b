"""Agents that are described, or changed, in git config."""

import pytest

from support.agents import launched
from support.world import script, write

HOME_SPELLINGS = ["~", "$HOME", "${HOME}"]


@pytest.mark.parametrize("entry", ["MY KEY=1", "1ST=1", "a-b=1", "=1", "NO_VALUE"])
def test_a_bad_variable_is_refused_before_anything_is_made(world, entry):
    api = world.repo("api")
    world.recorder("claude")
    world.config("poly.agent.claude.env", entry)
    assert "poly.agent.claude.env" in world.poly("new", "f", code=2).stderr
    world.assert_nothing_made(api)


@pytest.mark.parametrize("value", ['"be brief"', "'be brief'", "be brief"])
def test_quotes_around_a_variables_value_are_not_part_of_it(world, folder, value):
    world.config("poly.agent.acme.env", f"STYLE={value}")
    assert launched(world, "acme")["env"]["STYLE"] == "be brief"


def test_a_variable_can_name_the_siblings(world, folder):
    world.config("poly.agent.acme.env", "ROOTS={dirs}")
    assert launched(world, "acme")["env"]["ROOTS"] == f"{folder}/web"


@pytest.mark.parametrize("home", HOME_SPELLINGS)
def test_the_program_may_be_below_the_home_folder(world, folder, home):
    script(world.home / "tools/acme", "echo started")
    world.config("poly.agent.acme.cmd", f"{home}/tools/acme")
    assert world.poly("link", "f", "--agent", "acme").stdout == "started\n"


@pytest.mark.parametrize("home", HOME_SPELLINGS)
def test_the_home_folder_expands_in_arguments(world, folder, home):
    world.config("poly.agent.acme.attach", f'"{home}/a b" --cache={home}/{{name}}')
    assert launched(world, "acme")["argv"] == [f"{world.home}/a b", f"--cache={world.home}/web"]


@pytest.mark.parametrize("home", HOME_SPELLINGS)
def test_the_home_folder_expands_in_a_variable(world, folder, home):
    world.config("poly.agent.acme.env", f"NOTES={home}/notes")
    assert launched(world, "acme")["env"]["NOTES"] == f"{world.home}/notes"


def test_other_dollar_signs_stay_as_they_are(world, folder):
    world.config("poly.agent.acme.cmd", "acme $HOMEPAGE 'cd $HOME'")
    assert launched(world, "acme")["argv"] == ["$HOMEPAGE", "cd $HOME"]


def test_an_unclosed_quote_is_refused(world, folder):
    world.config("poly.agent.acme.cmd", "acme 'oops")
    error = world.poly("link", "f", "--agent", "acme", code=2).stderr
    assert "poly.agent.acme.cmd cannot be read" in error


def test_arguments_can_depend_on_a_siblings_file(world, folder):
    world.config("poly.agent.acme.attachIfExists", "RULES --rules {dir}/RULES", "ABSENT --never")
    write(folder / "web/RULES")
    assert launched(world, "acme")["argv"] == ["--rules", f"{folder}/web/RULES"]
