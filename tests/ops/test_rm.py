import shutil

from support.removal import trashed, unique
from support.world import write


def test_without_a_terminal_yes_is_required(world, folder):
    assert "-y" in world.poly("rm", "f", code=2).stderr
    assert (folder / "api/README").exists()


def test_a_dry_run_removes_nothing(world, folder):
    assert "would go" in world.poly("rm", "f", "-n").stdout
    assert (folder / "api/README").exists()


def test_several_sets_go_together_or_not_at_all(world):
    world.pair()
    first = world.new("a")
    second = world.new("b")
    write(second / "web/x")
    world.poly("rm", "a", "-y", "b", code=5)
    assert first.exists()


def test_which_branches_are_kept(world):
    clones = {
        name: world.repo(name)
        for name in (
            "untouched",
            "open",
            "pushed",
            "merged",
            "older",
            "held",
            "renamed",
            "switched",
        )
    }
    world.git(clones["older"], "branch", "f")
    folder = world.new("f", "--existing", *(f"-r{name}" for name in clones))
    for name in ("open", "pushed", "merged"):
        world.commit(folder / name, {"x": "1"})
    world.git(folder / "pushed", "push", "-q", "origin", "f")
    world.git(folder / "merged", "push", "-qu", "origin", "f")
    world.land("merged", "f")
    world.git(clones["merged"], "fetch", "-q")
    world.git(folder / "held", "switch", "-q", "--detach")
    world.git(clones["held"], "switch", "-q", "f")
    world.git(folder / "renamed", "branch", "-m", "g")
    world.git(folder / "switched", "switch", "-qc", "stranger")
    assert (
        "open       removed  branch f kept (1 commit not merged)"
        in world.poly("rm", "f", "-y").stdout
    )
    left = {
        name: [b for b in world.branches(clone) if b != "main"] for name, clone in clones.items()
    }
    assert left == {
        "untouched": [],
        "open": ["f"],
        "pushed": ["f"],
        "merged": [],
        "older": ["f"],
        "held": ["f"],
        "renamed": [],
        "switched": ["stranger"],
    }
    assert 'branch "f"' not in (clones["merged"] / ".git/config").read_text()
    world.poly("restore", "f")
    assert world.git(folder / "merged", "rev-parse", "--abbrev-ref", "@{u}") == "origin/f"
    world.poly("rm", "f", "-y", "--keep-branch")
    assert "f" in world.branches(clones["untouched"])


def test_a_member_deleted_by_hand_clears_only_its_own_registration(world):
    api, _ = world.pair()
    world.git(api, "worktree", "add", "-q", world.base / "unplugged")
    shutil.rmtree(world.base / "unplugged")
    shutil.rmtree(world.new("f") / "api")
    assert world.repos_in("list")["api"]["health"] == "missing"
    world.poly("rm", "f", "-y")
    assert world.worktrees(api) == [str(world.base / "unplugged")]


def test_a_member_whose_clone_is_gone_goes_only_by_force(world):
    api, _ = world.pair()
    write(world.new("f") / "api/work")
    shutil.rmtree(api)
    world.poly("rm", "f", "-y", code=5)
    world.poly("rm", "f", "-yf")
    world.sweep()
    assert "work" in trashed(world)
    assert "copy the files from" in world.poly("restore", "f", code=1).stderr


def test_rm_mentions_a_large_trash(world):
    world.pair()
    with open(world.new("f") / "api/huge.log", "wb") as file:
        file.truncate(3 << 30)
    world.poly("rm", "f", "-y")
    world.sweep(days=1)
    world.new("g")
    assert "the trash holds 3.0 GiB" in world.poly("rm", "g", "-y").stderr


def test_a_commit_by_the_hook_is_reported(world, folder):
    world.config("poly.repo.api.preRemove", "echo x > x; git add x; git commit -qm x")
    assert "api  removed  branch f kept (1 commit not merged)" in world.poly("rm", "f", "-y").stdout


