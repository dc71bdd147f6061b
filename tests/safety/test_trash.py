import json
import os
import shutil

import pytest

from support.world import tree, until, write


def trashed(world, member="api"):
    (entry,) = (world.root / ".poly/trash").glob("[!.]*")
    found = (entry / "files" / member).rglob("*")
    return sorted(
        str(p.relative_to(entry / "files" / member))
        for p in found
        if p.is_file() and p.name != ".git"
    )


def test_only_what_can_be_rebuilt_expires(world):
    files = {
        "src/same": "1",
        "mode": "1",
        "book": "cell\n",
        ".gitattributes": "book filter=strip\n",
        "vendor/node_modules/tracked": "1",
    }
    api = world.repo("api", files)
    world.git(api, "config", "filter.strip.clean", "grep -v output")
    write(api / ".env")
    write(api / "app/.env")
    member = world.new("f") / "api"
    write(member / "app/.env", "edited")
    write(member / "node_modules/p/index.js")
    write(member / "vendor/node_modules/patch")
    write(member / "book", "cell\noutput\n")  # git calls this unchanged
    world.git(member, "add", "book")
    (member / "mode").chmod(0o600)
    before = {
        path: facts for path, facts in tree(member).items() if not path.startswith("node_modules")
    }
    world.poly("rm", "f", "-y")
    world.sweep(days=1)
    assert "src/same" in trashed(world)
    world.sweep()
    assert trashed(world) == ["app/.env", "book", "mode", "vendor/node_modules/patch"]
    world.poly("restore", "f")
    assert tree(member) == before
    assert world.status(member) == ""


def test_an_entry_with_nothing_of_its_own_goes_in_the_background(world):
    world.pair()
    world.config("poly.trashDays", "0")
    world.new("f", "-r", "api", "--ref", "web")
    world.poly("link", "f", "--print")
    world.poly("rm", "f", "-y")
    until(lambda: os.listdir(world.root / ".poly/trash") == [])


def test_emptying_the_trash_shows_what_is_only_there_and_asks(world):
    api, _ = world.pair()
    folder = world.new("f")
    write(folder / "web/notes.log")
    write(folder / "plan.md")
    world.commit(folder / "api", {"x": "1"})
    world.poly("rm", "f", "-y")
    world.git(api, "branch", "-D", "f")
    shown = world.poly("prune", "--trash", code=2).stdout
    assert shown.splitlines()[1:] == ["  api: 1 commit", "  web: notes.log", "  plan.md"]
    world.poly("prune", "--trash", "-n")
    assert "notes.log" in trashed(world, "web")
    world.poly("prune", "--trash", "-y")
    assert world.json("restore", "--list")["sets"] == []


def test_rm_mentions_a_large_trash(world):
    world.pair()
    with open(world.new("f") / "api/huge.log", "wb") as file:
        file.truncate(3 << 30)
    world.poly("rm", "f", "-y")
    world.sweep(days=1)
    world.new("g")
    assert "the trash holds 3.0 GiB" in world.poly("rm", "g", "-y").stderr


@pytest.mark.parametrize("damage", ["garbage", "newer", "wrong-shape"])
def test_a_record_that_cannot_be_read_is_reported_and_left(world, damage):
    world.pair()
    folder = world.new("f")
    world.new("other")
    record = world.root / ".poly/sets/f/record.json"
    data = json.loads(record.read_text())
    content = {
        "garbage": "{",
        "newer": json.dumps(data | {"format": 2}),
        "wrong-shape": json.dumps(data | {"members": [1]}),
    }
    record.write_text(content[damage])
    for args in (["new", "f", "--no-launch"], ["rm", "f", "-yf"], ["doctor", "--fix"], ["list"]):
        result = world.poly(*args, code=1)
        assert "record.json" in result.stdout + result.stderr
    assert result.stdout.startswith("other ")
    world.poly("prune", "-y", "--older-than", "0")
    assert record.read_text() == content[damage]
    assert (folder / "api/README").exists()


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


def test_a_member_whose_clone_is_gone_goes_only_by_force(world):
    api, _ = world.pair()
    write(world.new("f") / "api/work")
    shutil.rmtree(api)
    world.poly("rm", "f", "-y", code=5)
    world.poly("rm", "f", "-yf")
    world.sweep()
    assert "work" in trashed(world)
    assert "copy the files from" in world.poly("restore", "f", code=1).stderr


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
