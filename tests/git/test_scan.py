import os
import shutil

from gitpolytree.git import head, layout, scan, worktrees
from gitpolytree.git.handle import Git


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
        expected = sorted(worktrees.listed(Git.at(str(clone)))[1:])
        assert len(expected) == 8
        for opened_at in (clone, at / "packed"):
            assert scan.linked_worktrees(str(opened_at)) == expected
        for each in expected:
            if os.path.exists(each.path):
                assert head.current_branch(each.path) == each.branch
                assert layout.clone_of(each.path) == str(clone)


def test_an_empty_repo_has_no_linked_worktrees(inside):
    inside.git(inside.code, "init", "-q", "empty")
    assert scan.linked_worktrees(str(inside.code / "empty")) == []
