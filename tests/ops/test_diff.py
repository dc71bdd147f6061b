import os

import pytest

from support.world import LINES, write


@pytest.fixture
def clones(world):
    """The clones of a set with a rename, a deletion, an edit, a new binary and an ignored file."""
    files = {"old name": "".join(f"{n}\n" for n in range(20)), "gone": "1\n"}
    made = [world.repo(name, files) for name in ("api", "web")]
    folder = world.new("f")
    world.git(folder / "api", "mv", "old name", "größe")
    world.commit(folder / "api", {"gone": None})
    write(folder / "api/README", "edited\n")
    write(folder / "web/*new/bin", b"\0\1")
    write(folder / "web/x.log")
    world.upstream("api", {"unrelated": "1"})
    world.git(made[0], "fetch", "-q")
    world.config("diff.noprefix", "true")
    os.utime(folder / "web/README", (1, 1))
    return made


def test_diff_is_one_patch_that_applies(world, clones):
    world.git(world.code, "apply", input=world.poly("diff", "f").stdout)
    assert (world.code / "api/README").read_bytes() == b"edited\n"
    assert (world.code / "web/*new/bin").read_bytes() == b"\0\1"
    assert (world.code / "api/größe").exists()


def test_name_only_lists_the_files_of_every_repo(world, clones):
    names = world.poly("diff", "f", "--name-only").stdout.splitlines()
    assert names == ["api/README", "api/gone", "api/größe", "api/old name", "web/*new/bin"]


def test_committed_leaves_out_what_is_not(world, clones):
    assert "README" not in world.poly("diff", "f", "--committed").stdout


def test_stat_has_one_total(world, clones):
    shown = world.poly("diff", "f", "--stat").stdout
    assert shown.endswith(" 5 files changed, 21 insertions(+), 22 deletions(-)\n")


def test_diff_touches_no_index(world, clones):
    indexes = [clone / ".git/worktrees" / clone.name / "index" for clone in clones]
    before = [(path.stat().st_mtime_ns, path.read_bytes()) for path in indexes]
    for flags in ([], ["--name-only"], ["--committed"], ["--stat"]):
        world.poly("diff", "f", *flags)
    assert [(path.stat().st_mtime_ns, path.read_bytes()) for path in indexes] == before


def test_diff_uses_the_pager_and_colours(world, folder, screen):
    write(folder / "api/README", "edited\n")
    world.config("core.pager", "sed 's/^/paged:/'")
    terminal = screen()
    assert "paged:+edited" in terminal.run("git poly diff f")
    assert "\x1b[32m" in terminal.text("-e")
    terminal.run("NO_COLOR=1 git poly diff f")
    assert "\x1b[32m" not in terminal.text("-e")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("diff.context", "0"),
        ("color.ui", "always"),
        ("diff.noprefix", "true"),
        ("core.ignoreStat", "true"),
    ],
)
def test_no_setting_gives_a_patch_that_does_not_apply(world, key, value):
    world.config(key, value)
    clone = world.repo("api", {"text": LINES})
    edited = LINES.replace("line 5\n", "five\n")
    write(world.new("f") / "api/text", edited)
    world.run("git", "apply", cwd=world.code, input=world.poly("diff", "f").stdout)
    assert (clone / "text").read_text() == edited


def test_a_submodule_is_shown_although_the_config_ignores_it(world, ahead):
    world.config("diff.ignoreSubmodules", "all")
    world.repo("lib", register=False)
    world.git(ahead / "api", "submodule", "-q", "add", world.remote("lib"), "lib")
    assert "+Subproject commit" in world.poly("diff", "f").stdout


@pytest.mark.parametrize(
    ("where", "words", "expected"),
    [
        (".", ["-r", "web"], ["web/sub/y", "web/x"]),
        (".", ["--", "x"], ["api/x", "web/x"]),
        (".", ["--", "web/sub"], ["web/sub/y"]),
        ("api", ["--", "x"], ["api/x"]),
        ("api", ["--", "web/x"], ["web/x"]),
        ("web/sub", ["--", "."], ["web/sub/y"]),
    ],
)
def test_members_and_paths_narrow_it(world, ahead, where, words, expected):
    write(ahead / "web/sub/y")
    assert world.poly("diff", "--name-only", *words, cwd=ahead / where).stdout.split() == expected


def test_a_nested_repo_is_named(world, ahead):
    world.git(ahead / "api", "init", "-q", "tools/ui")
    assert "tools/ui, which is a nested repo" in world.poly("diff", "f").stderr
