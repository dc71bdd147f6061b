import shutil

import pytest

from support.world import write


@pytest.mark.parametrize("moved", ["clone", "worktree", "git-move", "root"])
@pytest.mark.parametrize("relative", ["false", "true"])
def test_doctor_repairs_what_was_moved(world, moved, relative):
    world.config("worktree.useRelativePaths", relative)
    api, _ = world.pair()
    folder = world.new("f")
    write(folder / "api/work")
    if moved == "clone":
        shutil.move(api, world.code / "backend")
        world.git(
            world.home,
            "config",
            "--global",
            "--replace-all",
            "poly.repo",
            world.code / "backend",
            "api$",
        )
    elif moved == "worktree":
        shutil.move(folder / "api", world.home / "stray")
    elif moved == "git-move":
        world.git(api, "worktree", "move", folder / "api", world.base / "stray")
    else:
        folder = shutil.move(world.root, world.home / "sets") / "f"
        world.config("poly.root", folder.parent)
    assert world.repos_in("list")["api"]["health"] != "ok"
    assert "git poly doctor" in world.poly("rm", "f", "-y", code=5).stderr
    assert "git poly doctor --fix" in world.poly("doctor", code=1).stdout
    world.poly("doctor", "--fix")
    assert world.repos_in("status", "f")["api"]["health"] == "ok"
    assert world.status(folder / "api") == "?? work"


@pytest.mark.parametrize("root", ["polytree", "code/web/sets"])
def test_no_exclude_block_stays_behind_when_the_root_has_moved(world, root):
    api, web = world.pair()
    write(api / ".env")
    world.config("poly.root", world.home / root)
    world.new("f")
    moved = shutil.move(world.home / root, world.home / "moved")
    world.config("poly.root", moved)
    world.poly("doctor", "--fix")
    world.poly("rm", "f", "-y")
    for clone in (api, web):
        assert "git poly" not in (clone / ".git/info/exclude").read_text()


def test_doctor_prints_the_fix_for_each_finding(world):
    world.pair()
    shutil.rmtree(world.remote("web"))
    world.config("poly.repo", "~/code/gone")
    world.config("poly.agent", "codex")
    world.config("poly.network", "allow")
    findings = world.json("doctor", code=1)["findings"]
    assert {f["subject"] for f in findings if f["level"] == "problem"} == {
        "web",
        "gone",
        "agents",
    }
    assert "sandbox" in {f["subject"] for f in findings if f["level"] == "note"}
    assert all(f["fix"] for f in findings if f["level"] != "ok")


def test_doctor_looks_for_logins(world):
    world.recorder("claude")
    world.recorder("codex")
    write(world.home / ".codex/auth.json", "{}")
    levels = {f["subject"]: f["level"] for f in world.json("doctor")["findings"]}
    assert levels["git"] == "ok"
    assert levels["claude"] == "note"
    assert levels["codex"] == "ok"


def test_a_moved_clones_submodules_work_again(world):
    world.repo("lib", register=False)
    api = world.repo("api")
    world.add_submodule(api, "lib")
    lib = world.new("f") / "api/lib"
    (world.base / "far/away").mkdir(parents=True)
    moved = shutil.move(api, world.base / "far/away/api")
    world.git(world.home, "config", "--global", "--replace-all", "poly.repo", moved)
    world.poly("doctor", "--fix")
    assert world.git(lib, "rev-parse", "--show-toplevel") == str(lib)


@pytest.fixture
def exposed(world):
    """A member whose .env nothing ignores, as the first release could leave it."""
    api = world.repo("api", {".gitignore": ""})
    world.config("poly.env", "KEY=secret")
    member = world.new("f") / "api"
    write(api / ".git/info/exclude", "")
    return member


def problem(world):
    findings = world.json("doctor", code=1)["findings"]
    (found,) = [each for each in findings if each["level"] == "problem"]
    return found


def test_an_exposed_file_is_ignored_again(world, exposed):
    assert ".env" in problem(world)["message"]
    world.poly("doctor", "--fix")
    assert world.status(exposed) == ""


def test_the_fix_for_a_staged_secret_works(world, exposed):
    world.git(exposed, "add", "-A")
    world.run("sh", "-c", problem(world)["fix"])
    assert world.status(exposed) == ""
    assert (exposed / ".env").exists()


def test_the_fix_for_a_committed_secret_works_and_keeps_the_work(world, exposed):
    write(exposed / "work")
    world.git(exposed, "add", "-A")
    world.git(exposed, "commit", "-qm", "all")
    world.commit(exposed, {"more": "1"})
    for step in problem(world)["fix"].splitlines()[:2]:
        world.run("sh", "-c", step.partition(": ")[2])
    assert world.status(exposed) == "A  more\nA  work"
    assert (exposed / ".env").exists()


def test_the_rule_that_exposes_a_secret_is_named(world, exposed):
    write(exposed / ".gitignore", "*.log\n!.env\n")
    assert "line 2 of ~/polytree/f/api/.gitignore" in problem(world)["fix"]
