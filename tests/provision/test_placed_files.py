"""What we copy, link, write or install stays ignored, whatever happens to other ignore rules."""

import json

import pytest

from support.world import script, write


def drop_ignore_rules(world, member):
    world.commit(member, {".gitignore": None})


def test_a_copy_outlasts_the_rule_that_ignored_it(world):
    write(world.repo("api") / "deep/.env")
    member = world.new("f") / "api"
    drop_ignore_rules(world, member)
    assert (member / "deep/.env").exists()
    assert world.status(member) == ""


def test_a_link_outlasts_the_rule_that_ignored_it(world):
    write(world.repo("api") / "big.log")
    world.config("poly.symlink", "big.log")
    member = world.new("f") / "api"
    drop_ignore_rules(world, member)
    assert (member / "big.log").is_symlink()
    assert world.status(member) == ""


def test_a_written_env_file_outlasts_the_rule_that_ignored_it(world):
    world.repo("api")
    world.config("poly.env", "PORT={port}")
    member = world.new("f") / "api"
    drop_ignore_rules(world, member)
    assert (member / ".env").exists()
    assert world.status(member) == ""


@pytest.mark.parametrize("install", ["auto", "npm ci"])
def test_installed_dependencies_outlast_the_rule_that_ignored_them(world, install):
    world.repo("api", {"package-lock.json": "{}"})
    world.recorder("npm", "os.makedirs('node_modules'); open('node_modules/x', 'w')")
    world.config("poly.install", install)
    member = world.new("f") / "api"
    drop_ignore_rules(world, member)
    assert (member / "node_modules/x").exists()
    assert world.status(member) == ""


def test_a_copy_stays_ignored_when_another_set_is_removed(world):
    api = world.repo("api")
    world.upstream("api", {".gitignore": None}, "bare-bones")
    write(api / ".env")
    world.new("gone", "--base", "bare-bones")
    member = world.new("kept", "--base", "bare-bones") / "api"
    world.poly("rm", "gone", "-y")
    assert (member / ".env").exists()
    assert world.status(member) == ""


def test_a_file_is_listed_and_ignored_before_it_exists(world):
    """Git is asked about the file after both steps, and before the copy. We are killed there."""
    api = world.repo("api")
    write(api / ".env")
    real_git = (world.bin / "git").resolve()
    (world.bin / "git").unlink()
    script(
        world.bin / "git",
        f'case "$(pwd -P) $*" in */f/api*check-ignore*) kill -9 $PPID;; esac\nexec {real_git} "$@"',
    )
    world.run("git-poly", "new", "f", "--no-launch", code=-9)
    steps = json.loads((world.root / ".poly/sets/f/members/api/setup.json").read_text())
    assert not (world.root / "f/api/.env").exists()
    assert steps["brought"] == [".env"]
    assert "/.env\n" in (api / ".git/info/exclude").read_text()


def test_a_file_that_could_not_be_placed_gets_no_entry(world):
    api = world.repo("api")
    write(api / ".env")
    before = (api / ".git/info/exclude").read_text()
    world.upstream("api", {".gitignore": "!.env\n"})
    world.new("f")
    assert (api / ".git/info/exclude").read_text() == before


def test_a_copied_dependency_folder_gets_one_entry(world):
    api = world.repo("api")
    for name in ("a", "b", "c"):
        write(api / "node_modules" / name / "index.js")
    world.config("poly.copy", "node_modules/")
    member = world.new("f") / "api"
    assert (member / "node_modules/c/index.js").exists()
    assert (api / ".git/info/exclude").read_text().count("node_modules") == 1


def test_files_that_an_earlier_version_placed_get_their_entries(world):
    api = world.repo("api")
    member = world.new("f") / "api"
    for path in (".env", "app/.env"):
        write(member / path)
    steps = {"files": True, "brought": ["app/.env"], "links": [], "env": {"A": "1"}}
    write(world.root / ".poly/sets/f/members/api/setup.json", json.dumps(steps))
    drop_ignore_rules(world, member)
    world.new("f")
    assert world.status(member) == ""
    assert world.status(api) == ""
