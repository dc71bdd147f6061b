import json
import os

from support.world import linux_only, script, tree, write

# Root ignores write bits. Without its capabilities it is held to them like any other user.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []


def test_add_is_all_or_nothing(world, folder):
    docs = world.repo("docs")
    tools = world.repo("tools")
    hook = script(tools / ".git/hooks/post-checkout", "exit 1")
    before = tree(folder)
    world.poly("add", "docs", "tools", cwd=folder, code=1)
    assert tree(folder) == before
    assert world.branches(docs) == ["main"]
    hook.unlink()
    assert list(world.repos_in("add", "docs", "tools", cwd=folder)) == ["docs", "tools"]
    assert list(world.repos_in("list")) == ["api", "web", "docs", "tools"]


@linux_only
def test_the_kernel_refuses_writes_to_a_reference(world):
    outside = write(world.base / "outside")
    world.repo("api")
    docs = world.repo("docs", {"deep/page": "1"})
    (docs / "link").symlink_to(outside)
    world.git(docs, "add", "link")
    world.git(docs, "commit", "-qm", "link")
    world.git(docs, "push", "-q")
    script(docs / ".git/hooks/post-checkout", f"[ -e shared.log ] || ln {outside} shared.log")

    def as_user(line, code=0):
        world.run(
            *UNPRIVILEGED,
            "sh",
            "-c",
            line,
            cwd=world.root / "f/docs" if "git poly" not in line else None,
            code=code,
        )

    def assert_read_only():
        for attempt in ("echo x >> README", "touch new", "rm -f deep/page", "mv deep other"):
            as_user(f"! ({attempt})")

    as_user("git poly new f -r api --ref docs --no-launch")
    assert_read_only()
    assert outside.stat().st_mode & 0o200
    assert world.branches(docs) == ["main"]
    world.upstream("docs", {"deep/page": "2"})
    as_user("git poly sync f && git poly rm f -y && git poly restore f")
    assert (world.root / "f/docs/deep/page").read_text() == "2"
    assert_read_only()
    as_user("git poly add docs --set f")
    as_user("echo x >> README && touch deep/new && [ $(git branch --show-current) = f ]")
    as_user(
        "git poly new g -r api --ref docs --no-launch && git poly rm g -y && git poly prune "
        "--trash -y"
    )
    assert os.listdir(world.root / ".poly/trash") == []


def test_a_failed_upgrade_leaves_the_reference_as_it_was(world, folder):
    docs = world.repo("docs")
    world.poly("add", "--ref", "docs", cwd=folder)
    before = world.state(folder / "docs")
    world.upstream("docs", {"x": "1"})
    script(docs / ".git/hooks/post-checkout", "exit 1")
    world.poly("add", "docs", cwd=folder, code=1)
    assert world.state(folder / "docs") == before
    assert world.branches(docs) == ["main"]


def test_add_follows_a_branch_that_was_renamed_with_git(world, folder):
    world.repo("docs")
    for name in ("api", "web"):
        world.git(folder / name, "branch", "-m", "better")
    world.poly("add", "docs", cwd=folder)
    record = json.loads((world.root / ".poly/sets/f/record.json").read_text())
    assert [member["branch"] for member in record["members"]] == ["better"] * 3
