"""Each recipe of the tutorial, typed as it stands."""

import re
from contextlib import closing

import pytest

from support import manual, shop
from support.forge import Forge
from support.world import linux_only, script

PAGE = manual.FOLDER / "git-poly-tutorial.1"
HEADINGS = re.findall(r"^\.SH (.*)", PAGE.read_text(), re.M)
RECIPES = [heading for heading in HEADINGS if manual.examples(PAGE, heading)]


@pytest.fixture
def github(world):
    forge = Forge(world, "github")
    for name in ("api", "web", "docs"):
        forge.repo(name)
    world.upstream("api", {"theirs": "1"}, "their-feature")
    world.upstream("api", {"README": "their words\n"})
    script(world.bin / "claude", "rm -f search.txt")
    yield forge
    forge.close()


@pytest.fixture
def library_and_app(world, github):
    with closing(shop.make_repos(world, github)):
        yield


@linux_only
@pytest.mark.parametrize("recipe", RECIPES)
def test_the_recipe_works(world, github, request, recipe):
    if "LIBRARY" in recipe:
        request.getfixturevalue("library_and_app")
    lines = []
    for command in manual.examples(PAGE, recipe):
        stopping, is_to_stop, _ = command.partition("# stops")
        lines.append(f"{stopping} && false || test $? = 5" if is_to_stop else command)
    world.run("bash", "-exo", "pipefail", "-c", "\n".join(lines))
