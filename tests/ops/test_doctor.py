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
        "sandbox",
    }
    assert all(f["fix"] for f in findings if f["level"] != "ok")


def test_doctor_looks_for_logins(world):
    world.recorder("claude")
    world.recorder("codex")
    write(world.home / ".codex/auth.json", "{}")
    levels = {f["subject"]: f["level"] for f in world.json("doctor")["findings"]}
    assert levels["git"] == "ok"
    assert levels["claude"] == "note"
    assert levels["codex"] == "ok"
