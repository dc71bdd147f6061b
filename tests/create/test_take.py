"""new --take"""

import os

import pytest

from support.world import script, tree, write


def begin_work(world, clone):
    """A commit, and one of each kind of uncommitted change."""
    world.commit(clone, {"a": "a\n", "gone": "x\n", "was-file": "x\n"}, "unpushed")
    write(clone / "a", "staged\n")
    world.git(clone, "add", "a")
    write(clone / "a", "edited again\n")
    write(clone / "new dir/größe", "untracked\n", 0o755)
    write(clone / "announced")
    world.git(clone, "add", "-N", "announced")
    (clone / "gone").unlink()
    (clone / "was-file").unlink()
    write(clone / "was-file/inside")
    (clone / "link").symlink_to("README")
    world.git(clone, "mv", "README", "MOVED")


def work_in(world, folder):
    contents = {path: entry for path, entry in tree(folder).items() if not path.startswith(".git/")}
    contents.pop(".git", None)
    return contents, world.status(folder), world.git(folder, "ls-files", "-s"), world.head(folder)


def take(world, *args, **options):
    return world.poly("new", "f", "--take", "--no-launch", *args, **options)


def assert_is_clean_on_main(world, clone, commit="origin/main"):
    assert world.status(clone) == ""
    assert world.git(clone, "branch", "--show-current") == "main"
    assert world.head(clone) == world.head(clone, commit)


@pytest.mark.parametrize("switch", [["main"], ["-c", "wip"], ["-c", "f"], ["--detach"]], ids=str)
def test_the_work_moves_as_it_was(world, switch):
    api = world.repo("api")
    world.git(api, "switch", "-q", *switch)
    begin_work(world, api)
    before = work_in(world, api)
    take(world, cwd=api)
    assert work_in(world, world.root / "f/api") == before
    assert world.git(world.root / "f/api", "branch", "--show-current") == "f"
    assert_is_clean_on_main(world, api)
    assert world.git(api, "stash", "list") == ""
    assert ("wip" in world.branches(api)) == ("wip" in switch)


def test_taken_commits_are_the_sets_own_and_sync_moves_them_up(world):
    api = world.repo("api")
    world.commit(api, {"mine": "x"}, "mine")
    start = world.head(api, "origin/main")
    world.upstream("api", {"theirs": "x"})
    take(world, cwd=api)
    assert_is_clean_on_main(world, api, start)
    world.poly("sync", "f")
    assert world.subjects(world.root / "f/api", "HEAD") == ["mine", "upstream", "start"]


def test_without_r_only_the_clone_you_stand_in_gives(world):
    api, web = world.pair()
    write(api / "one")
    write(web / "two")
    repos = world.repos_in("new", "f", "--take", cwd=api)
    assert {name: repo["taken"] for name, repo in repos.items()} == {"api": True, "web": False}
    assert world.status(web) == "?? two"


def test_with_no_remote_the_default_branch_keeps_its_commits(world):
    api = world.repo("api", remote=False)
    begin_work(world, api)
    before = work_in(world, api)
    take(world, "-r", "api")
    assert work_in(world, world.root / "f/api") == before
    assert_is_clean_on_main(world, api, before[-1])


def test_a_missing_default_branch_is_made_again(world):
    api = world.repo("api")
    world.git(api, "switch", "-qc", "f")
    world.git(api, "branch", "-qD", "main")
    take(world, cwd=api)
    assert_is_clean_on_main(world, api, "@{upstream}")


def test_one_clone_in_a_rebase_stops_all(world):
    api, web = world.pair()
    write(api / "work")
    world.commit(web, {"x": "x"})
    world.git(web, "rebase", "--exec", "false", "HEAD^", code=1)
    refused = take(world, "-r", "api", "-r", "web", code=5)
    assert "web: a rebase is in progress" in refused.stderr
    assert world.status(api) == "?? work"
    world.assert_nothing_made(api)


def test_a_clone_that_moves_on_during_the_copy_is_left_alone(world):
    api = world.repo("api")
    write(api / "work")
    hook = f"unset GIT_DIR; git -C {api} commit -q --allow-empty -m meanwhile"
    script(api / ".git/hooks/post-checkout", hook)
    take(world, cwd=api, code=5)
    assert world.subjects(api, "main") == ["meanwhile", "start"]
    assert world.status(api) == "?? work"
    world.assert_nothing_made(api)


