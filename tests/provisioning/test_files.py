import os
import shutil

import pytest

from support.world import script, tree, write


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
        "app/.env",
        "app/code",
        "local/deep/.env.test",
    ]
    assert (member / ".env.example").read_text() == "tracked"
    assert (member / ".env").stat().st_mode & 0o777 == 0o640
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
    (api / ".env").symlink_to(outside)
    write(api / "app/.env")
    seed = world.teammate("api")
    (seed / "app").symlink_to(outside.parent)
    world.git(seed, "add", "app")
    world.git(seed, "commit", "-qm", "link")
    world.git(seed, "push", "-q", "origin", "main")
    assert world.poly("new", "f", "--no-launch").stderr.count("refusing") == 3
    assert not (world.root / "f/api/.env").exists()
    assert os.listdir(outside.parent) == ["key"]
    world.config("poly.copy", "../secrets")
    assert "leads outside" in world.poly("new", "g", "--no-launch", code=2).stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A=1\nURL=old\nB=2", "A=1\nURL={}\nB=2"),
        ("\ufeffURL=old\r\nB=größe\r\n", "\ufeffURL={}\r\nB=größe\r\n"),
        ("export URL = 'old' # why\n", "export URL = {} # why\n"),
        (
            'KEY="one\nURL=inside\n"\n# URL=off\nMY_URL=1',
            'KEY="one\nURL=inside\n"\n# URL=off\nMY_URL=1\nURL={}\n',
        ),
        ("A=caf\udce9\r\nB=2", "A=caf\udce9\r\nB=2\r\nURL={}\r\n"),
        ('URL=\nURL="twice"\n', "URL={0}\nURL={0}\n"),
    ],
)
def test_env_entries_leave_every_other_byte(world, before, after):
    api = world.repo("api")
    write(api / ".env", os.fsencode(before))
    world.config("poly.env", "URL=http://localhost:{port}/{set}")
    port = world.repos_in("new", "f")["api"]["port"]
    assert (world.root / "f/api/.env").read_bytes() == os.fsencode(
        after.format(f"http://localhost:{port}/f")
    )


def test_env_entries_never_write_through_a_link_or_in_a_tracked_file(world):
    linked = write(world.repo("api") / ".env", "A=1\n")
    world.repo("web", {".env": "A=1\n"})
    world.repo("docs", {".gitignore": ""})
    world.config("poly.symlink", ".env")
    world.config("poly.env", "NAME={set}")
    assert (
        "web: not setting NAME: .env is tracked"
        in world.poly("new", "it's$x", "--no-launch").stderr
    )
    folder = world.root / "it's$x"
    assert linked.read_text() == "A=1\n"
    assert (folder / "web/.env").read_text() == "A=1\n"
    assert (
        world.run("sh", "-c", '. ./.env; echo "$A $NAME"', cwd=folder / "api").stdout
        == "1 it's$x\n"
    )
    assert (folder / "docs/.env").exists()
    assert world.status(folder / "docs") == ""


def test_each_set_has_its_own_compose_project_and_stable_ports(world):
    world.repo("api", {"compose.yaml": ""})
    world.repo("web")
    world.config("poly.repo.api.env", "DOCS={port:docs}")
    ports = [
        [repo["port"] for repo in world.repos_in("new", name).values()]
        for name in ("a", "A.b", "a")
    ]
    assert ports[0] == ports[2]
    assert not set(ports[0]) & set(ports[1])
    names = {(world.root / name / "api/.env").read_text() for name in ("a", "A.b")}
    assert len(names) == 2
    for content in names:
        assert content.startswith("COMPOSE_PROJECT_NAME=a-")
        assert "DOCS" not in content
    world.repo("docs")
    port = world.repos_in("add", "docs", "--set", "a")["docs"]["port"]
    assert (world.root / "a/api/.env").read_text().endswith(f"DOCS={port}\n")


def test_submodules_need_no_network_and_outlive_the_clones_objects(world):
    world.repo("inner", register=False)
    for outer, inner in (("lib", "inner"), ("api", "lib")):
        clone = world.repo(outer, register=outer == "api")
        world.git(clone, "submodule", "-q", "add", world.remote(inner), f"deps/{inner}")
        world.git(clone, "commit", "-qm", "add")
        world.git(clone, "push", "-q")
    world.git(clone, "submodule", "-q", "update", "--init", "--recursive")
    config = (clone / ".git/config").read_text()
    shutil.rmtree(world.remote("lib"))
    shutil.rmtree(world.remote("inner"))
    assert "2 submodules" in world.poly("new", "f", "--no-launch").stdout
    member = world.root / "f/api"
    assert (clone / ".git/config").read_text() == config
    assert world.status(member) == ""
    assert world.git(member / "deps/lib", "remote", "get-url", "origin") == str(world.remote("lib"))
    shutil.rmtree(clone / ".git/modules")
    world.git(member / "deps/lib/deps/inner", "fsck", "--no-dangling")
    assert tree(member / "deps/lib/deps/inner")["README"][1] == b"inner\n"


def test_a_submodule_that_the_clone_lacks_is_fetched_and_follows_sync(world):
    world.repo("lib", register=False)
    world.repo("api")
    seed = world.teammate("api")
    world.git(seed, "submodule", "-q", "add", world.remote("lib"), "lib")
    world.git(seed, "commit", "-qm", "add")
    world.git(seed, "push", "-q", "origin", "main")
    member = world.new("f") / "api"
    newer = world.upstream("lib", {"x": "1"})
    world.git(seed / "lib", "pull", "-q")
    world.git(seed, "commit", "-qam", "bump")
    world.git(seed, "push", "-q", "origin", "main")
    world.poly("sync", "f")
    assert world.head(member / "lib") == newer
    assert world.status(member) == ""


def test_advice(world):
    api = world.repo(
        "api", {"package.json": '{"dependencies": {"a": "file:../shared", "b": "link:../web"}}'}
    )
    world.repo("web")
    world.git(api, "config", "core.hooksPath", ".husky/_")
    script(api / ".husky/_/pre-commit", "true")
    said = world.poly("new", "f", "--no-launch").stderr
    assert "commit hooks will not run" in said
    assert "git poly add --ref shared --set f" in said
    assert "../web" not in said


def test_a_bare_clone_gives_the_files_of_its_main_worktree(world):
    api = world.repo("api", clone=["--bare"])
    world.git(api, "worktree", "add", "-q", world.base / "main", "main")
    write(world.base / "main/.env")
    assert (world.new("f") / "api/.env").exists()


def test_env_entries_that_could_not_be_set_are_set_once_the_cause_is_gone(world):
    world.repo("api", {".env": "A=1\n"})
    world.config("poly.env", "NAME={set}")
    member = world.new("f") / "api"
    assert (member / ".env").read_text() == "A=1\n"
    world.run("git", "rm", "--cached", ".env", cwd=member)
    world.run("git", "commit", "-m", "Untrack .env", cwd=member)
    world.poly("new", "f", "--no-launch")
    assert (member / ".env").read_text() == "A=1\nNAME=f\n"
