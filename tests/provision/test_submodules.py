import shutil

from support.world import tree


def test_submodules_need_no_network_and_outlive_the_clones_objects(world):
    world.repo("inner", register=False)
    for outer, inner in (("lib", "inner"), ("api", "lib")):
        clone = world.repo(outer, register=outer == "api")
        world.add_submodule(clone, inner, f"deps/{inner}")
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


def test_submodules_work_where_git_opens_only_the_bare_repos_that_it_is_given(world):
    world.repo("lib", register=False)
    api = world.repo("api")
    world.add_submodule(api, "lib")
    world.config("safe.bareRepository", "explicit")
    world.config("clone.defaultRemoteName", "elsewhere")
    member = world.new("f") / "api"
    assert (member / "lib/README").exists()
    assert world.git(member / "lib", "remote") == "origin"


def test_a_submodule_that_the_base_adds_is_checked_out_by_the_next_link(world):
    world.repo("lib", register=False)
    world.repo("api")
    member = world.new("f") / "api"
    seed = world.teammate("api")
    world.git(seed, "submodule", "-q", "add", world.remote("lib"), "lib")
    world.git(seed, "commit", "-qm", "add")
    world.git(seed, "push", "-q", "origin", "main")
    world.poly("sync", "f")
    world.poly("link", "f", "--no-launch")
    assert (member / "lib/README").exists()
