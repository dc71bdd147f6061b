"""config --export and init --from"""

import pytest

from gitpolytree.config import sharing

from support.world import World, write

COMMAND = 'echo "a;b" \\ #c\nsecond line'


@pytest.fixture
def teammate(tmp_path):
    return World(tmp_path / "teammate")


def team_file(world, content):
    return write(world.home / "team.gitconfig", content)


def with_api(world, rest=""):
    world.repo("api", register=False)
    return team_file(world, f'[poly "repo.api"]\nurl = {world.remote("api")}\n{rest}')


def test_a_teammate_gets_the_repos_groups_and_recipes(world, teammate):
    api, web = world.pair()
    world.config("poly.group.front.repo", web)
    world.config("poly.repo.web.postCreate", COMMAND)
    world.git(api, "config", "poly.install", "off")
    file = team_file(world, world.poly("config", "--export", cwd=api).stdout)
    teammate.poly("init", "--from", file, "work", "-y")
    file.unlink()
    settings = teammate.settings()
    assert ("poly.repo.web.postCreate", COMMAND) in settings
    assert ("poly.repo.api.install", "off") in settings
    assert ("poly.install", "auto") in settings
    assert list(teammate.repos_in("new", "f", "-r", "@front", "--no-setup")) == ["web"]


def test_an_export_has_nothing_private(world):
    api = world.repo("api")
    world.git(api, "remote", "set-url", "origin", "https://me:hunter2@example.invalid/api.git")
    world.config("poly.trust", "true")
    world.config("poly.root", "~/sets")
    world.config("poly.editor", "vim")
    world.config("poly.postCreate", f"{world.home}/bin/seed")
    world.config("poly.env", "API_TOKEN=hunter2", "DB=pg://me:hunter2@db", "PORT={port}")
    assert world.poly("config", "--export").stdout.splitlines()[1:] == [
        "[poly]",
        "\tenv = PORT={port}",
        '[poly "repo.api"]',
        "\turl = https://example.invalid/api.git",
    ]


@pytest.mark.parametrize(
    ("url", "shared"),
    [
        ("https://token@host/a.git", "https://host/a.git"),
        ("https://me:p@ss@host/a.git?token=x", "https://host/a.git"),
        ("ssh://git:secret@host:22/a", "ssh://git@host:22/a"),
        ("git@host:team/a.git", "git@host:team/a.git"),
    ],
)
def test_credentials_are_taken_out_of_a_url(url, shared):
    assert sharing.without_credentials(url) == shared


@pytest.mark.parametrize(
    "url", ["ext::true", "-x", "ssh://-x/a", "git@-x:a", "../a", "a", "other://a", "/a/../b"]
)
def test_an_odd_url_is_not_for_git(url):
    assert sharing.url_problem(url)


@pytest.mark.parametrize(
    "content",
    [
        '[poly "repo.../out"]\nurl = /a',
        '[poly "repo.-a"]\nurl = /a',
        '[poly "repo.a"]\nurl = /a\npath = ../out',
        '[poly "repo.a"]\nurl = /a\npath = ~/out',
        '[poly "repo.a"]\nurl = /a\n[poly "repo.b"]\nurl = /b\npath = a/b',
        '[poly "repo.a"]\nurl = ext::true',
    ],
)
def test_a_bad_file_changes_nothing(world, content):
    before = (world.home / ".gitconfig").read_text()
    world.poly("init", "--from", team_file(world, content), "work", "-y", code=5)
    assert (world.home / ".gitconfig").read_text() == before
    assert not (world.home / "work").exists()


def test_trust_and_other_keys_are_never_taken(world):
    world.config("poly.sandbox", "os")
    included = write(world.home / "included", "[poly]\nhost = hidden\n")
    rest = f"trust = true\nsandbox = none\n[core]\npager = x\n[include]\npath = {included}\n"
    written = world.json("init", "--from", with_api(world, rest), "work", "-y")["config"]
    assert [row["key"] for row in written] == ["poly.repo", "poly.repo.api.url"]


def test_without_a_yes_the_commands_are_only_shown(world):
    file = with_api(world, "postCreate = make seed\n")
    refused = world.poly("init", "--from", file, "work", code=2)
    assert "poly.repo.api.postCreate = make seed" in refused.stdout
    assert not (world.home / "work").exists()


def test_on_a_terminal_it_asks(world, screen):
    terminal = screen()
    terminal.type(f"git poly init --from {with_api(world, 'dev = make serve')} work")
    assert "make serve" in terminal.wait("[y/N]")
    terminal.type("y")
    terminal.wait("Cloned 1 repo")


def test_a_clone_that_is_there_is_used_and_a_rerun_does_nothing(world):
    file = with_api(world, "copy = .env\n")
    assert world.json("init", "--from", file, "code", "-y")["cloned"] == []
    assert world.json("init", "--from", file, "elsewhere")["config"] == []


def test_one_unreachable_remote_changes_nothing(world):
    file = with_api(world, f'[poly "repo.web"]\nurl = {world.remote("web")}\n')
    world.poly("init", "--from", file, "work", "-y", code=4)
    assert not (world.home / "work").exists()
    assert "poly" not in (world.home / ".gitconfig").read_text()