def test_ignored_files_nested_repos_and_hidden_edits_stay(world):
    api = world.repo("api", {"settings": "shared"})
    write(api / "work")
    write(api / "debug.log", "log")
    world.git(api, "init", "-q", "nested")
    world.commit(api / "nested", {"inner": "x"})
    world.git(api, "update-index", "--skip-worktree", "settings")
    write(api / "settings", "mine")
    taken = take(world, cwd=api)
    assert "still has nested/" in taken.stderr
    assert world.status(world.root / "f/api") == "?? work"
    assert (api / "nested/inner").exists()
    assert (api / "debug.log").read_text() == "log"
    assert (api / "settings").read_text() == "mine"
    assert world.git(api, "ls-files", "-v", "settings") == "S settings"


def test_an_ignored_file_that_cleaning_would_overwrite_moves(world):
    api = world.repo("api", {"kept.log": "old"})
    world.git(api, "rm", "-q", "--cached", "kept.log")
    world.git(api, "commit", "-qm", "untrack it")
    write(api / "kept.log", "precious")
    take(world, cwd=api)
    assert (world.root / "f/api/kept.log").read_text() == "precious"
    assert_is_clean_on_main(world, api)


def test_a_file_follows_the_rule_that_ignores_it(world):
    api = world.repo("api")
    write(api / ".gitignore", "secrets/\n")
    write(api / "secrets/key", "precious")
    take(world, cwd=api)
    assert (world.root / "f/api/secrets/key").read_text() == "precious"
    assert_is_clean_on_main(world, api)


def test_an_announced_file_that_was_deleted_is_no_obstacle(world):
    api = world.repo("api")
    world.git(api, "add", "-N", write(api / "announced"))
    (api / "announced").unlink()
    take(world, cwd=api)
    assert_is_clean_on_main(world, api)


def test_bytes_that_a_filter_hides_move_too(world):
    api = world.repo("api", {".gitattributes": "book filter=strip\n"})
    world.config("filter.strip.clean", "sed /output/d")
    world.commit(api, {"book": "code\noutput\n"})
    take(world, cwd=api)
    assert (world.root / "f/api/book").read_text() == "code\noutput\n"
    assert world.status(world.root / "f/api") == ""


def test_a_file_too_large_for_a_checkpoint_moves(world):
    api = world.repo("api")
    size = 101 * 1024 * 1024
    os.truncate(write(api / "data/big"), size)
    take(world, cwd=api)
    assert (world.root / "f/api/data/big").stat().st_size == size
    assert_is_clean_on_main(world, api)
    (world.root / "f/api/data/big").unlink()


@pytest.fixture
def with_submodule(world):
    world.repo("lib", register=False)
    api = world.repo("api")
    world.add_submodule(api, "lib")
    write(api / "work")
    return api


def test_a_clean_submodule_is_no_obstacle(world, with_submodule):
    take(world, cwd=with_submodule)
    assert world.status(world.root / "f/api") == "?? work"
    assert (with_submodule / "lib/README").exists()
    assert_is_clean_on_main(world, with_submodule)


def test_changes_inside_a_submodule_are_refused(world, with_submodule):
    write(with_submodule / "lib/README", "edited")
    assert "inside a submodule" in take(world, cwd=with_submodule, code=5).stderr
    world.assert_nothing_made(with_submodule)


def test_a_dry_run_only_says_what_would_move(world):
    api = world.repo("api")
    world.commit(api, {"a": "a"})
    write(api / "b")
    assert "would take 1 commit and 1 changed file" in take(world, "-n", cwd=api).stdout
    assert world.status(api) == "?? b"
    world.assert_nothing_made(api)


def test_nothing_to_take_is_refused(world):
    api = world.repo("api")
    assert "not in one" in take(world, code=2).stderr
    assert "no uncommitted work" in take(world, cwd=api, code=5).stderr
    world.assert_nothing_made(api)


def test_a_member_that_exists_takes_nothing_more(world):
    api = world.repo("api")
    write(api / "first")
    take(world, cwd=api)
    take(world, cwd=api)
    write(api / "second")
    assert "already in 'f'" in take(world, cwd=api, code=5).stderr


def test_an_untouched_member_can_make_way_for_its_clones_work(world):
    api, web = world.repo("api"), world.repo("web")
    write(api / "first")
    write(web / "second")
    take(world, cwd=api)
    assert "git poly rm f -r web" in take(world, cwd=web, code=5).stderr
    world.poly("rm", "f", "-r", "web", "-y")
    take(world, cwd=web)
    assert (world.root / "f/web/second").exists()


def test_a_branch_that_the_clone_is_on_leads_to_take(world):
    api = world.repo("api")
    world.git(api, "switch", "-qc", "f")
    assert f"git poly new f --take -r {api}" in world.poly("new", "f", "--no-launch", code=5).stderr
