from support.world import script, write


def test_commit_hooks_that_the_worktree_lacks_are_mentioned(world):
    api = world.repo("api")
    world.git(api, "config", "core.hooksPath", ".husky/_")
    script(api / ".husky/_/pre-commit", "true")
    assert "commit hooks will not run" in world.poly("new", "f", "--no-launch").stderr


def test_a_dependency_on_a_repo_outside_the_set_is_mentioned(world):
    package = '{"dependencies": {"a": "file:../shared", "b": "link:../web"}}'
    world.repo("api", {"package.json": package})
    world.repo("web")
    said = world.poly("new", "f", "--no-launch").stderr
    assert "git poly add --ref shared --set f" in said
    assert "../web" not in said


def test_what_was_left_out_is_named(world):
    files = {".gitignore": "*.key\n*.log\n", "requirements.txt": "flask\n"}
    api = world.repo("api", files, clone=["--sparse"])
    for name in (".env", "master.key", "old.log"):
        write(api / name)
    said = world.poly("new", "f", "--no-launch").stderr
    assert "not copied from the clone: master.key;" in said
    assert "not copying .env, which git does not ignore" in said
    assert "nothing was installed for requirements.txt" in said
    assert "sparse checkout" in said
