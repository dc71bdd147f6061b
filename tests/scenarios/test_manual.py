import re
import tomllib

import pytest

from gitpolytree.cli.command_list import COMMANDS
from gitpolytree.provision.installers import INSTALLERS
from gitpolytree.terminals.registry import NAMES

from support import manual
from support.forge import Forge
from support.world import PROJECT, linux_only, need, script

PAGES = sorted(manual.FOLDER.glob("*.1"))
TOPICS = ("agents", "provisioning", "sandbox", "speed", "tutorial", "wiring")
PROGRAMS = {"git-poly", *(f"git-poly-{name}" for name in COMMANDS)}


def test_every_command_has_its_launcher():
    assert {path.name for path in (PROJECT / "bin").iterdir()} == PROGRAMS


def test_every_command_has_its_entry_point():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    assert set(project["scripts"]) == PROGRAMS


def test_every_command_and_topic_has_its_page():
    assert {page.stem for page in PAGES} == PROGRAMS | {f"git-poly-{topic}" for topic in TOPICS}


def test_every_command_has_an_example():
    pages = [page for page in PAGES if page.stem in PROGRAMS]
    assert [page.name for page in pages if not manual.examples(page)] == []


def test_every_command_has_its_module():
    modules = (PROJECT / "gitpolytree/cli/commands").glob("[!_]*.py")
    assert {path.stem for path in modules} == set(COMMANDS)


def test_the_generated_parts_are_fresh():
    assert [page.name for page in PAGES if manual.fresh(page) != page.read_text()] == [], (
        "run tests/support/manual.py"
    )


def test_lists_written_by_hand_are_complete():
    lockfiles = [installer.lockfile for installer in INSTALLERS]
    for page, names in (("link", NAMES), ("provisioning", lockfiles)):
        text = (manual.FOLDER / f"git-poly-{page}.1").read_text().replace("\\-", "-")
        assert [name for name in names if name not in text] == []


@linux_only
def test_man_has_no_warnings_and_the_pages_fit(world):
    for page in PAGES:
        result = world.run(need("man"), "--warnings", "-l", page, env={"MANWIDTH": "80"})
        assert result.stderr == "", page.name
        assert max(map(len, result.stdout.splitlines())) <= 80, page.name
        for name in re.findall(r"(git-poly[a-z-]*)\(1\)", result.stdout):
            assert (manual.FOLDER / f"{name}.1").exists()


@linux_only
@pytest.mark.parametrize(
    "page", [page for page in PAGES if manual.examples(page)], ids=lambda page: page.stem
)
def test_the_examples_work(world, page):
    """Each page starts in the set `checkout`, which has a commit in api."""
    forge = Forge(world, "github")
    try:
        for name in ("api", "web", "docs"):
            forge.repo(name)
        for branch in ("dev", "their-feature", "their-fix"):
            world.upstream("api", {branch: "1"}, branch)
        forge.add("acme/api", "their-fix")
        for agent in ("claude", "codex", "gemini", "copilot", "opencode"):
            script(world.bin / agent, "true")
        member = world.new("checkout", "-r", "api", "-r", "web") / "api"
        world.commit(member, {"cart": "1"})
        commands = manual.examples(page)
        world.run("bash", "-exo", "pipefail", "-c", "\n".join(commands), cwd=member)
    finally:
        forge.close()
