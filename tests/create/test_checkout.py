import pytest

from support.world import script, write


def test_attributes_that_the_fetch_brings_apply_to_unchanged_files(world):
    world.repo("api", {"a.txt": "one\n"})
    world.upstream("api", {".gitattributes": "*.txt text eol=crlf\n"})
    assert (world.new("f") / "api/a.txt").read_bytes() == b"one\r\n"


def test_post_checkout_sees_only_the_final_commit(world):
    api = world.repo("api")
    script(api / ".git/hooks/post-checkout", f'echo "$@ $(cat README)" >> {world.base}/seen')
    tip = world.upstream("api", {"README": "newer\n"})
    world.new("f")
    assert (world.base / "seen").read_text() == f"{'0' * 40} {tip} 1 newer\n"


@pytest.mark.parametrize("kind", ["bare", "partial", "sparse", "sha256", "reftable"])
def test_unusual_clones_from_new_to_restore(world, kind, has_reftable):
    if kind == "reftable" and not has_reftable:
        kind = "plain"  # git before 2.45 has no such repos
    options = {
        "bare": {"clone": ["--bare"]},
        "partial": {"clone": ["--filter=blob:none", "--no-checkout"]},
        "sparse": {"clone": ["--sparse"]},
        "sha256": {"init": ["--object-format=sha256"]},
        "reftable": {"clone": ["--ref-format=reftable"]},
    }
    world.config("uploadpack.allowFilter", "true")
    api = world.repo("api", {"deep/file": "1"}, **options.get(kind, {}))
    tip = world.upstream("api", {"README": "2\n"})
    member = world.new("f") / "api"
    assert world.head(member) == tip
    assert world.status(member) == ""
    assert (member / "deep/file").exists() == (kind != "sparse")
    world.git(member, "switch", "-q", "--detach")
    world.commit(member, {"work": "1"})
    write(member / "staged")
    world.git(member, "add", "staged")
    before = world.state(member)
    world.poly("rm", "f", "-yf")
    world.collect_garbage(api)
    world.poly("restore", "f")
    assert world.state(member) == before
    world.git(api, "fsck", "--no-dangling")


def test_a_bare_clone_works_where_git_opens_only_the_bare_repos_that_it_is_given(world):
    world.repo("api", clone=["--bare"])
    tip = world.upstream("api", {"README": "2\n"})
    world.config("safe.bareRepository", "explicit")
    assert world.head(world.new("f") / "api") == tip


def test_a_new_worktree_has_no_files_from_a_removed_one(world):
    """A build tool takes a file with an old time for one that it has already seen."""
    world.repo("api", {f"src/{number}": str(number) for number in range(300)})
    world.new("old")
    world.poly("rm", "old", "-y")
    started = write(world.base / "started").stat().st_mtime_ns
    made = (world.new("new") / "api/src").iterdir()
    assert min(path.stat().st_mtime_ns for path in made) >= started