def test_an_empty_team_is_not_the_current_set(world, folder):
    world.poly("rm", "--team", "", "-y", cwd=folder, code=2)
    assert folder.exists()


def test_the_set_may_be_given_as_an_option(world, folder):
    world.poly("rm", "--set", "f", "-y")
    assert not folder.exists()


def test_a_set_from_the_first_release_keeps_the_excludes_that_it_shared(world):
    api = world.repo("api")
    world.config("poly.env", "KEY=secret")
    world.upstream("api", {".gitignore": ""})
    world.new("first")
    second = world.new("second") / "api"
    exclude = api / ".git/info/exclude"
    own_block = f"# git poly, for '{second}'\n/.env\n# end of git poly\n"
    assert own_block in exclude.read_text()
    write(exclude, exclude.read_text().replace(own_block, ""))
    world.poly("rm", "first", "-y")
    assert world.status(second) == ""


def test_a_damaged_record_does_not_stop_the_removal_of_another_set(world, folder):
    world.new("g")
    write(world.root / ".poly/sets/g/record.json", "{")
    world.poly("rm", "f", "-y")
    assert not folder.exists()


def test_delete_branch_drops_unmerged_branches_into_the_trash(world, ahead):
    api = world.code / "api"
    before = world.state(ahead / "api")
    world.poly("rm", "f", "--delete-branch", "-y")
    assert world.branches(api) == ["main"]
    world.collect_garbage(api)
    world.sweep()
    world.poly("restore", "f")
    assert world.state(ahead / "api") == before


def test_a_dropped_branch_is_shown_as_only_in_the_trash(world, ahead):
    world.poly("rm", "f", "--delete-branch", "-y")
    assert unique(world) == ["api: 1 commit", "web: 1 commit"]


def test_the_hint_drops_the_branches_that_a_removal_kept(world, ahead):
    api = world.code / "api"
    tip = world.head(api, "f")
    hint = world.poly("rm", "f", "-y").stderr.splitlines()[-1].partition(": ")[2]
    world.poly("rm", "--delete-branch", "f", "--dry-run")
    assert world.branches(api) == ["f", "main"]
    world.run("sh", "-c", hint)
    assert world.branches(api) == ["main"]
    world.collect_garbage(api)
    world.sweep()
    world.poly("restore", "f")
    assert world.head(ahead / "api") == tip


def test_the_kept_branches_of_several_sets_go_together(world, ahead):
    world.commit(world.new("g", "-r", "api") / "api", {"y": "1"})
    world.poly("rm", "f", "g", "-y")
    world.poly("rm", "--delete-branch", "f", "g")
    assert world.branches(world.code / "api") == ["main"]


def test_no_kept_branch_goes_if_one_has_moved_since(world, ahead):
    web = world.code / "web"
    world.poly("rm", "f", "-y")
    world.git(web, "switch", "-q", "f")
    world.commit(web, {"later": "1"})
    world.git(web, "switch", "-q", "main")
    assert "has moved" in world.poly("rm", "--delete-branch", "f", code=5).stderr
    assert world.branches(world.code / "api") == ["f", "main"]


def test_delete_branch_is_no_force(world, ahead):
    write(ahead / "api/unsaved")
    world.poly("rm", "f", "--delete-branch", "-y", code=5)


def test_delete_branch_excludes_keep_branch(world, folder):
    world.poly("rm", "f", "--delete-branch", "--keep-branch", "-y", code=2)


def test_delete_branch_does_not_name_a_set_on_top_that_goes_too(world, ahead):
    world.new("g", "-r", "api", "--base", "f")
    assert "is based on" not in world.poly("rm", "f", "g", "--delete-branch", "-y").stderr


def test_delete_branch_names_a_set_that_is_based_on_it(world, ahead):
    world.new("g", "-r", "api", "--base", "f")
    assert "'g' is based on" in world.poly("rm", "f", "--delete-branch", "-y").stderr
