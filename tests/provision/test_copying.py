"""Which ignored files of the clone a new worktree gets."""

import os

import pytest

from support.world import write


def brought(member):
    found = (p for p in member.rglob("*") if p.is_symlink() or p.is_file())
    return sorted({str(p.relative_to(member)) for p in found} - {".git", ".gitignore", "README"})


def test_env_files_at_any_depth_but_not_in_dependencies(world):
    api = world.repo(
        "api",
        {
            ".gitignore": ".env*\nnode_modules/\nlocal/\n",
            ".env.example": "tracked",
            "app/code": "1",
        },
    )
    for path in (
        ".env",
        "app/.env",
        "local/deep/.env.test",
        "node_modules/p/.env",
        "local/other",
        ".envrc",
        ".env.example",
    ):
        write(api / path, "secret", 0o640)
    write(api / "local/venv/pyvenv.cfg")
    write(api / "local/venv/.env")
    member = world.new("f") / "api"
    assert brought(member) == [
        ".env",
        ".env.example",
        ".envrc",
        "app/.env",
        "app/code",
        "local/deep/.env.test",
    ]
    assert (member / ".env.example").read_text() == "tracked"
    assert (member / ".env").stat().st_mode & 0o777 == 0o640


def test_a_rerun_leaves_copies_that_were_edited_or_deleted(world):
    api = world.repo("api", {"app/code": "1"})
    write(api / ".env")
    write(api / "app/.env")
    member = world.new("f") / "api"
    write(member / ".env", "edited")
    (member / "app/.env").unlink()
    world.new("f")
    assert (member / ".env").read_text() == "edited"
    assert not (member / "app/.env").exists()


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()]
)
def test_worktreeinclude_copy_symlink_and_exclude(world, saved):
    ignored = ".env\n*.key\nconf/\ndata/\nnode_modules/\ngröße*\n"
    api = world.repo(
        "api",
        {
            ".gitignore": ignored,
            ".worktreeinclude": saved("conf/\n# a comment\ngröße.txt  \nuntracked\n"),
        },
    )
    for path in (
        ".env",
        "a.key",
        "prod.key",
        "conf/a",
        "conf/big/b",
        "data/x",
        "größe.txt",
        "untracked",
        "node_modules/p/q",
    ):
        write(api / path)
    world.config("poly.copy", "*.key")
    world.config("poly.repo.api.exclude", "prod.*", "conf/big/", ".env")
    world.config("poly.symlink", "data", "./node_modules/")
    excludes = (api / ".git/info/exclude").read_text()
    member = world.new("f") / "api"
    assert brought(member) == [
        ".worktreeinclude",
        "a.key",
        "conf/a",
        "data",
        "größe.txt",
        "node_modules",
    ]
    assert os.readlink(member / "data") == str(api / "data")
    assert world.status(member) == ""
    world.poly("rm", "f", "-y")
    assert (api / ".git/info/exclude").read_text() == excludes
    assert (api / "data/x").exists()
    world.poly("restore")
    assert world.status(member) == ""


def test_a_secret_never_becomes_committable(world):
    api = world.repo("api")
    write(api / ".env")
    write(api / "app/.env")
    world.upstream("api", {".gitignore": "!/app/.env\n"})
    assert "not copying app/.env" in world.poly("new", "f", "--no-launch").stderr
    assert brought(world.root / "f/api") == [".env"]
    assert world.status(world.root / "f/api") == ""


def test_a_virtualenv_is_never_copied_or_inherited(world):
    api = world.repo("api", {".gitignore": ".venv\n*.log\n"})
    write(api / ".venv/pyvenv.cfg")
    world.config("poly.copy", ".venv")
    world.config("poly.symlink", ".venv")
    world.config("poly.postCreate", 'echo "$VIRTUAL_ENV:$PATH" > seen.log')
    member = (
        world.new(
            "f", env={"VIRTUAL_ENV": f"{api}/.venv", "PATH": f"{api}/.venv/bin:{world.env['PATH']}"}
        )
        / "api"
    )
    assert brought(member) == ["seen.log"]
    assert ".venv/bin:" + str(world.bin) not in (member / "seen.log").read_text()
    assert (member / "seen.log").read_text().startswith(":")


def test_nothing_leads_outside_the_clone_or_the_worktree(world):
    outside = write(world.base / "outside/key")
    api = world.repo("api", {".worktreeinclude": "../../../outside/key\n"})
    (api / "key.log").symlink_to(outside)
    world.config("poly.copy", "key.log")
    write(api / "app/.env")
    seed = world.teammate("api")
    (seed / "app").symlink_to(outside.parent)
    world.git(seed, "add", "app")
    world.git(seed, "commit", "-qm", "link")
    world.git(seed, "push", "-q", "origin", "main")
    assert world.poly("new", "f", "--no-launch").stderr.count("refusing") == 3
    assert not (world.root / "f/api/key.log").exists()
    assert os.listdir(outside.parent) == ["key"]


def test_a_pattern_that_leads_outside_the_clone_is_an_error(world):
    world.repo("api")
    world.config("poly.copy", "../secrets")
    assert "leads outside" in world.poly("new", "g", "--no-launch", code=2).stderr


def test_a_bare_clone_gives_the_files_of_its_main_worktree(world):
    api = world.repo("api", clone=["--bare"])
    world.git(api, "worktree", "add", "-q", world.base / "main", "main")
    write(world.base / "main/.env")
    assert (world.new("f") / "api/.env").exists()


def test_the_settings_of_installers_and_agents_come_along(world):
    names = [".claude/settings.local.json", ".envrc", ".npmrc", "CLAUDE.local.md", "ui/.yarnrc.yml"]
    api = world.repo("api", {".gitignore": "\n".join(names)})
    for name in names:
        write(api / name)
    assert brought(world.new("f") / "api") == names


@pytest.mark.parametrize("kind", ["link", "pipe"])
def test_an_env_file_that_is_a_link_or_a_pipe_is_linked(world, kind):
    api = world.repo("api")
    if kind == "link":
        (api / ".env").symlink_to(write(world.base / "shared"))
    else:
        os.mkfifo(api / ".env")
    assert os.readlink(world.new("f") / "api/.env") == str(api / ".env")


def test_a_copied_folder_keeps_its_empty_folders_and_dangling_links(world):
    api = world.repo("api", {".gitignore": "data/\n.jj\n", ".worktreeinclude": "*\n"})
    write(api / ".jj/repo/store")
    (api / "data/empty").mkdir(parents=True)
    (api / "data/link").symlink_to("later")
    member = world.new("f") / "api"
    assert (member / "data/empty").is_dir()
    assert os.readlink(member / "data/link") == "later"
    assert not (member / ".jj").exists()


def test_a_later_secret_comes_with_the_next_link(world):
    api = world.repo("api", {".gitignore": ".env*\n"})
    member = world.new("f") / "api"
    write(api / ".env.local", "B=1\n")
    world.poly("link", "f", "--no-launch")
    assert (member / ".env.local").read_text() == "B=1\n"
