"""`add`, references, `status`, `diff`, `run` and `commit`."""

import os
import shutil

import pytest

from support.world import linux_only, script, tree, write

# Root ignores write bits. Without its capabilities it is held to them like any other user.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []


@pytest.fixture
def folder(world):
    world.pair()
    return world.new("f")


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


def test_status(world, folder):
    world.commit(folder / "api", {"README": "mine\n"})
    world.poly("push", "f")
    world.commit(folder / "api", {"more": "1"})
    write(folder / "web/new/file")
    write(world.new("rival") / "web/new/file")
    world.upstream("api", {"README": "theirs\n"})
    assert world.repos_in("status", "f")["api"]["behind"] == 0
    assert world.poly("status", "f", "--fetch").stdout.splitlines() == [
        "f, in ~/polytree/f",
        "  api  clean        2 ahead, 1 behind origin/main  1 to push",
        "  web  1 untracked  at origin/main",
        "! api  will conflict with its base in README",
        "! web  the set rival also changes new/file",
        "next: git poly commit --set f -A -m MESSAGE",
    ]
    shutil.rmtree(world.base / "remotes")
    assert world.repos_in("status", "f")["api"]["conflicts"] == ["README"]


def test_diff_is_one_patch_that_applies_and_touches_no_index(world):
    files = {"old name": "".join(f"{n}\n" for n in range(20)), "gone": "1\n"}
    clones = [world.repo(name, files) for name in ("api", "web")]
    folder = world.new("f")
    world.git(folder / "api", "mv", "old name", "größe")
    world.commit(folder / "api", {"gone": None})
    write(folder / "api/README", "edited\n")
    write(folder / "web/*new/bin", b"\0\1")
    write(folder / "web/x.log")
    world.upstream("api", {"unrelated": "1"})
    world.git(clones[0], "fetch", "-q")
    world.config("diff.noprefix", "true")
    os.utime(folder / "web/README", (1, 1))
    indexes = [clone / ".git/worktrees" / clone.name / "index" for clone in clones]
    before = [(path.stat().st_mtime_ns, path.read_bytes()) for path in indexes]

    patch = world.poly("diff", "f").stdout
    assert world.poly("diff", "f", "--name-only").stdout.splitlines() == [
        "api/README",
        "api/gone",
        "api/größe",
        "api/old name",
        "web/*new/bin",
    ]
    assert "README" not in world.poly("diff", "f", "--committed").stdout
    assert world.poly("diff", "f", "--stat").stdout.endswith(
        " 5 files changed, 21 insertions(+), 22 deletions(-)\n"
    )
    assert [(path.stat().st_mtime_ns, path.read_bytes()) for path in indexes] == before
    world.git(world.code, "apply", input=patch)
    assert [(world.code / path).read_bytes() for path in ("api/README", "web/*new/bin")] == [
        b"edited\n",
        b"\0\1",
    ]
    assert (world.code / "api/größe").exists()


def test_diff_uses_the_pager_and_colours(world, folder, screen):
    write(folder / "api/README", "edited\n")
    world.config("core.pager", "sed 's/^/paged:/'")
    terminal = screen()
    assert "paged:+edited" in terminal.run("git poly diff f")
    assert "\x1b[32m" in terminal.text("-e")
    terminal.run("NO_COLOR=1 git poly diff f")
    assert "\x1b[32m" not in terminal.text("-e")


def test_run_keeps_each_repos_output_together_and_names_failures_last(world, folder):
    gate = world.base / "gate"
    line = (
        f'echo "$POLY_REPO $0"; if [ $POLY_REPO = api ]; then until [ -e {gate} ]; '
        f"do sleep 0.02; done; printf late >&2; exit 3; fi; touch {gate}"
    )
    result = world.poly("run", "--", "sh", "-c", line, "$(text)", cwd=folder, code=1)
    assert result.stdout == "== api\napi $(text)\nlate\n== web\nweb $(text)\n"
    assert result.stderr == "error: failed in api (exit code 3)\n"
    script(folder / "web/check", "echo checked")
    result = world.poly("run", "./check", cwd=folder, code=1)
    assert "checked" in result.stdout
    assert "api (exit code 127)" in result.stderr
    assert "sh -c" in world.poly("run", "ls | wc", cwd=folder, code=3).stderr


def test_run_one_at_a_time_has_the_terminal(world, folder, screen):
    assert screen().run("git poly run --set f -j1 tty").count("/dev/") == 2


def test_commit(world, folder):
    hook = script(world.code / "web/.git/hooks/pre-commit", "echo not yet; exit 1")
    write(folder / "api/README", "1")
    write(folder / "web/README", "1")
    write(folder / "web/new")
    assert "-a" in world.poly("commit", "-m", "m", cwd=folder, code=1).stderr
    error = world.poly("commit", "-a", "-m", "-dash $(x)", "-m", "Body.", cwd=folder, code=1).stderr
    assert "not yet" in error
    assert "Committed in api." in error
    assert world.git(folder / "api", "log", "-1", "--format=%B") == "-dash $(x)\n\nBody."
    hook.unlink()
    assert world.poly("commit", "-Am", "m", cwd=folder).stdout.split()[:2] == ["web", "committed"]
    assert world.status(folder / "web") == ""
