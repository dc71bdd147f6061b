"""`list`, `paths`, discovery, and what SET means."""

import os
import shutil

from gitpolytree.git import layout, scan, worktrees

from support.world import until, write


def by_hand(world, branch, *clones):
    paths = [world.base / "elsewhere" / f"{clone.name}-{branch}" for clone in clones]
    for clone, path in zip(clones, paths, strict=True):
        world.git(clone, "worktree", "add", "-q", "-b", branch, path)
    return paths


def test_list_shows_the_most_recently_used_first(world):
    world.pair()
    old = world.new("old")
    world.new("new")
    assert [line.split()[0] for line in world.poly("list").stdout.splitlines()] == ["new", "old"]
    world.commit(old / "api", {"x": "1"})
    write(old / "web/y")
    assert world.poly("list").stdout.splitlines()[0] == "old  api (1 ahead), web (dirty)  now"


def test_list_watch_follows_changes(world):
    world.pair()
    folder = world.new("f")
    log = world.base / "watch"
    with open(log, "w") as out, world.start("git-poly", "list", "--watch", stdout=out) as child:
        until(lambda: "api, web" in log.read_text())
        write(folder / "api/x")
        until(lambda: "api (dirty)" in log.read_text())
        child.terminate()


def test_paths(world):
    world.pair()
    folder = world.new("f", "--host", "web")
    assert world.poly("paths", cwd=folder).stdout == f"{folder}/web\n{folder}/api\n"
    assert world.poly("paths", "-z", "-r", "api", cwd=folder / "web").stdout == f"{folder}/api\0"
    assert world.poly("paths", "f", "--root").stdout == f"{folder}\n"
    assert "not in a set" in world.poly("paths", code=2).stderr


def test_a_set_is_found_by_name_branch_or_unique_part(world):
    world.pair()
    folder = world.new("fix-auth")
    world.new("fix-cart")
    world.git(folder / "api", "branch", "-m", "renamed")
    for word in ("fix-auth", "fix-auth/", "renamed", "AUTH"):
        assert world.poly("paths", word, "--root").stdout == f"{folder}\n"
    assert "fix-auth and fix-cart" in world.poly("paths", "fix", code=2).stderr
    world.poly("rm", "auth", "-y", code=3)


def test_worktrees_made_by_hand_are_a_set(world):
    api, web = world.pair()
    paths = by_hand(world, "hand", api, web)
    by_hand(world, "alone", api)
    write(api / ".env")
    world.commit(paths[0], {"x": "1\n"})
    assert [(s["name"], s["discovered"]) for s in world.json("list")["sets"]] == [("hand", True)]
    assert world.poly("paths", cwd=paths[1]).stdout.split() == [str(path) for path in paths]
    assert world.repos_in("status", "hand")["api"]["ahead"] == 1
    assert world.poly("diff", "hand", "--name-only").stdout == "api/x\n"
    world.poly("push", "hand")
    world.upstream("api", {"y": "1"})
    world.poly("sync", "hand")
    assert world.repos_in("push", "hand")["api"]["action"] == "force"
    calls = world.recorder("claude")
    world.poly("link", "hand")
    assert calls()[0]["argv"][0] == f"--add-dir={paths[1]}"
    assert not (paths[0] / ".env").exists()
    assert world.status(paths[0]) == ""
    world.land("api", "hand")
    world.poly("prune", "-y", "--older-than", "0")
    assert paths[0].exists()
    world.poly("rm", "hand", "-y")
    assert not paths[0].exists()
    assert "hand" in world.branches(web)


def test_main_checkouts_are_never_a_set(world):
    clones = [world.repo(name, clone=["--bare"]) for name in ("api", "web")]
    for clone in clones:
        world.git(clone, "worktree", "add", "-q", world.base / f"{clone.name}-main", "main")
    for name in ("one", "two"):
        world.git(world.repo(name), "switch", "-qc", "shared")
    assert world.json("list")["sets"] == []
    world.poly("rm", "main", "-yf", code=3)
    world.poly("rm", "shared", "-yf", code=3)


def test_dulwich_and_porcelain_agree(inside, has_reftable):
    world = inside
    kinds = {
        "plain": {},
        "bare": {"clone": ["--bare"]},
        "sha": {"init": ["--object-format=sha256"]},
        "shallow": {"clone": ["--depth=1"]},
    }
    if has_reftable:
        kinds["reftable"] = {"clone": ["--ref-format=reftable"]}
    world.git(world.code, "init", "-q", "empty")
    assert scan.linked_worktrees(str(world.code / "empty")) == []
    for kind, options in kinds.items():
        clone = world.repo(kind, **options)
        at = world.base / "trees" / kind
        for name in ("packed", "new\nline", "größe", "locked", "missing", "unborn", "relative"):
            world.git(
                clone, "worktree", "add", "-q", "-b", f"x/{name.replace(chr(10), '')}", at / name
            )
        world.git(clone, "pack-refs", "--all")
        world.git(clone, "worktree", "add", "-q", "--detach", at / "detached")
        world.commit(at / "größe", {"x": "1"})
        world.git(at / "unborn", "switch", "-q", "--orphan", "nothing")
        world.git(clone, "worktree", "lock", "--reason", "on a stick", at / "locked")
        world.git(clone, "worktree", "lock", at / "missing")
        shutil.rmtree(at / "missing")
        if has_reftable:
            world.git(clone, "worktree", "repair", "--relative-paths", at / "relative")
        expected = sorted(worktrees.listed(str(clone))[1:])
        assert len(expected) == 8
        for opened_at in (clone, at / "packed"):
            assert scan.linked_worktrees(str(opened_at)) == expected
        for each in expected:
            if os.path.exists(each.path):
                assert layout.current_branch(each.path) == each.branch
                assert layout.clone_of(each.path) == str(clone)
